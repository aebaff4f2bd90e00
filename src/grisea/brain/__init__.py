"""The anatomy of the head: the atlas, the brain mask, and what each class means."""

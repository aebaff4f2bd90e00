"""The public calls: read, run, save."""

import grisea.io  # noqa: F401  (it must be the first to import nibabel)

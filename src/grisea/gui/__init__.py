"""The page in the browser, and the notebook view. It works through the public calls alone."""

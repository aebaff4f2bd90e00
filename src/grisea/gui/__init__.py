"""The page in the browser, and the viewer for notebooks."""

"""The only code that knows a file format."""

from grisea.startup import import_without

# pydicom doubles nibabel's start-up, for a header extension that grisea never reads.
import_without("nibabel", "pydicom")

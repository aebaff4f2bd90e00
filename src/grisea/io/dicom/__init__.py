"""DICOM: dcm2niix turns the files into stacks of slices, and grisea chooses among those."""

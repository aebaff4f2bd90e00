"""The spinal cord: finding it, naming its classes, and measuring it."""

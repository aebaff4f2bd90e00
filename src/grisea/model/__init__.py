"""A mixture of tissues under a deformable template. It knows no anatomy."""

"""Training the 3D method."""

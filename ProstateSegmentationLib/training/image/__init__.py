"""Training the 2D method."""

"""2D: the LBP active appearance model of Ghose et al."""

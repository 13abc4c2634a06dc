"""The 2D searches: a learned active shape model, and the LBP active appearance model of Ghose et al."""

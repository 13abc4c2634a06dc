"""What Ghose et al. published."""

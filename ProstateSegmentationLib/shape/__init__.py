"""Shapes: correspondence, alignment, PCA, and the way between masks and surfaces."""

"""Many cases at once: lists of scans and labels, training sets, and batches."""

"""Files: scans in, results out, and trained models."""

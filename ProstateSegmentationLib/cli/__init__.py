"""The prostate-seg command."""

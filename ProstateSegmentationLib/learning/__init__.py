"""Small networks in plain numpy, shared by both methods."""

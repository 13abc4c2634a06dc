"""Image features, as pure functions."""

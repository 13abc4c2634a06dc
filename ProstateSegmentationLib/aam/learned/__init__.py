"""The networks that the default adds."""

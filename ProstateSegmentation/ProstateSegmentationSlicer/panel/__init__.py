"""The module's panel: thin sections over the logic, one for each step of the work."""

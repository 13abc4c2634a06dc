"""All that knows Slicer's scene. Only ``panel`` knows Qt."""

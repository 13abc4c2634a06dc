"""The networks that the default uses in place of the published cues."""

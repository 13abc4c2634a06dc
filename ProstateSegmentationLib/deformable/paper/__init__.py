"""The cues that Zhan and Shen published."""

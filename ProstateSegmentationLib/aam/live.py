"""The documented address of ``psl.Follower``. Nothing in the library imports it."""

from ..pipeline.follow import Follower

__all__ = ["Follower"]

from Testing.cli.conftest import command
from Testing.slicer.conftest import host, logic, user

__all__ = ["command", "host", "logic", "user"]

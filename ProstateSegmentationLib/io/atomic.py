"""Writing that either completes or leaves nothing behind."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..doubts import Refusal

DRAFTS = ".writing-"


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A path of the same name in a scratch folder beside ``path``, moved into place on success."""
    # Not tempfile's private folder: on Windows the file would stay private, even on a shared drive.
    folder = path.with_name(f"{DRAFTS}{os.urandom(6).hex()}")
    with writing(path):
        folder.mkdir(parents=True)
        try:
            yield folder / path.name
            os.replace(folder / path.name, path)
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's errors into a refusal that names the file."""
    try:
        yield
    except OSError as error:
        raise Refusal(
            f"Cannot write {path} ({error.strerror}): close it if it is open, or choose another place."
        ) from error

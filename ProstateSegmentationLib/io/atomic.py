"""Writing that either completes or leaves nothing behind."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..doubts import Refusal

DRAFTS = ".writing-"


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A path of the same name in a scratch folder beside ``path``, moved into place on success."""
    with scratch_folder(path) as folder:
        yield folder / path.name
        flush(folder / path.name)
        os.replace(folder / path.name, path)


@contextmanager
def scratch_folder(path: Path) -> Iterator[Path]:
    """An empty folder beside ``path``. It goes afterwards, and so does any made for it that stayed empty."""
    # Not tempfile's private folder: on Windows the file would stay private, even on a shared drive.
    folder = path.with_name(f"{DRAFTS}{os.urandom(6).hex()}")
    with writing(path):
        new = [parent for parent in folder.parents if not parent.exists()]
        try:
            folder.mkdir(parents=True)
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            for parent in new:
                with suppress(OSError):
                    parent.rmdir()


def flush(file: Path) -> None:
    """Wait until the disk holds the file. A network drive may only then find that it is full."""
    with file.open("r+b") as stream:
        os.fsync(stream)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's errors into a refusal that names the file."""
    try:
        yield
    except OSError as error:
        cause = f"Cannot write {path} ({error.strerror or 'the disk may be full'})"
        raise Refusal("cannot-write", cause, "close it if it is open, or choose another place") from error

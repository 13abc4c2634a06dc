"""Writing that either completes or leaves nothing behind."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..messages import Refusal


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A path of the same name in a scratch folder beside ``path``, moved into place on success."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as folder:
            draft = Path(folder, path.name)
            yield draft
            os.replace(draft, path)
    except OSError as error:
        raise Refusal(f"Cannot write {path} ({error.strerror}): choose another place.") from error

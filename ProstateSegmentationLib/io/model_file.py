"""Trained models on disk: an .npz of plain arrays, with a format version and a card. Never a pickle.

A model is a tree of frozen dataclasses whose leaves are arrays, numbers and strings. The entry ``header``
holds that tree as JSON, in which an array is the name of another entry, and each such entry's shape.
"""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from functools import lru_cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from ..arrays import Array
from ..card import Card, Model
from ..doubts import Refusal, Remedy
from .atomic import atomic_path

FORMAT_VERSION = 2
_RENAMED = {"scout": "detector", "judge": "quality"}  # fields of format 1
BUNDLED_FOLDER = Path(__file__).parents[1] / "models"
_MAX_BYTES = 1 << 30  # unpacked; a hundred times the bundled models


M = TypeVar("M", bound=Model)


def save_model(model: Model, path: str | Path) -> None:
    """Write the model whole, or not at all."""
    arrays: dict[str, Any] = {}
    header = {"method": model.method, "model": _flatten(model, "model", arrays)}
    header["shapes"] = {name: array.shape for name, array in arrays.items()}
    with atomic_path(Path(path)) as draft, draft.open("wb") as file:
        np.savez_compressed(file, format_version=FORMAT_VERSION, header=json.dumps(header), **arrays)


def load_model(kind: type[M], path: str | Path | None = None) -> M:
    """Read a model of that kind, or the bundled one. A file that has not changed is read once."""
    path = _existing(path or BUNDLED_FOLDER / f"{kind.method}.npz")
    stat = path.stat()
    return _load(kind, path.resolve(), stat.st_mtime_ns, stat.st_size)


def read_card(path: str | Path) -> tuple[str, Card]:
    """The method that a model file serves, and its card."""
    return _read(_existing(path), lambda header, _: (header["method"], Card(**header["model"]["card"])))


@contextmanager
def running(model: str | Path | Model | None) -> Iterator[None]:
    """Round a fit with a user's model. Arrays that do not fit together show only when they are used."""
    try:
        yield
    except (ValueError, IndexError) as error:
        if model is None:
            raise
        name = Path(model).name if isinstance(model, str | Path) else f"The model {model.card.name!r}"
        cause = f"{name} could not be run, and may be damaged ({type(error).__name__}: {str(error)[:120]})"
        raise Refusal("bad-model", cause, "copy or train it again, or use the bundled model") from error


def _existing(path: str | Path) -> Path:
    if not Path(path).is_file():
        raise Refusal(
            "no-model", f"There is no model file at {path}", "check the path, or use the bundled model"
        )
    return Path(path)


@lru_cache(maxsize=6)
def _load(kind: Any, path: Path, *_file_state: int) -> Any:
    def build(header: dict[str, Any], arrays: Any) -> Any:
        if header["method"] != kind.method:
            raise Refusal(
                "other-method",
                f"{path.name} is a model for the {header['method']} method, not for {kind.method}",
                Remedy.MODEL,
            )
        loaded = {name: arrays[name] for name in header["shapes"]}
        for name, array in loaded.items():
            if list(array.shape) != header["shapes"][name] or not np.isfinite(array).all():
                raise ValueError(f"{name} is not as it was saved")
        return _build(kind, header["model"], loaded)

    return _read(path, build)


def _read(path: Path, take: Any) -> Any:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _MAX_BYTES:
                raise ValueError("too large")
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            version = int(arrays["format_version"])
            if version > FORMAT_VERSION:
                raise Refusal(
                    "newer-format",
                    f"{path.name} has model format {version}, newer than this release reads "
                    f"({FORMAT_VERSION})",
                    "update ProstateSegmentation",
                )
            return take(json.loads(str(arrays["header"])), arrays)
    except (
        OSError, ValueError, KeyError, TypeError, EOFError, RuntimeError, MemoryError,
        zipfile.BadZipFile, zlib.error,
    ) as error:  # fmt: skip
        raise Refusal(
            "bad-model",
            f"{path.name} is damaged or is not a ProstateSegmentation model",
            "copy or train it again",
        ) from error


def _flatten(value: Any, name: str, arrays: dict[str, Array]) -> Any:
    if is_dataclass(value):
        return {f.name: _flatten(getattr(value, f.name), f"{name}.{f.name}", arrays) for f in fields(value)}
    if isinstance(value, tuple):
        return [_flatten(item, f"{name}.{n}", arrays) for n, item in enumerate(value)]
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return name
    return value.item() if isinstance(value, np.generic) else value


def _build(hint: Any, stored: Any, arrays: Any) -> Any:
    """The inverse of ``_flatten``, led by the type hints. A field that a file lacks takes its default."""
    if get_origin(hint) in (Union, UnionType):
        (present,) = set(get_args(hint)) - {NoneType}
        return None if stored is None else _build(present, stored, arrays)
    if isinstance(hint, type) and is_dataclass(hint):
        hints = get_type_hints(hint)
        named = {_RENAMED.get(name, name): value for name, value in dict(stored).items()}
        return hint(**{name: _build(hints[name], value, arrays) for name, value in named.items()})
    if get_origin(hint) is tuple:
        return tuple(_build(get_args(hint)[0], item, arrays) for item in stored)
    if hint == Array:
        return arrays[stored]
    return hint(stored) if hint in (int, float, bool, str) else stored

"""From a file's axes to (k, j, i, channels): which of them are space, and which is time."""

from collections.abc import Mapping

import numpy as np

from ..arrays import Array, homogeneous, unit
from .itk_file import CINE_MARK
from .raster import Raster


def unnamed_time_axis(size: tuple[int, ...], metadata: Mapping[str, str], nifti: bool = False) -> int | None:
    """In a file that gives its axes no kinds: the third of a cine that we wrote, or else a fourth."""
    if len(size) == 3 and CINE_MARK in metadata.items():
        return 2
    return 3 if len(size) > 3 and size[3] > 1 and (size[0] > 1 or nifti) else None


def arranged(
    array: Array, linear: Array, origin: Array, time: int | None, metadata: Mapping[str, str]
) -> Raster:
    """A raster on SimpleITK's grid of the file, less the axes that hold one voxel.

    array: the file's axes in reverse, and then its colours.
    linear: a column for each axis of the file, its step in LPS mm. With ``origin``, in any dimension.
    """
    size = array.shape[-2::-1]
    space = [axis for axis in range(len(size)) if axis != time]
    if len(space) > 3 and size[0] == 1 < size[3]:  # numpy's trailing axis of one is the file's first
        space = space[1:]
    space = space[:3]
    wide = sorted(space, key=lambda axis: size[axis] == 1)  # a plane becomes i and j, however it is stored
    flat = len(space) < 3 or size[wide[2]] == 1
    cine = flat and time is not None and "Segment0_ID" not in metadata  # whose list is of layers
    axes = [*wide[:2], time] if cine and time is not None else wide
    others = [axis for axis in range(len(size)) if axis not in axes]
    array = array.transpose([len(size) - 1 - axis for axis in axes[::-1] + others] + [len(size)])
    array = array.reshape(*([1, 1] + [size[axis] for axis in axes[::-1]])[-3:], -1)

    rows = space if len(linear) == len(size) > 3 else list(range(min(len(linear), 3)))
    placed, shift = np.eye(3), np.zeros(3)
    placed[: len(rows), : len(wide)], shift[: len(rows)] = linear[np.ix_(rows, wide)], origin[rows]
    if len(wide) == 2 < len(rows):  # the plane may lie anywhere in the file's space
        across = linear[rows, 2] if len(size) == 3 and time == 2 else np.zeros(3)
        placed[:, 2] = unit(across if across.any() else np.cross(*placed.T[:2]))
    return Raster(
        array,
        homogeneous(placed, shift),
        "cine" if cine else "volume",
        colour=all(size[axis] == 1 for axis in others),
        file_axes=(0, 1, 2) if cine else tuple(wide.index(axis) for axis in space),
        metadata=metadata,
    )

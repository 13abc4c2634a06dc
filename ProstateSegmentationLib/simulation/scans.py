"""Whole simulated examinations. One seed is one patient on one scanner; None is drawn from the seed."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial

import numpy as np

from ..arrays import Array, homogeneous, transform
from ..cases import Case, LabelledScan
from ..doubts import Refusal
from ..scan import Scan
from .annotations import annotation_mask
from .gland import Gland
from .imaging import Scanner, render
from .probe import Probe

GEOMETRIES = ("side-fire", "end-fire", "stepper")
_MASK_CHUNK = 50_000
_gland = lru_cache(maxsize=4)(Gland.random)  # several frames of one patient are common


def simulate_volume(
    seed: int,
    *,
    geometry: str | None = None,
    spacing_mm: Sequence[float] | None = None,
    size: Sequence[int] | None = None,
    volume_ml: float | None = None,
    clear: bool = False,
) -> LabelledScan:
    """A 3D scan. ``clear`` gives good image quality, with the whole gland in view."""
    gland, probe, scanner = _examination(seed, geometry, volume_ml, clear, None)
    rng = scanner.stream(10)
    if spacing_mm is None:
        pixel_mm = min(rng.uniform(0.6, 0.8 if clear else 1.1), 0.8)
        stack = scanner.geometry == "stepper" and not clear
        spacing_mm = (pixel_mm, pixel_mm, rng.choice([1, 1, 1, 2, 2.5, 3, 5, 5]) if stack else 0.8)
    # An end-fire volume is stored along the probe, which tilts the patient in it.
    axes = probe.axes if probe.cone else np.eye(3)
    grid, shape = _grid(gland, probe, scanner, axes, np.array(spacing_mm, float), size)
    pixels, mask = _image(gland, probe, scanner, grid, shape, min(spacing_mm), 0)
    if size is None and not clear and rng.uniform() < 0.15:  # exported with blank slices at its ends
        blank = np.array([rng.integers(1, 6, 2), (0, 0), (0, 0)])
        pixels, mask = np.pad(pixels, blank), np.pad(mask, blank)
    return LabelledScan(Scan(pixels, np.diag([*spacing_mm, 1.0]), "volume"), mask)


def simulate_cine(
    seed: int,
    levels: Iterable[float],
    *,
    plane: str = "axial",
    geometry: str | None = None,
    pixel_mm: float | None = None,
    size: Sequence[int] | None = None,
    volume_ml: float | None = None,
    clear: bool = False,
) -> LabelledScan:
    """One 2D frame for each level: -1 at the apex, 0 at the centroid, 1 at the base, no gland beyond.

    For the "sagittal" plane, levels run from right to left, and the base is on the picture's left.
    """
    if plane not in ("axial", "sagittal"):
        raise Refusal("unknown-plane", f"There is no plane {plane!r}", "choose axial or sagittal")
    gland, probe, scanner = _examination(seed, geometry, volume_ml, clear, plane)
    rng = scanner.stream(11)
    drawn_mm, annotated = float(np.exp(rng.uniform(np.log(0.1), np.log(0.8)))), rng.uniform() < 0.3
    pixel_mm = pixel_mm or drawn_mm
    axes = np.eye(3) if clear else probe.upright_axes
    if plane == "sagittal":
        axes = axes @ np.array([[0.0, 0, 1], [0, 1, 0], [-1, 0, 0]])
    grid, shape = _grid(
        gland, probe, scanner, axes, np.full(3, pixel_mm), None if size is None else (*size, 1)
    )
    normal = np.linalg.inv(axes)[2]
    heights, rim = gland.cloud_lps @ normal, 0.05 * gland.radii_mm[2 if plane == "axial" else 0]
    low, middle, high = heights.min() - rim, heights.mean(), heights.max() + rim
    frames, masks = [], []
    for moment, level in enumerate(levels):
        height = middle + level * (high - middle if level > 0 else middle - low)
        grid[:3, 3] += axes[:, 2] * (height - normal @ grid[:3, 3])
        (pixels,), (mask,) = _image(
            gland, probe.reaching(grid[:3, 3]), scanner, grid, (1, *shape[1:]), pixel_mm, moment
        )
        if annotated and not clear:
            pixels[annotation_mask(scanner.stream(12), mask, pixel_mm)] = 255
        frames.append(pixels)
        masks.append(mask)
    return LabelledScan(
        Scan(np.stack(frames), np.diag([pixel_mm, pixel_mm, 1.0, 1.0]), "cine"), np.stack(masks)
    )


def simulate_frame(
    seed: int,
    level: float = 0.0,
    *,
    plane: str = "axial",
    geometry: str | None = None,
    pixel_mm: float | None = None,
    size: Sequence[int] | None = None,
    volume_ml: float | None = None,
    clear: bool = False,
) -> LabelledScan:
    """A 2D image: one frame of ``simulate_cine``."""
    cine = simulate_cine(
        seed,
        [level],
        plane=plane,
        geometry=geometry,
        pixel_mm=pixel_mm,
        size=size,
        volume_ml=volume_ml,
        clear=clear,
    )
    return LabelledScan(Scan(cine.scan.pixels[0], cine.scan.index_to_lps, "image"), cine.mask[0])


def simulated_cases(seeds: Iterable[int]) -> list[Case]:
    """Volumes to train or evaluate on, each simulated when it is loaded."""
    return [Case(f"simulated{seed}", f"simulated{seed}", partial(simulate_volume, seed)) for seed in seeds]


def _examination(
    seed: int, geometry: str | None, volume_ml: float | None, clear: bool, plane: str | None
) -> tuple[Gland, Probe, Scanner]:
    geometry = geometry or str(np.random.default_rng([seed, 5]).choice(GEOMETRIES, p=[0.5, 0.2, 0.3]))
    if geometry not in GEOMETRIES:
        raise Refusal(
            "unknown-geometry", f"There is no geometry {geometry!r}", f"choose one of {', '.join(GEOMETRIES)}"
        )
    pressed_by = "side" if geometry != "end-fire" else "moving tip" if plane == "axial" else "tip"
    gland = _gland(seed, volume_ml, None if clear else pressed_by)
    scanner = Scanner(seed, geometry, clear, plane)
    return gland, Probe.random(scanner.stream(13), gland, geometry, plane, clear), scanner


def _grid(
    gland: Gland, probe: Probe, scanner: Scanner, axes: Array, spacing_mm: Array, size: Sequence[int] | None
) -> tuple[Array, tuple[int, ...]]:
    """Index-to-LPS and array shape of a grid along those axes: round the gland, cropped as scanners do."""
    rng = scanner.stream(14)
    to_grid = np.linalg.inv(axes).T
    cloud, view = gland.cloud_lps @ to_grid, probe.outline_lps @ to_grid
    margins = rng.uniform(8 if scanner.clear else 4, 34, (2, 3))
    probe_row = (probe.origin_lps @ to_grid)[1] - rng.uniform(-4, 8)
    if not scanner.clear and rng.uniform() < (0.4 if scanner.geometry == "stepper" else 0.15):
        margins[:, :2], probe_row = rng.uniform(3, 15, (2, 2)), -np.inf  # a box that may show no fan or probe
    if not scanner.clear and rng.uniform() < (0.4 if scanner.geometry == "stepper" else 0.1):
        margins[:, 2] = rng.uniform(0, 5, 2)  # a study often starts at the base and stops at the apex
    low = np.maximum(view.min(axis=0), cloud.min(axis=0) - margins[0])
    high = np.minimum(view.max(axis=0), cloud.max(axis=0) + margins[1])
    high[1] = max(high[1], probe_row)
    if size is None:
        counts = np.floor((high - low) / spacing_mm).astype(int) + 1
    else:
        counts = np.array(size)
        half = (counts - 1) * spacing_mm / 2
        slack = np.maximum(half - np.ptp(cloud, axis=0) / 2 - 4, 0)
        middle = (cloud.min(axis=0) + cloud.max(axis=0)) / 2
        low = middle + np.clip((low + high) / 2 - middle, -slack, slack) - half
    return homogeneous(axes * spacing_mm, axes @ low), tuple(counts[::-1].tolist())


def _image(
    gland: Gland,
    probe: Probe,
    scanner: Scanner,
    grid: Array,
    shape: tuple[int, ...],
    pixel_mm: float,
    moment: int,
) -> tuple[Array, Array]:
    """Pixels and true mask on a grid."""
    index = np.indices(shape, np.float32)[::-1].reshape(3, -1)
    points = transform(grid.astype(np.float32), index.T).T.copy()
    low, high = (gland.bounds_lps + np.array([[-4.0], [4.0]])).astype(np.float32)[:, :, None]
    near = np.flatnonzero(((points > low) & (points < high)).all(axis=0))
    mask = np.zeros(points.shape[1], bool)
    for first in range(0, len(near), _MASK_CHUNK):
        chunk = near[first : first + _MASK_CHUNK]
        mask[chunk] = gland.contains(points[:, chunk])
    return render(gland, probe, scanner, points, pixel_mm, moment).reshape(shape), mask.reshape(shape)

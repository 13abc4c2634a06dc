"""The bundled 2D model on real slices and unseen simulated frames."""

import numpy as np

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.evaluation.metrics import dice, occupied
from ProstateSegmentationLib.evaluation.slices import axial_slices
from ProstateSegmentationLib.simulation import simulate_cine, simulate_frame, simulate_volume

from ..markdown import header, line
from ..samples import UNSEEN, column, real_cases, score, warned, worst_point
from .samples import CHANGES, REGIONS, real_slices, simulated_frames


def summary(name, rows):
    distance, area = np.nanmean(column(rows, "mean_distance_mm")), column(rows, "volume_error").mean()
    line(name, column(rows).mean(), column(rows).min(), f"{distance:.2f}", f"{area:+.0%}", warned(rows))


def overview():
    header("slices", "Dice", "worst", "mean distance, mm", "area error", "warned")
    for region in REGIONS:
        summary(f"real {region}", [score(each) for each in real_slices(region)])
    summary("real mid-gland, no click", [score(each, click=False) for each in real_slices()])
    for name, options in {"paper preset": {"preset": "paper"}, "mean contour": {"blind": True}}.items():
        for region in REGIONS:
            summary(f"real {region}, {name}", [score(each, **options) for each in real_slices(region)])
    for region, levels in {"mid-gland": (-0.2, 0.0, 0.2), "base": (0.67,), "apex": (-0.67,)}.items():
        frames = [each for each in simulated_frames(levels) if each.mask.any()]
        summary(f"simulated {region}", [score(each) for each in frames])
    summary("simulated mid-gland, no click", [score(each, click=False) for each in simulated_frames()])
    header("real mid-gland slices, changed", "Dice", "worst", "mean distance, mm", "area error", "warned")
    for name, degrade in CHANGES.items():
        summary(name, [score(degrade(each)) for each in real_slices()])


def clicks():
    header("ten clicks", "preset", "Dice", "its spread within a slice", "accuracy", "its spread")
    rng = np.random.default_rng(0)
    angles = np.arange(10) * np.pi / 5
    for name, shifts in {
        "within ±5 pixels": rng.uniform(-5, 5, (10, 2)) * real_slices()[0].scan.spacing_mm[:2],
        "5 mm away": 5 * np.column_stack([np.cos(angles), np.sin(angles)]),
    }.items():
        for preset in ("default", "paper"):
            rows = [[score(each, shift, preset=preset) for shift in shifts] for each in real_slices()]
            tables = [
                np.array([column(of_slice, measure) for of_slice in rows]) for measure in ("dice", "accuracy")
            ]
            line(
                name, preset, *(cell for table in tables for cell in (table.mean(), table.std(axis=1).mean()))
            )


def miss_mm(result, points):
    """The farthest that any of the points is from the contour."""
    along = np.linspace(result.surface.vertices[:-1], result.surface.vertices[1:], 20).reshape(-1, 3)
    return max((np.linalg.norm(along - point, axis=1).min() for point in points), default=0.0)


def corrections():
    table, misses = [], []
    for each in (each for region in REGIONS for each in real_slices(region)):
        points, row = [], []
        for _ in range(5):
            result = psl.segment(each.scan, each.center_lps, boundary_lps=points)
            row.append(dice(result.mask, each.mask))
            misses.append(miss_mm(result, points))
            points.append(worst_point(result.mask, each))
        table.append(row)
    table = np.array(table)
    header("boundary points", "Dice, all regions", "worst", "slices worse than with none")
    for count in (0, 1, 2, 4):
        line(count, table[:, count].mean(), table[:, count].min(), int(np.sum(table[:, count] < table[:, 0])))
    print(f"\nThe contour passes within {max(misses):.2f} mm of every point.")


def slices_of_volumes():
    header("the same slices, clicked in their volume", "Dice", "worst", "warned")
    for region in ("mid-gland", "base", "apex"):
        rows = []
        for labelled in (case.load() for case in real_cases()):
            for plane in axial_slices(labelled)[region]:
                result = psl.segment(labelled.scan, plane.center_lps, "aam")
                rows.append({"dice": dice(result.mask.max(axis=0), plane.mask), "warnings": result.warnings})
        line(region, column(rows).mean(), column(rows).min(), warned(rows))


def stacks():
    header("stack from one click", "3D Dice", "worst", "mean distance, mm", "volume error", "warned")
    real = [case.load() for case in real_cases()]
    summary("real", [score(each, stack=True) for each in real])
    summary("real, no click", [score(each, click=False, stack=True) for each in real])
    off = [score(each, (0, 0, mm), stack=True) for each in real for mm in (-12, 12)]
    summary("real, click 12 mm towards base or apex", off)
    thick = (simulate_volume(UNSEEN + n, geometry="stepper", spacing_mm=(0.5, 0.5, 5)) for n in range(20))
    summary("simulated stepper, 5 mm slices", [score(each, stack=True) for each in thick])


def tracking():
    header("simulated cines, 12 frames each", "Dice", "with a contour")
    levels = [*np.linspace(0, 0.4, 5), 0.7, 1.4, 1.4, 0.7, 0.4, 0.2, 0]
    scores, found = [], []
    for n in range(40):
        cine = simulate_cine(UNSEEN + n, np.multiply(levels, (-1) ** n), pixel_mm=0.4)
        masks = [result.mask for result in psl.track(cine.scan, cine.center_lps)]
        scores.append([dice(*pair) for pair in zip(masks, cine.mask, strict=True)])
        found.append([mask.any() for mask in masks])
    scores, found = np.array(scores), np.array(found)
    for name, frames in {
        "mid-gland, from the click": [0, 1, 2, 3, 4],
        "base or apex": [5, 8],
        "beyond the gland": [6, 7],
        "mid-gland again": [9, 10, 11],
    }.items():
        mean = "" if name == "beyond the gland" else np.nanmean(scores[:, frames])
        line(name, mean, f"{found[:, frames].sum()} of {found[:, frames].size}")


def real_sweeps():
    header("real slices as a cine, from mid-gland", "Dice", "frames below 0.80", "warned among them")
    for name, step in {"to the base": 1, "to the apex": -1}.items():
        rows = []
        for labelled in (case.load() for case in real_cases()):
            used = np.r_[occupied(labelled.mask, 0)][::step]
            frames = used[len(used) // 2 : -3]
            masks, grid = labelled.mask[frames], np.diag([*labelled.scan.spacing_mm[:2], 1, 1])
            cine = psl.Scan(labelled.scan.pixels[frames], grid, "cine")
            results = psl.track(cine, cine.lps([*np.argwhere(masks[0]).mean(axis=0)[::-1], 0]))
            rows += [
                {"dice": dice(r.mask, m), "warnings": r.warnings} for r, m in zip(results, masks, strict=True)
            ]
        poor = [row for row in rows if row["dice"] < 0.8]
        line(name, column(rows).mean(), f"{len(poor)} of {len(rows)}", warned(poor))


def pixel_sizes():
    header("simulated, 0.1, 0.2 and 0.8 mm pixels", "mean range of Dice", "largest", "within 0.02")
    for name, clear in {"clear scans": True, "any quality": False}.items():
        frames = (
            [simulate_frame(UNSEEN + n, pixel_mm=mm, clear=clear) for mm in (0.1, 0.2, 0.8)]
            for n in range(30)
        )
        ranges = np.array([np.ptp(column([score(each) for each in three])) for three in frames])
        line(name, ranges.mean(), ranges.max(), f"{np.sum(ranges <= 0.02)} of {len(ranges)}")


if __name__ == "__main__":
    for table in (
        overview,
        clicks,
        corrections,
        slices_of_volumes,
        stacks,
        tracking,
        real_sweeps,
        pixel_sizes,
    ):
        table()

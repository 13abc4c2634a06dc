"""Each task through the library, the command and the Slicer module's logic."""

import json
from itertools import cycle
from types import SimpleNamespace

from .tasks import CINE_FRAMES, PLAIN_FILE, SAGITTAL_FILE
from .timing import COMMAND, time_call, time_command


def time_tasks(interface, tasks, folder):
    """For each task on one input, its timing or why there is none."""
    given = SimpleNamespace(folder=folder, **json.loads((folder / "clicks.json").read_text()))
    timings = {}
    for task in tasks:
        try:
            timings[task] = INTERFACES[interface](task, given)
        except Exception as error:  # one broken feature should not cost the whole table
            timings[task] = f"{type(error).__name__}: {error}"
    return timings


def _spacing(task, given):
    return (given.step_mm,) * 2 if task.file.endswith(".png") else None


def _library(task, given):
    import ProstateSegmentationLib as psl
    from ProstateSegmentationLib.io.write import write_result

    def read():
        return psl.read_scan(given.folder / task.file, _spacing(task, given))

    def segment(boundary=None):
        center = given.center if task.click else None
        return psl.segment(
            scan, center, task.method, boundary_lps=boundary, preset=task.preset, stack=task.stack
        )

    if task.section == "read":
        return time_call(read)[0]
    scan = read()
    if task.section == "views":
        scans = scan, psl.read_scan(given.folder / SAGITTAL_FILE)
        return time_call(lambda: psl.combine_views(*map(psl.segment, scans)))[0]
    if task.section == "track":
        return time_call(lambda: psl.track(scan, given.center))[0].per(len(scan.pixels))
    if task.section == "export":
        result = segment()
        return time_call(lambda: write_result(result, scan, given.folder / f"out{task.ending}"))[0]
    drags = _drags(given)
    return time_call(lambda: segment(next(drags) if task.correct else None))[0]


def _command(task, given):
    """The whole process: start, read, segment and write."""
    if task.section == "views":
        return time_command(
            [*COMMAND, "volume", given.folder / task.file, given.folder / SAGITTAL_FILE, "--json"]
        )
    arguments = ["segment", given.folder / task.file, "-o", given.folder / f"out{task.ending}"]
    arguments += ["--lps", *given.center] * task.click + ["--stack"] * task.stack
    for option, value in (("--method", task.method), ("--preset", task.preset)):
        arguments += [option, value] if value else []
    if spacing := _spacing(task, given):
        arguments += ["--spacing", *spacing]
    for point in given.boundary * task.correct:
        arguments += ["--boundary", *point]
    timing = time_command([*COMMAND, *arguments])
    return timing.per(CINE_FRAMES[task.input]) if task.section == "track" else timing


def _slicer(task, given):
    """From a node to nodes in the scene, with no view to draw."""
    import numpy as np
    import slicer.util

    import ProstateSegmentationLib as psl
    from Testing.slicer_host import start

    host = start()
    host.scene.Clear()
    logic, to_ras = host.logic(), np.array([-1, -1, 1])
    center = given.center * to_ras if task.click else None

    def load():
        host.scene.Clear()
        return logic.load(given.folder / task.file, _spacing(task, given))

    def segment(boundary=None):
        ras = None if boundary is None else boundary * to_ras
        return logic.segment(node, center, task.method, boundaryRAS=ras, preset=task.preset, stack=task.stack)

    if task.section == "read":
        return time_call(load)[0]
    if task.section == "track":
        frames = psl.read_scan(given.folder / task.file).pixels
        node = logic.load(given.folder / PLAIN_FILE)
        live = logic.follow(node, center)

        def play():
            for frame in frames:
                slicer.util.updateVolumeFromArray(node, frame[None])
                live.step()

        return time_call(play)[0].per(len(frames))
    node = load()
    if task.section == "views":
        nodes = node, logic.load(given.folder / SAGITTAL_FILE)
        return time_call(lambda: psl.combine_views(*(logic.segment(each).result for each in nodes)))[0]
    if task.section == "export":
        segment()
        return time_call(lambda: logic.export(node, given.folder / f"out{task.ending}"))[0]
    drags = _drags(given)
    return time_call(lambda: segment(next(drags) if task.correct else None))[0]


def _drags(given):
    """The boundary points, one of them moved each time, as a user drags it on a fitted gland."""
    (x, y, z), *others = given.boundary
    return cycle([[[x + shift_mm, y, z], *others] for shift_mm in (0.0, 0.3, 0.6)])


INTERFACES = {"library": _library, "command": _command, "slicer": _slicer}

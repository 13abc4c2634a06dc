"""What the Slicer scene adds to the library's time: at start, from a click to nodes, and while tracking.

python -m Testing.benchmarks.slicer_scene

Times are the process's CPU time, and medians. No view is drawn: that is the graphics card's work.
"""

import sys
import time
from functools import partial

import numpy as np

import ProstateSegmentationLib as psl
from Testing.slicer_host import MODULE_FILE, start

SEED = 100_001
RAS = np.array([-1, -1, 1])


def cpu_ms(action):
    began = time.process_time()
    action()
    return 1000 * (time.process_time() - began)


def import_ms(host):
    for name in [name for name in sys.modules if name.startswith("ProstateSegmentationSlicer")]:
        del sys.modules[name]
    return cpu_ms(lambda: host.load_module(MODULE_FILE))


def click_to_nodes(host):
    from ProstateSegmentationLib.simulation import simulate_volume

    case = simulate_volume(
        SEED, geometry="side-fire", spacing_mm=(0.306,) * 3, size=(256, 256, 176), clear=True
    )
    logic, center, times = host.logic(), case.center_lps, []
    vertices = psl.segment(case.scan, center).surface.vertices
    point = vertices[vertices[:, 0].argmax()] + (2, 0, 0)
    for _ in range(10):
        host.scene.Clear()
        volume = logic.addScan(case.scan)
        in_scene = partial(logic.segment, volume, center * RAS)
        corrected = partial(in_scene, boundaryRAS=[point * RAS])
        times.append(
            list(map(cpu_ms, (partial(psl.segment, case.scan, center), in_scene, in_scene, corrected)))
        )
    library, first, again, correction = np.median(times[1:], axis=0)
    print(f"256x256x176, library: {library:.0f} ms")
    print(f"  click to new nodes: {first:.0f} ms, {first / library:.2f} times the library")
    print(f"  refit into the same nodes: {again:.0f} ms, {again / library:.2f} times")
    print(f"  a boundary point to nodes: {correction:.0f} ms")


def tracking(host):
    import slicer

    from ProstateSegmentationLib.simulation import simulate_cine

    cine = simulate_cine(
        SEED, np.linspace(-0.4, 0.4, 12), geometry="side-fire", pixel_mm=0.2, size=(538, 418), clear=True
    )
    frames = [*cine.scan.pixels, *cine.scan.pixels[-2:0:-1]] * 4
    host.scene.Clear()
    live = host.logic().addScan(psl.Scan(frames[0], cine.scan.index_to_lps, "image"))
    following = host.logic().follow(live, cine.center_lps * RAS)

    def rate(keep_up):
        def one(frame):
            slicer.util.updateVolumeFromArray(live, frame[None])
            keep_up()

        return 1000 / np.median([cpu_ms(partial(one, frame)) for frame in frames])

    print(f"538x418 tracking into the scene, logic: {rate(following.step):.0f} frames a second")
    panel = host.open_panel().panel
    panel.ui.volumeSelector.setCurrentNode(live)
    host.wait(lambda: panel.idle)
    panel.ui.followCheck.click()
    print(f"  with the panel's Follow and its figures: {rate(lambda: host.wait(lambda: panel.idle)):.0f}")
    host.close_panel()


def main():
    host = start()
    print(f"Added to Slicer's start: {np.median([import_ms(host) for _ in range(5)]):.1f} ms")
    tracking(host)
    click_to_nodes(host)


if __name__ == "__main__":
    main()

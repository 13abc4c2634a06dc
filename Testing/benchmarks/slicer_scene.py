"""What the scene and the panel add to the library's time. The speed benchmark times the logic's own calls.

python -m Testing.benchmarks.slicer_scene

Times are the process's CPU time, and medians. No view is drawn: that is the graphics card's work.
"""

import time
from dataclasses import replace
from functools import cache, partial

import numpy as np

import ProstateSegmentationLib as psl
from Testing.slicer_host import start

SEED = 100_001
RAS = np.array([-1, -1, 1])
REPEATS = 9


def cpu_ms(action, *arguments):
    began = time.process_time()
    action(*arguments)
    return 1000 * (time.process_time() - began)


@cache
def large_case():
    from ProstateSegmentationLib.simulation import simulate_volume

    return simulate_volume(
        SEED, geometry="side-fire", spacing_mm=(0.306,) * 3, size=(256, 256, 176), clear=True
    )


def click_to_nodes(host):
    from Testing.slicer.user import User

    case = large_case()
    logic, center, times = host.logic(), case.center_lps, []
    vertices = psl.segment(case.scan, center).surface.vertices
    point = vertices[vertices[:, 0].argmax()] + (2, 0, 0)
    for _ in range(REPEATS):
        library = cpu_ms(psl.segment, replace(case.scan), center)
        in_scene = cpu_ms(logic.segment, logic.addScan(case.scan), center * RAS)
        host.scene.Clear()
        user = User(host)
        user.choose(logic.addScan(case.scan))
        clicked = cpu_ms(user.click, center * RAS)
        user.press("boundaryButton")
        times.append([library, in_scene, clicked, cpu_ms(user.click, point * RAS)])
        host.close_panel()
        host.scene.Clear()
    library, in_scene, clicked, corrected = np.median(times, axis=0)
    print(f"256x256x176, library: {library:.0f} ms")
    print(f"  logic, click to new nodes: {in_scene:.0f} ms, {in_scene / library:.2f} times the library")
    print(f"  panel, click to new nodes and figures: {clicked:.0f} ms, {clicked / library:.2f} times")
    print(f"  panel, a boundary point: {corrected:.0f} ms")


def dragging(host):
    """A boundary point on 256x256x176, moved as the mouse moves it: on a fit, then on a painted outline."""
    from Testing.slicer import scenes
    from Testing.slicer.user import User

    user = User(host)
    volume = user.choose(host.logic().addScan(large_case().scan))
    user.click(large_case().center_lps * RAS)
    user.press("boundaryButton")
    for name in ("a fit", "a painted outline"):
        point = scenes.beyond_the_surface(user, mm=1)
        user.click(point)
        markups = user.node("boundary")
        markups.InvokeEvent(markups.PointStartInteractionEvent)

        def move(mm, markups=markups, point=point):
            before = user.size
            markups.SetNthControlPointPositionWorld(0, *(point + np.array([mm, 0, 0])))
            user.settle()
            assert user.size != before

        rate = 1000 / np.median([cpu_ms(move, mm) for mm in np.linspace(0.3, 5, 20)])
        print(f"256x256x176, dragging a point on {name}, with the figures: {rate:.0f} updates a second")
        markups.InvokeEvent(markups.PointEndInteractionEvent)
        scenes.erase_a_side(user.node("segmentation"), volume)
        user.settle()
    host.close_panel()
    host.scene.Clear()


def following(host):
    import slicer

    from ProstateSegmentationLib.simulation import simulate_cine
    from Testing.slicer.user import User

    cine = simulate_cine(
        SEED, np.linspace(-0.4, 0.4, 12), geometry="side-fire", pixel_mm=0.2, size=(538, 418), clear=True
    )
    frames = [*cine.scan.pixels[1:], *cine.scan.pixels[-2::-1]] * 4
    user = User(host)
    live = user.choose(host.logic().addScan(psl.Scan(frames[-1], cine.scan.index_to_lps, "image")))
    user.click(cine.center_lps * RAS)
    user.press("followCheck")

    def receive(frame):
        slicer.util.updateVolumeFromArray(live, frame[None])
        user.settle()
        assert user.size

    rate = 1000 / np.median(list(map(partial(cpu_ms, receive), frames)))
    print(f"538x418, the panel's Follow with its figures: {rate:.0f} frames a second")
    host.close_panel()
    host.scene.Clear()


def main():
    host = start()
    print(f"Opening the panel for the first time: {cpu_ms(host.open_panel):.0f} ms")
    following(host)
    click_to_nodes(host)
    dragging(host)


if __name__ == "__main__":
    main()

"""The figures as Markdown, and the ratios that the project aims at."""

from .tasks import ACTIVE_CONTOUR, CLICK, CORRECTION, GROW, MENPOFIT, OURS, TRACKING

_LARGE, _FRAME = "large volume", "small frame"
HELP, IMPORT = "`prostate-seg --help`", "Importing the module as Slicer starts"


def table(title, header, rows):
    lines = [header, ["---"] * len(header), *rows]
    print(f"\n## {title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def cell(timing):
    if timing is None:
        return ""
    if isinstance(timing, str):
        return "failed"
    seconds = timing.seconds
    text = f"{seconds * 1000:.{1 if seconds < 0.01 else 0}f} ms" if seconds < 1 else f"{seconds:.1f} s"
    return text if timing.megabytes is None else f"{text}, {timing.megabytes:.0f} MB"


def targets(timings):
    """Rows for each target that this run measured. ``timings`` is keyed by feature, input and interface."""

    def seconds(feature, name="", interface="library"):
        return timings[feature, name, interface].seconds

    # Ours is taken from the peers' section where it is compared with them: same run, same process set-up.
    aims = [
        ("Large volume: times faster than the geodesic active contour", 30, None,
         lambda: seconds(ACTIVE_CONTOUR, _LARGE) / seconds(OURS, _LARGE)),
        ("Large volume: times faster than Grow from seeds", 30, None,
         lambda: seconds(GROW, _LARGE) / seconds(OURS, _LARGE)),
        ("Large volume: peak memory, MB", None, 1000,
         lambda: timings[CLICK, _LARGE, "library"].megabytes * 1.0),
        ("Large volume: a correction's time over one click's", None, 0.33,
         lambda: seconds(CORRECTION, _LARGE) / seconds(CLICK, _LARGE)),
        ("Large volume: Slicer logic's time over the library's", None, 1.5,
         lambda: seconds(CLICK, _LARGE, "slicer") / seconds(CLICK, _LARGE)),
        ("Small frame: times faster than menpofit", 4, None,
         lambda: seconds(MENPOFIT, _FRAME) / seconds(OURS, _FRAME)),
        ("Small frame: one click, ms", None, 15, lambda: 1000 * seconds(CLICK, _FRAME)),
        ("Large frame's time over the small one's (9 times the pixels)", None, None,
         lambda: seconds(CLICK, "large frame") / seconds(CLICK, _FRAME)),
        ("Tracking in the library, frames a second", 100, None, lambda: 1 / seconds(TRACKING, _FRAME)),
        ("Tracking in the scene, frames a second", 30, None, lambda: 1 / seconds(TRACKING, _FRAME, "slicer")),
        (f"{HELP}, ms", None, 200, lambda: 1000 * seconds(HELP)),
        (f"{IMPORT}, ms", None, 50, lambda: 1000 * seconds(IMPORT)),
    ]  # fmt: skip
    rows = []
    for what, least, most, measure in aims:
        try:
            value = measure()
        except (KeyError, AttributeError, TypeError):  # left out of this run, or failed
            continue
        aim = f"at least {least}" if least else f"at most {most}" if most else ""
        met = value >= least if least else value <= most if most else None
        rows.append(
            [what, f"{value:.{0 if value >= 10 else 2}f}", aim, {True: "yes", False: "**no**", None: ""}[met]]
        )
    return rows

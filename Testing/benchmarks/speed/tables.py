"""How figures are shown, and the ratios that the project aims at."""

from .tasks import CLICK, GROW, MENPOFIT, OURS, STACK, TRACKING, TWO_VIEWS, VOLUMES, WALKER

_LARGE, _FRAME = "large volume", "small frame"
HELP, IMPORT = "`prostate-seg --help`", "Importing the module as Slicer starts"


def figure(value):
    """Two significant digits, or the whole number."""
    return f"{value:.0f}" if value >= 9.95 else f"{value:.1f}" if value >= 0.995 else f"{value:.2f}"


def milliseconds(timing):
    return "failed" if isinstance(timing, str) else figure(1000 * timing.seconds)


def megabytes(timing):
    return "-" if getattr(timing, "megabytes", None) is None else f"{timing.megabytes:.0f}"


def targets(timings):
    """Rows for each target that this run measured. ``timings`` is keyed by feature, input and interface."""

    def seconds(feature, name="", interface="library"):
        return timings[feature, name, interface].seconds

    # Ours is taken from the peers' section where it is compared with them: same run, same process set-up.
    aims = [
        ("Large volume: times faster than Grow from seeds", 150, None,
         lambda: seconds(GROW, _LARGE) / seconds(OURS, _LARGE)),
        *((f"{name.capitalize()}: times faster than the random walker", 2.5, None,
           lambda name=name: seconds(WALKER, name) / seconds(OURS, name)) for name in VOLUMES),
        ("Large volume: a stack's time over the 3D fit's", None, 1.5,
         lambda: seconds(STACK, _LARGE) / seconds(CLICK, _LARGE)),
        ("Large volume: Slicer logic's time over the library's", None, 1.5,
         lambda: seconds(CLICK, _LARGE, "slicer") / seconds(CLICK, _LARGE)),
        ("Small frame: times faster than menpofit", 2, None,
         lambda: seconds(MENPOFIT, _FRAME) / seconds(OURS, _FRAME)),
        ("Two pictures to a volume, ms", None, 30, lambda: 1000 * seconds(TWO_VIEWS, _FRAME)),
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
        aim = f"at least {least}" if least else f"at most {most}"
        met = value >= least if least else value <= most
        rows.append([what, figure(value), aim, "yes" if met else "**no**"])
    return rows

"""The sentences with which both methods say that a result is not to be trusted."""

from .messages import Refusal

NOT_ULTRASOUND = (
    "This does not look like a transrectal ultrasound of a prostate: check that the right image is chosen."
)
WRONG_AXES = (
    "The probe does not seem to lie behind the gland in these axes, so the fit may be wrong: check the axes, "
    "or give others with --orientation."
)
OFF_GLAND = "The click seems to lie outside the gland: click nearer its centre."
NO_GLAND = "No prostate was found with certainty: click its centre."
UNCLEAR = "The boundary is unclear in this scan: check it, and click on the true boundary where it is wrong."
MISSED_POINTS = "The boundary cannot pass through all the boundary points: remove those that disagree."


def out_of_view(share: float) -> str:
    """For a gland of which that share, from 0 to 1, lies beyond the field of view."""
    return (
        f"About {share:.0%} of the gland seems to lie outside the field of view, so its size is a guess: "
        "scan again with the whole gland in view."
    )


def unusual_size(volume_ml: float) -> str:
    return (
        f"A gland of {volume_ml:.0f} mL is very unusual, so the pixel size may be wrong: check it, or give "
        "another with --spacing."
    )


def blank() -> Refusal:
    return Refusal("The image is blank, or has no echoes there: choose a scan that shows the prostate.")


def outside_fan() -> Refusal:
    return Refusal("The centre is outside the ultrasound fan: click inside the prostate.", "click")

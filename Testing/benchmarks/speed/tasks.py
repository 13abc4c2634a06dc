"""What is timed. Free of numpy, so that the process that starts the commands adds nothing to their memory."""

from typing import NamedTuple

INPUTS = {
    "small volume": "104x96x88 at 0.8 mm",
    "large volume": "256x256x176 at 0.306 mm",
    "small frame": "538x418 at 0.18 mm",
    "large frame": "1614x1254 at 0.06 mm",
}
VOLUMES, FRAMES = tuple(INPUTS)[:2], tuple(INPUTS)[2:]
CINE_FRAMES = {"small frame": 120, "large frame": 24}
OURS = "ProstateSegmentation"
ACTIVE_CONTOUR, GROW, WALKER, MENPOFIT = (
    "Geodesic active contour (SimpleITK)",
    "Grow from seeds (Slicer)",
    "Random walker (scikit-image)",
    "Patch AAM (menpofit)",
)
TOOLS_3D = (
    OURS,
    ACTIVE_CONTOUR,
    GROW,
    WALKER,
    "The starting ellipsoid, image ignored",
)
CLICK, CORRECTION, TRACKING = "One click", "Correction, 4 points", "Tracking, per frame"
STACK, TWO_VIEWS = "Stack of slices", "Two pictures to a volume, no click"
SAGITTAL_FILE = "sagittal.nrrd"
CINE_FILE = "cine.nrrd"
PLAIN_FILE = "scan.nrrd"
DICOM_FILE = "dicom"
_VOLUME_FILES = {
    "NRRD": PLAIN_FILE,
    "packed NIfTI": "scan.nii.gz",
    "MetaImage": "scan.mha",
    "DICOM": DICOM_FILE,
}
_FRAME_FILES = {"NRRD": PLAIN_FILE, "PNG": "scan.png", "DICOM": DICOM_FILE}
_VOLUME_ENDINGS = (
    ".nrrd",
    ".nii.gz",
    ".mha",
    ".seg.nrrd",
    ".stl",
    ".dcm",
    ".rtstruct.dcm",
    ".json",
    ".csv",
    ".pdf",
)
_FRAME_ENDINGS = (".nrrd", ".png", ".dcm", ".json", ".pdf")


class Task(NamedTuple):
    """One row of a table. ``file`` is in the input's folder."""

    section: str
    feature: str
    input: str
    file: str = PLAIN_FILE
    click: bool = True
    correct: bool = False
    preset: str | None = None
    stack: bool = False
    ending: str = ".nrrd"
    method: str | None = None


def files_of(name):
    """The formats in which an input is read."""
    return _VOLUME_FILES if name in VOLUMES else _FRAME_FILES


def scan_tasks(name):
    """Those that take one input."""
    yield Task("segment", CLICK, name)
    yield Task("segment", "No click", name, click=False)
    yield Task("segment", CORRECTION, name, correct=True)
    yield Task("segment", "One click, paper preset", name, preset="paper")
    if name in VOLUMES:
        yield Task("segment", "2D, the clicked slice", name, method="aam")
        yield Task("segment", STACK, name, stack=True)
    else:
        yield Task("views", TWO_VIEWS, name)
        yield Task("track", TRACKING, name, CINE_FILE)
    for form, file in files_of(name).items():
        yield Task("read", f"Read {form}", name, file)
    for ending in _VOLUME_ENDINGS if name in VOLUMES else _FRAME_ENDINGS:
        file = DICOM_FILE if ending.endswith(".dcm") else PLAIN_FILE
        yield Task("export", f"Write `{ending}`", name, file, ending=ending)

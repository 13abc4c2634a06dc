"""The command's own words for the remedies that each interface offers in its own way."""

from ..doubts import Remedy, Words

WORDS: Words = {
    Remedy.SPACING: "give the true pixel size in mm with --spacing X Y [Z]",
    Remedy.SLICE_STEP: "give the true slice spacing with --slice-step MM, or --cine if these are moments",
    Remedy.ORIENTATION: "check the orientation, and give the true one with --orientation",
    Remedy.CLICK: "give the centre of the prostate with --lps, --ras or --ijk",
    Remedy.CHECK: "check the outline, and give points of the true boundary with --boundary",
    Remedy.PLANE: "check which picture is axial and which sagittal, and say so with --plane",
    Remedy.METHOD_2D: "use --method aam",
    Remedy.GLAND: "name them with --gland, as A or A+B, or in a 'gland' column",
    Remedy.MODEL: "give another --model",
    Remedy.PRESET: "leave out --preset",
}
# ``volume`` takes no points and no orientation.
VOLUME_WORDS: Words = {
    **WORDS,
    Remedy.CLICK: "open the pictures in Slicer, and click the centre of the prostate",
    Remedy.CHECK: "check the outlines in a report, and correct them in Slicer",
    Remedy.ORIENTATION: "check the outlines in a report",
}

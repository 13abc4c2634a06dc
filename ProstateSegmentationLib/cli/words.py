"""The command's own words for the remedies that each interface offers in its own way."""

from ..doubts import Remedy, Words

WORDS: Words = {
    Remedy.SPACING: "check the pixel size, and give the true one in mm with --spacing",
    Remedy.SLICE_STEP: "check the slice spacing, and give the true step in mm with --slice-step",
    Remedy.ORIENTATION: "check the orientation, and give the true one with --orientation",
    Remedy.CLICK: "give the centre of the prostate with --lps, --ras or --ijk",
    Remedy.CHECK: "check the outline, and give points of the true boundary with --boundary",
    Remedy.PLANE: "check which picture is axial and which sagittal, and say so with --plane",
    Remedy.METHOD_2D: "use --method aam",
    Remedy.MODEL: "give another --model",
    Remedy.PRESET: "leave out --preset",
}

"""The formats that SimpleITK knows, and SimpleITK itself, imported on first use."""

import locale
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

NRRD, NIFTI, META = "NrrdImageIO", "NiftiImageIO", "MetaImageIO"
ITK_FORMATS = {".nrrd": NRRD, ".nhdr": NRRD, ".nii": NIFTI, ".nii.gz": NIFTI, ".mha": META, ".mhd": META}
CINE_MARK = ("ITK_FileNotes", "frames of a cine")  # the one free-text key that all three formats keep


@contextmanager
def quiet_itk() -> Iterator[Any]:
    """SimpleITK, not printing the warnings that become our own notes and refusals."""
    import SimpleITK as sitk

    with ExitStack() as restore:
        process = sitk.ProcessObject
        restore.callback(process.SetGlobalWarningDisplay, process.GetGlobalWarningDisplay())
        process.SetGlobalWarningDisplay(False)
        if sys.platform == "win32":  # ITK hands UTF-8 names to the C runtime, which must expect them
            restore.callback(locale.setlocale, locale.LC_CTYPE, locale.setlocale(locale.LC_CTYPE))
            locale.setlocale(locale.LC_CTYPE, ".UTF-8")
        yield sitk

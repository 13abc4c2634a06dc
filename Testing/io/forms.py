"""Every form in which a clinic may hold a scan, each made from the same clean simulated one."""

import ProstateSegmentationLib as psl
from ProstateSegmentationLib.arrays import transform
from Testing.io import dicom_forms, file_forms  # noqa: F401  (they register their forms)
from Testing.io.form import FORMS


def segmented(name, folder):
    """The form, and its result from the clean scan's click."""
    sample, make = FORMS[name]
    made = make(folder)
    scan = psl.read_scan(made.path, **made.options)
    return made, psl.segment(scan, transform(made.moved, sample().center_lps))

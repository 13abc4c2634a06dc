"""The lines for the patient's note."""

from dataclasses import replace

import numpy as np

from ProstateSegmentationLib.doubts import UNCLEAR
from ProstateSegmentationLib.io.wording import note_lines
from Testing.io.samples import drawn, image, volume


def chords(*lengths_mm):
    return np.stack([np.zeros((3, 3)), np.diag([*lengths_mm, 0][:3])], axis=1)[: len(lengths_mm)]


def test_a_volumes_note_has_its_ranges_and_says_what_is_doubted():
    figures = {"volume_ml": 46.2, "volume_range_ml": (41.8, 52.3), "calipers_lps": chords(50, 34, 44)}
    result = drawn(volume().scan, volume().mask, psa_ng_ml=6.5, **figures)
    assert note_lines(result) == [
        "Prostate volume 46 mL (42 to 52), from a 3D outline on transrectal ultrasound, not corrected.",
        "Width 50, height 34, length 44 mm.",
        "PSA 6.5 ng/mL, PSA density 0.141 ng/mL/mL (0.124 to 0.156). Figures in brackets are 90% ranges.",
    ]
    first, _ = note_lines(replace(result, psa_ng_ml=None, doubts=(UNCLEAR,), edited=True))
    assert first.endswith(f"corrected by hand. Caution: {UNCLEAR.cause}.")


def test_one_picture_gives_no_volume_and_no_density():
    figures = {"area_mm2": 1200.0, "calipers_lps": chords(44, 34), "plane": "sagittal", "psa_ng_ml": 6.5}
    first, *rest = note_lines(drawn(image().scan, image().mask, **figures))
    assert first.startswith("Prostate area 1200 sq mm, from one sagittal outline")
    assert rest == ["Length 44, height 34 mm.", "PSA 6.5 ng/mL."]

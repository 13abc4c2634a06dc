"""Each form of a scan gives the gland that the clean one gives."""

import pytest

from Testing.io.forms import FORMS, segmented
from Testing.io.samples import agreement, clean_result


@pytest.mark.parametrize("name", FORMS)
def test_form_gives_the_clean_result(name, tmp_path):
    made, result = segmented(name, tmp_path)
    clean = clean_result(FORMS[name][0])

    assert agreement(result, clean, made.moved) >= made.least_dice
    size = pytest.approx(clean.volume_ml or clean.area_mm2, rel=2 * (1 - made.least_dice))
    assert (result.volume_ml or result.area_mm2) == size
    assert (result.volume_ml is None) == (clean.volume_ml is None)
    new_warnings = set(result.warnings) - set(clean.warnings)
    assert bool(new_warnings) == ("found from the image" in name), new_warnings

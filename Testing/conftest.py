"""Fixtures that every test folder shares."""

import os
from pathlib import Path

import pytest

# Tests run one per core; BLAS threads on top of that only get in each other's way.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real scans, which are licensed for research only and so are not in the repository."""
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("PROSTATE_SEG_DATA", default))
    if not (folder / "trus" / "cases.csv").is_file():
        pytest.skip("the real scans are absent: set PROSTATE_SEG_DATA to their folder")
    return folder

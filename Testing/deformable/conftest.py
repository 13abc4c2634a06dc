from functools import cache

import pytest

from ProstateSegmentationLib.simulation import simulate_volume


@pytest.fixture(scope="session")
def patient():
    """Gives the nth simulated patient that no model has seen, in a good scan."""
    return cache(lambda n=0, **options: simulate_volume(100_200 + n, clear=True, **options))

"""One host for each pytest worker, and a clean scene for each test."""

import logging
import threading

import pytest

import ProstateSegmentationLib as psl
from Testing.slicer_host import start


@pytest.fixture
def host(caplog):
    """What Slicer would print and then carry on after, a test must fail on."""
    from Testing.slicer_host.pythonqt import swallowed

    host = start()
    with host.core.complaints() as complaints:
        yield host
        host.close_panel()
        host.scene.Clear()
    host.settings.clear()
    host.file_answers.clear()
    errors, swallowed[:] = list(swallowed), []
    assert not errors
    assert not complaints
    assert not [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]


@pytest.fixture
def logic(host):
    return host.logic()


@pytest.fixture
def user(host):
    from Testing.slicer.user import User

    return User(host)


@pytest.fixture
def segmented(user, logic):
    """Patient A's volume in the panel, after the click."""
    from Testing.slicer.scenes import center, volume_case

    volume = user.choose(logic.addScan(volume_case().scan, "Patient A"))
    user.click(center(volume_case()))
    return volume


@pytest.fixture
def slow_fit(monkeypatch):
    """From here on, a fit ends only once the event is set."""
    release, segment = threading.Event(), psl.segment

    def slow(*arguments, **options):
        release.wait(60)
        return segment(*arguments, **options)

    monkeypatch.setattr(psl, "segment", slow)
    yield release
    release.set()

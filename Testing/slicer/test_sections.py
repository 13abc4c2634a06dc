"""The panel's frame: what it shows at first, how wide it is, its words, and where it cannot run."""

import ast
import sys
from pathlib import Path

import pytest
import slicer
from PySide6 import QtWidgets

from ProstateSegmentationLib.doubts import Doubt, Remedy
from Testing.slicer import scenes
from Testing.slicer.scenes import beyond_the_surface, center, frame_case, volume_case
from Testing.slicer_host import MODULE_FILE
from Testing.slicer_host.pythonqt import unwrap

DOCK_PX = 440


def tools(user):
    return [child for child in unwrap(user.ui.moreSlot).children() if child.isWidgetType()]


def test_a_first_time_user_sees_three_steps_and_no_tool(user, segmented):
    assert not [tool for tool in tools(user) if tool.isVisible()]
    user.press("moreButton")
    assert user.ui.scaleSection.visible and user.ui.scaleSection.collapsed and user.ui.areasSection.visible
    user.ui.scaleSection.collapsed = False
    user.press("moreButton")
    assert [tool.objectName() for tool in tools(user) if tool.isVisible()] == ["scaleSection"]


def test_no_tool_and_no_long_name_widens_the_dock(user, segmented, tmp_path):
    user.type("psaEdit", "12.5")
    user.press("exportButton", tmp_path / f"{'a_long_name_' * 12}.json")
    for tool in tools(user):
        tool.setProperty("collapsed", False)
    user.settle()
    rows = (
        *tools(user),
        *unwrap(user.panel.form).findChildren(QtWidgets.QGroupBox),
        unwrap(user.ui.noticeFrame),
    )
    for row in rows:  # Slicer's dock grows to the width that they would like, and a scroll bar
        assert row.sizeHint().width() <= DOCK_PX - 40, row.objectName()


def test_the_panel_is_never_squeezed_below_the_height_of_its_wrapped_text(host, user, segmented):
    form, label = unwrap(user.panel.form), unwrap(user.ui.noticeLabel)
    user.type("psaEdit", "not a number " * 12)
    host.frame.setFixedSize(DOCK_PX, 300)  # as a scroll area does that has missed a change
    host.wait(lambda: form.width() == DOCK_PX)
    user.press("moreButton")
    host.wait(lambda: label.height() >= label.heightForWidth(label.width()) > 30, seconds=5)


def test_a_section_hears_once_of_each_change_of_the_outline(user, segmented, monkeypatch):
    sizes = []
    monkeypatch.setattr(user.panel.cine, "outlineChanged", lambda: sizes.append(user.panel.measured.volumeMl))
    user.type("psaEdit", "4")
    user.press("boundaryButton")
    assert not sizes
    user.click(beyond_the_surface(user))
    scenes.erase_a_side(user.node("segmentation"), segmented)
    user.settle()
    assert len(sizes) == 2 and sizes[0] > sizes[1] == user.size


def test_a_sections_own_nodes_move_and_hide_with_the_case(user, logic, segmented):
    own = user.panel.case.add("needle", "vtkMRMLMarkupsLineNode", "Needle", clicked=True)
    parent = scenes.put_under(segmented, scenes.turn(0, 0, 10))
    user.settle()
    assert own.GetParentTransformNode() is parent
    user.choose(logic.addScan(volume_case(1).scan))
    assert not own.GetDisplayVisibility()
    user.choose(segmented)
    assert own.GetDisplayVisibility()


def test_each_remedy_has_the_panels_own_words(user):
    from ProstateSegmentationSlicer.panel.words import WORDS

    assert set(WORDS) == set(Remedy)
    assert set(Remedy) - {Remedy.PLANE, Remedy.GLAND} <= set(user.panel.remedies)  # those two are boxes


def test_a_stored_doubt_keeps_its_code_and_so_its_button(host, user, logic, tmp_path):
    from dataclasses import replace

    scan = replace(frame_case().scan, notes=(Doubt("any", "Anything at all", Remedy.ORIENTATION),))
    user.choose(logic.addScan(scan))
    user.click(center(frame_case()))
    host.save_scene(tmp_path / "visit.mrb")
    host.load_scene(tmp_path / "visit.mrb")
    user.settle()
    assert user.panel.current.boxed.doubts[0] == scan.notes[0]
    assert user.reads("noticeLabel").startswith("Anything at all: check the outline, and set the orientation")
    user.press("remedyButton")
    assert user.ui.orientationSection.visible and not user.ui.orientationSection.collapsed


@pytest.mark.parametrize(
    ("sentence", "remedy"),
    [
        (
            "The probe is not where the header says, so the scan was reoriented as SLP; if that is wrong, "
            "give its axes with --orientation.",
            Remedy.ORIENTATION,
        ),
        (
            "A gland of 310 mL is very unusual, so the pixel size may be wrong: check it, or give another "
            "with --spacing.",
            Remedy.SPACING,
        ),
        ("No prostate was found with certainty: click its centre.", ""),
    ],
)
def test_the_sentences_of_an_older_scene_still_show_without_the_commands_words(host, sentence, remedy):
    from ProstateSegmentationSlicer.panel.words import noticeOf
    from ProstateSegmentationSlicer.scans import doubtOfSentence

    notice = noticeOf([doubtOfSentence(sentence)])
    assert notice.text.startswith(sentence[:22]) and remedy in notice.keys
    assert "--" not in notice.text and "SLP" not in notice.text


def test_after_reload_a_new_image_waits_for_its_click(host, user, logic):
    host.widget.cleanup()  # as Slicer's Reload does, which then sets up a new widget and never enters it
    host.widget = host.module.ProstateSegmentationWidget(host.widget.parent)
    host.widget.setup()
    user.panel, user.ui = host.widget.panel, host.widget.ui
    user.choose(logic.addScan(frame_case().scan))
    user.click(center(frame_case()))
    assert user.size


@pytest.mark.parametrize("minor", [8, 10])
def test_an_older_slicer_is_told_which_version_is_needed(host, monkeypatch, minor):
    monkeypatch.setattr(slicer.app, "minorVersion", minor)
    for name in [name for name in sys.modules if name.startswith("ProstateSegmentationSlicer.")]:
        monkeypatch.setitem(sys.modules, name, None)  # importing any of them would now fail
    host.open_panel()
    (label,) = host.frame.findChildren(QtWidgets.QLabel)
    assert f"needs 3D Slicer 5.12 or later, and this is 5.{minor}." in label.text()
    with pytest.raises(ImportError, match="needs 3D Slicer"):
        host.logic()


def test_what_slicer_loads_at_start_is_python_3_9():
    package = MODULE_FILE.parent / "ProstateSegmentationSlicer"
    for path in (MODULE_FILE, package / "__init__.py", package / "selftest.py"):
        tree = ast.parse(Path(path).read_text(encoding="utf-8"), feature_version=(3, 9))
        assert not [node for node in ast.walk(tree) if isinstance(node, ast.BitOr)]  # as in "int | None"

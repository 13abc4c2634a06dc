"""The host's ``qt`` against what was measured on real PythonQt with the real qMRML widgets."""

import numpy as np
import pytest
import slicer

from Testing.slicer_host import pythonqt, widgets


@pytest.fixture
def qt(host):
    import qt

    return qt


@pytest.fixture
def selector(host):
    box = pythonqt.wrapped_class(widgets.qMRMLNodeComboBox)()
    box.nodeTypes = ["vtkMRMLScalarVolumeNode"]
    yield box
    box.setMRMLScene(None)


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("QLabel", "text"), ("QSpinBox", "value"), ("QCheckBox", "checked"), ("QComboBox", "count"),
        ("QComboBox", "currentIndex"), ("QComboBox", "currentData"), ("QWidget", "width"),
        ("QTableWidget", "rowCount"),
    ],
)  # fmt: skip
def test_a_property_cannot_be_called(qt, kind, name):
    with pytest.raises(TypeError):
        getattr(getattr(qt, kind)(), name)()


def test_other_getters_are_methods(qt):
    assert qt.QCheckBox().isChecked() is False
    assert qt.QWidget().isEnabled() is True
    assert qt.QTimer().isActive() is False
    assert qt.QTableWidget().currentRow() == -1
    assert qt.QVBoxLayout().count() == 0
    assert qt.QTableWidgetItem("a").text() == "a"


def test_assignments_and_numpy_scalars_take_effect(qt):
    first, second, spin = qt.QWidget(), qt.QWidget(), qt.QDoubleSpinBox()
    first.enabled, spin.value = False, np.float32(2)
    second.setEnabled(np.bool_(False))
    assert (first.isEnabled(), second.isEnabled(), spin.value) == (False, False, 2)


def test_a_misspelt_property_is_an_error(qt):
    with pytest.raises(AttributeError):
        qt.QWidget().enabeld = False


def test_none_is_shown_as_text(qt):
    label = qt.QLabel()
    label.text = None
    assert label.text == "None"


def test_constructors_take_no_keywords(qt):
    with pytest.raises(TypeError):
        qt.QLabel(text="k")


def test_the_signature_decides_what_a_slot_is_passed(qt):
    button, passed = qt.QPushButton(), []
    assert button.connect("clicked(bool)", lambda checked="default": passed.append(checked))
    assert button.connect("clicked()", lambda checked="default": passed.append(checked))
    assert button.connect("clicekd()", passed.clear) is False
    button.click()
    assert passed == [False, "default"]


def test_an_exception_in_a_slot_is_swallowed_and_kept_for_the_test(qt):
    button = qt.QPushButton()
    button.connect("clicked()", lambda: 1 / 0)
    button.click()
    assert isinstance(pythonqt.swallowed.pop(), ZeroDivisionError)


def test_classes_enums_and_lists_are_pythonqts(qt, selector):
    assert not isinstance(qt.QPushButton(), qt.QWidget)
    assert qt.Qt.Checked == 2
    assert qt.QWidget().children() == ()
    assert selector.nodeTypes == ("vtkMRMLScalarVolumeNode",)


def test_the_node_selector_has_the_real_ones_habits(host, selector):
    emitted = []
    selector.connect("currentNodeChanged(vtkMRMLNode*)", lambda node: emitted.append(node))
    assert not selector.enabled
    selector.noneEnabled = True
    selector.setMRMLScene(host.scene)
    kinds = ("ScalarVolume", "LabelMapVolume", "VectorVolume")
    first, labels, colour = (host.scene.AddNewNodeByClass(f"vtkMRML{kind}Node") for kind in kinds)
    assert selector.enabled and selector.currentNode() is None and emitted.count(None) > 1
    with pytest.raises(TypeError):
        selector.currentNodeID()
    selector.setCurrentNode(labels)
    assert selector.currentNode() is None
    selector.setCurrentNode(first)
    slicer.mrmlScene.RemoveNode(first)
    assert selector.currentNode() is colour

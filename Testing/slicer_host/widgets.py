"""The three CTK and qMRML widgets that the panel uses, with the habits of the real ones."""

import slicer
from PySide6 import QtCore, QtGui, QtUiTools, QtWidgets
from PySide6.QtCore import Property, Signal


def _stored(kind, name, default):
    """A property that the .ui file sets and the widget only reads."""
    return Property(
        kind, lambda self: self.__dict__.get(f"_{name}", default),
        lambda self, value: self.__dict__.update({f"_{name}": value}),
    )  # fmt: skip


class ctkCollapsibleButton(QtWidgets.QWidget):
    """A title bar that shows and hides all of its direct children."""

    contentsCollapsed = Signal(bool)
    text = _stored(str, "text", "")
    BAR = 26

    def __init__(self, parent=None):
        super().__init__(parent)
        self._collapsed = False
        self.setContentsMargins(0, self.BAR, 0, 0)

    def _collapse(self, collapsed):
        changed, self._collapsed = collapsed != self._collapsed, collapsed
        self.setMaximumHeight(self.BAR if collapsed else 16777215)
        self.setMinimumHeight(self.BAR if collapsed else 0)
        for child in self.children():
            if child.isWidgetType():
                child.setHidden(collapsed)
        self.update()
        if changed:
            self.contentsCollapsed.emit(collapsed)

    collapsed = Property(bool, lambda self: self._collapsed, _collapse)

    def showEvent(self, event):
        self._collapse(self._collapsed)

    def mousePressEvent(self, event):
        if event.position().y() < self.BAR:
            self._collapse(not self._collapsed)

    def paintEvent(self, event):
        bar = QtWidgets.QStyleOptionButton()
        bar.initFrom(self)
        bar.rect = QtCore.QRect(0, 0, self.width(), self.BAR)
        with QtGui.QPainter(self) as painter:
            self.style().drawControl(QtWidgets.QStyle.CE_PushButtonBevel, bar, painter, self)
            title = f"{'▸' if self._collapsed else '▾'} {self.text}"
            painter.drawText(bar.rect.adjusted(8, 0, 0, 0), QtCore.Qt.AlignVCenter, title)


class qMRMLNodeComboBox(QtWidgets.QWidget):
    """Lists the scene's nodes of some classes."""

    currentNodeChanged = Signal(object)
    cpp_signals = ("currentNodeChanged(vtkMRMLNode*)",)
    nodeTypes = _stored("QStringList", "nodeTypes", [])
    showChildNodeTypes = _stored(bool, "showChildNodeTypes", True)
    noneEnabled = _stored(bool, "noneEnabled", False)
    noneDisplay = _stored(str, "noneDisplay", "None")
    addEnabled = _stored(bool, "addEnabled", True)
    removeEnabled = _stored(bool, "removeEnabled", True)
    currentNodeID = Property(str, lambda self: self._box.currentData() or "")

    def __init__(self, parent=None):
        super().__init__(parent)
        self._scene, self._box = None, QtWidgets.QComboBox()
        self._box.setSizeAdjustPolicy(QtWidgets.QComboBox.AdjustToMinimumContentsLengthWithIcon)
        layout = QtWidgets.QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._box)
        self._box.currentIndexChanged.connect(lambda: self.currentNodeChanged.emit(self.currentNode()))
        self.setEnabled(False)

    def setMRMLScene(self, scene):
        if self._scene:
            for tag in self._tags:
                self._scene.RemoveObserver(tag)
        self._scene = scene
        self.setEnabled(scene is not None)
        if scene:
            events = (scene.NodeAddedEvent, scene.NodeRemovedEvent, scene.EndBatchProcessEvent)
            self._tags = [scene.AddObserver(event, self._list_nodes) for event in events]
            self._list_nodes()

    def _offers(self, node):
        if node.GetHideFromEditors() or node.IsA("vtkMRMLLabelMapVolumeNode"):
            return False
        return any(
            node.IsA(kind) if self.showChildNodeTypes else node.GetClassName() == kind
            for kind in self.nodeTypes
        )

    def _list_nodes(self, *_):
        items = [(self.noneDisplay, None)] * self.noneEnabled
        items += [(node.GetName(), node.GetID()) for node in self._scene.GetNodes() if self._offers(node)]
        box = self._box
        if [box.itemData(row) for row in range(box.count())] == [identity for _, identity in items]:
            return
        row, chosen = box.currentIndex(), box.currentData()
        with QtCore.QSignalBlocker(box):
            box.clear()
            for item in items:
                box.addItem(*item)
            kept = box.findData(chosen) if chosen else 0
            box.setCurrentIndex(kept if kept >= 0 else min(row, box.count() - 1))
        if not chosen or kept < 0:
            self.currentNodeChanged.emit(self.currentNode())

    def currentNode(self):
        return self._scene.GetNodeByID(self.currentNodeID) if self.currentNodeID else None

    def setCurrentNode(self, node):
        self._box.setCurrentIndex(self._box.findData(node.GetID()) if node else self.noneEnabled - 1)


class qMRMLTableView(QtWidgets.QTableView):
    """Shows a table node, and follows it."""

    def __init__(self, parent=None):
        super().__init__(parent)
        self._node = None
        self.setModel(QtGui.QStandardItemModel(self))

    def mrmlTableNode(self):
        return self._node

    def setMRMLTableNode(self, node):
        if self._node:
            self._node.RemoveObserver(self._tag)
        self._node = node
        if node:
            self._tag = node.AddObserver("ModifiedEvent", self._fill)
        self._fill()

    def _fill(self, *_):
        node, model = self._node, self.model()
        model.clear()
        if node:
            columns = range(node.GetNumberOfColumns())
            model.setHorizontalHeaderLabels([node.GetColumnName(column) for column in columns])
            for row in range(node.GetNumberOfRows()):
                model.appendRow([QtGui.QStandardItem(node.GetCellText(row, column)) for column in columns])


class QUiLoader(QtUiTools.QUiLoader):
    """Knows the widgets above, as Slicer's designer plugins make the real one know them."""

    def __init__(self):
        super().__init__()
        for kind in (ctkCollapsibleButton, qMRMLNodeComboBox, qMRMLTableView):
            self.registerCustomWidget(kind)


class QFileDialog(QtWidgets.QFileDialog):
    """Like PythonQt's, it gives the paths alone, and not paired with the filter."""

    @staticmethod
    def getOpenFileName(*arguments):
        return QtWidgets.QFileDialog.getOpenFileName(*arguments)[0]

    @staticmethod
    def getOpenFileNames(*arguments):
        return QtWidgets.QFileDialog.getOpenFileNames(*arguments)[0]

    @staticmethod
    def getSaveFileName(*arguments):
        return QtWidgets.QFileDialog.getSaveFileName(*arguments)[0]


class AnsweredFileDialog(QtWidgets.QFileDialog):
    """Without a display: gives what a test has put in ``answers``. A list there is several files."""

    answers: list = []  # noqa: RUF012

    @classmethod
    def getOpenFileName(cls, parent, caption, directory, filters):
        return str(cls.answers.pop(0))

    getSaveFileName = getOpenFileName

    @classmethod
    def getOpenFileNames(cls, parent, caption, directory, filters):
        answer = cls.answers.pop(0)
        return [str(path) for path in (answer if isinstance(answer, list) else [answer]) if path]

    @classmethod
    def getExistingDirectory(cls, parent, caption, directory):
        return str(cls.answers.pop(0))

    def exec_(self):
        self._answer = str(self.answers.pop(0))
        return int(bool(self._answer))

    def selectedFiles(self):
        return [self._answer] if self._answer else []


def segment_editor():
    """What the Segment Editor module's widget offers to a caller; it only remembers what it was given."""

    class Editor:
        segmentation = source = segment_id = None

        def setSegmentationNode(self, node):
            assert isinstance(node, slicer.vtkMRMLSegmentationNode)
            self.segmentation, self.source, self.segment_id = node, None, None

        def setSourceVolumeNode(self, node):
            assert self.segmentation, "in the real editor, setting the segmentation replaces the source"
            self.source = node

        def setCurrentSegmentID(self, segment_id):
            self.segment_id = segment_id

    return Editor()

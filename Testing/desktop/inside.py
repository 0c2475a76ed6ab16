"""Runs inside desktop Slicer, and tells the tests where its controls are and what they show. It clicks nothing itself.

Slicer reads this file in the locale's encoding, so it holds only ASCII.
"""

import logging
import os
import pickle
import sys
import traceback
from pathlib import Path

import qt
import slicer
import vtk

MAILBOX = Path(os.environ["DESKTOP_TEST_MAILBOX"])
errors = []
awaits_registrations = True


def module():
    return slicer.util.getModuleWidget(slicer.util.selectedModule())


def session():
    return module().panel.session


def idle():
    panel = getattr(module(), "panel", None)
    viewer = getattr(panel, "viewer", None)
    return not (panel and panel.session.jobs.busy) and not (
        viewer
        and (viewer.hanging.loading or lining_up() or any(each.edited for each in viewer.outlines._shown.values()))
    )


def lining_up():
    """Whether unasked work may still move an image, between a test's finding a point and its click there."""
    if session().step and session().step.task.name in ("PHASES", "PRIOR"):
        return awaits_registrations
    return session().isHoldingBack and not slicer.app.layoutManager().viewport().underMouse()


def find(name):
    """The visible control of this name, or with this text, in the dialog that is up or else in the main window."""
    root = qt.QApplication.activeModalWidget() or slicer.util.mainWindow()
    shown = [each for each in root.findChildren(qt.QWidget) if each.visible]
    found = [each for each in shown if each.objectName == name]
    found = found or [each for each in shown if each.inherits("QAbstractButton") and each.text.replace("&", "") == name]
    return found[-1] if found else None


def is_asking():
    dialog = qt.QApplication.activeModalWidget()
    return dialog is not None and dialog.inherits("QMessageBox")


def need(name):
    widget = find(name)
    assert widget is not None, f"{name} is not shown"
    return widget


def on_screen(widget, point):
    """Scroll the point into sight, and return its pixel on the screen."""
    parent = widget.parent()
    while parent is not None:
        if parent.inherits("QScrollArea"):
            within = widget.mapTo(parent.widget(), point)
            parent.ensureVisible(within.x(), within.y(), 20, 20)
        parent = parent.parent()
    place, ratio = widget.mapToGlobal(point), widget.devicePixelRatioF()
    assert qt.QApplication.widgetAt(place) is not None, f"{widget.objectName} lies off the screen"
    return round(place.x() * ratio), round(place.y() * ratio)


def where(name):
    widget = need(name)
    assert widget.enabled, f"{name} is disabled"
    return on_screen(widget, qt.QPoint(min(12, widget.width // 2), min(12, widget.height // 2)))


def where_fold(name):
    """The header of a folded section that hides the control, if there is one."""
    if find(name) is not None or qt.QApplication.activeModalWidget():
        return None
    for section in module().parent.findChildren(qt.QAbstractButton):
        is_folded = section.inherits("ctkCollapsibleButton") and section.visible and section.collapsed
        if is_folded and any(each.objectName == name for each in section.findChildren(qt.QWidget)):
            return on_screen(section, qt.QPoint(12, 12))
    return None


def in_sight(name):
    widget = find(name)
    return widget is not None and widget.visibleRegion().boundingRect() == widget.rect


def box_of(name):
    widget = need(name)
    corner = widget.mapToGlobal(qt.QPoint(0, 0))
    return corner.x(), corner.y(), corner.x() + widget.width, corner.y() + widget.height


def where_tab(title):
    for bar in module().parent.findChildren(qt.QTabBar):
        for index in range(bar.count):
            if bar.tabText(index) == title:
                return on_screen(bar, bar.tabRect(index).center())
    raise AssertionError(f"There is no tab {title}")


def where_cell(name, row, column, left=False):
    view = need(name)
    index = view.model().index(row, column)
    view.scrollTo(index)
    cell = view.visualRect(index)
    return on_screen(view.viewport(), qt.QPoint(cell.left() + 10 if left else cell.center().x(), cell.center().y()))


def where_module(title):
    """In the module finder."""
    model = need("ModuleListView").model()
    titles = [model.data(model.index(row, 0)) for row in range(model.rowCount())]
    return where_cell("ModuleListView", titles.index(title), 0)


def where_choice(name, text):
    """Of a combo box whose list is open."""
    combo = need(name)
    (row, *_) = [index for index in range(combo.count) if text in combo.itemText(index)]
    view = combo.view()
    view.scrollTo(view.model().index(row, 0))
    return on_screen(view.viewport(), view.visualRect(view.model().index(row, 0)).center())


def text_of(name):
    widget = find(name)
    if widget is None:
        return ""
    if widget.inherits("QLabel") and widget.textFormat != qt.Qt.PlainText:
        return qt.QTextDocumentFragment.fromHtml(widget.text).toPlainText()
    return widget.plainText if widget.inherits("QPlainTextEdit") else widget.text


def choose_style(name):
    for panel in slicer.app.settingsDialog().findChildren(qt.QWidget):
        if panel.inherits("qSlicerSettingsStylesPanel"):
            panel.currentStyle = name


def views():
    """The slice widgets in sight, by their labels."""
    manager = slicer.app.layoutManager()
    widgets = (manager.sliceWidget(name) for name in manager.sliceViewNames())
    return {each.mrmlSliceNode().GetLayoutLabel(): each for each in widgets if each.visible}


def poses():
    """Of each view in sight: its volume's name, its place, and its width in mm."""
    found = {}
    for label, widget in views().items():
        node, volume = widget.mrmlSliceNode(), widget.sliceLogic().GetBackgroundLayer().GetVolumeNode()
        place = slicer.util.arrayFromVTKMatrix(node.GetSliceToRAS()).round(2).tolist()
        found[label] = volume and volume.GetName(), place, round(node.GetFieldOfView()[0])
    return found


def others(kind):
    """The nodes of this class that the user sees in Slicer's own modules."""
    return [node for node in slicer.util.getNodesByClass(kind) if not node.GetHideFromEditors()]


def where_eye(name):
    """In the Data module's tree."""
    tree, item = need("SubjectHierarchyTreeView"), slicer.mrmlScene.GetSubjectHierarchyNode().GetItemByName(name)
    cell = tree.visualRect(
        tree.sortFilterProxyModel().indexFromSubjectHierarchyItem(item, tree.model().visibilityColumn)
    )
    return on_screen(tree.viewport(), cell.center())


def world(label, lps):
    """Where a point of the view's image is shown, in RAS."""
    ras = [0.0] * 3
    views()[label].sliceLogic().GetBackgroundLayer().GetVolumeNode().TransformPointToWorld(
        (-lps[0], -lps[1], lps[2]), ras
    )
    return ras


def where_point(label, lps):
    """The point's pixel on the screen, and how many slices the view is from it."""
    widget = views()[label]
    view, to_view = widget.sliceView(), vtk.vtkMatrix4x4()
    vtk.vtkMatrix4x4.Invert(widget.mrmlSliceNode().GetXYToRAS(), to_view)
    x, y, _, _ = to_view.MultiplyPoint([*world(label, lps), 1])
    left, top = on_screen(view, qt.QPoint(0, 0))
    width, height, _ = widget.mrmlSliceNode().GetDimensions()
    assert 0 <= x < width and 0 <= y < height, f"{lps} lies outside the {label} view"
    normal = slicer.util.arrayFromVTKMatrix(widget.mrmlSliceNode().GetSliceToRAS())[:3, 2]
    away_mm = float(normal @ world(label, lps)) - widget.sliceLogic().GetSliceOffset()
    return left + round(x), top + height - 1 - round(y), away_mm / widget.sliceLogic().GetLowestVolumeSliceSpacing()[2]


def answer():
    request = MAILBOX / "request"
    if not request.exists():
        return
    code = request.read_text(encoding="utf-8")
    request.unlink()
    try:
        *statements, last = code.split("\n")
        exec("\n".join(statements), globals())
        reply = pickle.dumps((eval(last, globals()), None))
    except Exception:
        reply = pickle.dumps((None, traceback.format_exc()))
    (MAILBOX / "draft").write_bytes(reply)
    (MAILBOX / "draft").rename(MAILBOX / "reply")


class Collector(logging.Handler):
    def emit(self, record):
        errors.append(record.getMessage())


logging.getLogger().addHandler(Collector(logging.ERROR))
sys.excepthook = lambda *error: errors.append("".join(traceback.format_exception(*error)))
timer = qt.QTimer()
timer.connect("timeout()", answer)
timer.start(20)

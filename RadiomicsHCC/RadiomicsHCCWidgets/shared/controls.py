"""Small things that every panel does with Qt. Users' text is always shown as text, never as markup."""

from collections.abc import Callable, Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any

import qt
import slicer

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.terms import Modality
from RadiomicsHCCWidgets.shared.resources import resourcePath

MODALITY_CHOICES = (None, Modality.CT, Modality.MR)

# Each sets both colours, so that it reads in Slicer's light and dark themes alike.
ATTENTION = "background-color: #fef3c7; color: #422006"
ERROR = "background-color: #fee2e2; color: #450a0a"
GOOD = "background-color: #dcfce7; color: #052e16"


def loadUi(name: str) -> tuple[Any, Any]:
    """The widget, and its named children as attributes."""
    widget = slicer.util.loadUI(resourcePath(f"UI/{name}.ui"))
    return widget, slicer.util.childWidgetVariables(widget)


def icon(name: str) -> Any:
    return qt.QIcon(resourcePath(f"Icons/{name}.svg"))


def singleShotTimer(onTimeout: Callable[[], object]) -> Any:
    timer = qt.QTimer()
    timer.setSingleShot(True)  # PythonQt hides the property behind the static method of its name
    timer.connect("timeout()", onTimeout)
    return timer


def paragraph(text: str, style: str = "", lead: str = "") -> str:
    """Rich text, with `lead` in bold. As a tool tip it also wraps."""
    if not text and not lead:
        return ""
    bold = f"<b>{escape(lead)}</b> " if lead else ""
    return f'<p style="margin-top: 3px; margin-bottom: 3px; {style}">{bold}{escape(text)}</p>'


def showText(label: Any, text: str) -> None:
    label.text = text
    label.visible = bool(text)


def pixmap(png: bytes) -> Any:
    picture = qt.QPixmap()
    picture.loadFromData(png)
    return picture


def showPicture(label: Any, png: bytes | None, pixelsPerPoint: float = 1.0) -> None:
    label.visible = png is not None
    if png is None:
        label.clear()
        return
    picture, ratio = pixmap(png), min(pixelsPerPoint, label.devicePixelRatioF())
    if ratio < pixelsPerPoint:  # Qt 5's label would drop pixels, which leaves lines and text jagged
        picture = picture.scaledToWidth(round(picture.width() * ratio / pixelsPerPoint), qt.Qt.SmoothTransformation)
    picture.setDevicePixelRatio(ratio)
    label.setPixmap(picture)


def showFigure(label: Any, svg: Path) -> None:
    label.visible = svg.is_file()
    if svg.is_file():
        label.setPixmap(pixmap(svg.read_bytes()))


def selectedRow(table: Any, what: str) -> int:
    for item in table.selectedItems():
        return item.row()
    raise InputError(f"Select {what} first.")


def setEditText(edit: Any, text: str) -> None:
    """Set a box's text, and leave its cursor where it is if the text is the same."""
    if edit.text != text:
        edit.text = text


def setTypedText(edit: Any, text: str) -> None:
    """Set the text of a box that is saved when it is left, unless the user is typing in it."""
    if not edit.modified:
        setEditText(edit, text)


def fillCombo(combo: Any, labels: Sequence[str], current: int) -> None:
    if [combo.itemText(index) for index in range(combo.count)] != list(labels):
        combo.clear()
        for label in labels:
            combo.addItem(label)
    combo.currentIndex = current


def fillRow(table: Any, row: int, texts: Iterable[str]) -> None:
    for column, text in enumerate(texts):
        table.setItem(row, column, qt.QTableWidgetItem(text))


def fillTable(table: Any, rows: Sequence[Iterable[str]]) -> None:
    table.rowCount = len(rows)
    for row, texts in enumerate(rows):
        fillRow(table, row, texts)


def fitColumns(table: Any) -> None:
    """Fit each column to its contents. The last one takes the rest of the width."""
    for column in range(table.columnCount - 1):
        table.resizeColumnToContents(column)

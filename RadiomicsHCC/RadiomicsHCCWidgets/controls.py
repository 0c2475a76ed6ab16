"""Small things that every panel does with Qt. Users' text is always shown as text, never as markup."""

import datetime
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any

import qt
import slicer

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.terms import Modality
from RadiomicsHCCWidgets.resources import resourcePath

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
    picture = pixmap(png)
    picture.setDevicePixelRatio(pixelsPerPoint)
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
    """Leaves the cursor where it is if nothing changes."""
    if edit.text != text:
        edit.text = text


def setTypedText(edit: Any, text: str) -> None:
    """For a box that is saved when it is left: a refresh must not wipe what is being typed."""
    if not edit.modified:
        setEditText(edit, text)


def fillCombo(combo: Any, labels: Sequence[str], current: int) -> None:
    if [combo.itemText(index) for index in range(combo.count)] != list(labels):
        combo.clear()
        for label in labels:
            combo.addItem(label)
    combo.currentIndex = current


def fillRow(table: Any, row: int, texts: Iterable[str], firstColumn: int = 0) -> None:
    for column, text in enumerate(texts, start=firstColumn):
        table.setItem(row, column, qt.QTableWidgetItem(text))


def typedDate(text: str) -> datetime.date | None:
    try:
        return datetime.date.fromisoformat(text.strip()) if text.strip() else None
    except ValueError as error:
        raise InputError(f"'{text}' is not a date. Write it year first, as 2024-03-15.") from error


def typedNumber(text: str) -> float:
    """A comma marks decimals, unless three digits follow it: that may as well be thousands."""
    _, comma, after = text.strip().partition(",")
    if comma and len(after) == 3:
        raise InputError(f"The comma in '{text}' may mark decimals or thousands. Use a point, or leave it out.")
    try:
        return float(text.replace(",", "."))
    except ValueError as error:
        raise InputError(f"'{text}' is not a number.") from error

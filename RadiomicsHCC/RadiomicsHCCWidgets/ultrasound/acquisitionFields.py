"""What the user says of an RF file, in the boxes of the HCC Ultrasound module."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.ultrasound.acquisition import Acquisition
from RadiomicsHCCLib.ultrasound.parameter_maps import Length, MapSettings
from RadiomicsHCCLib.ultrasound.readers import RfSource, arrays
from RadiomicsHCCLib.workflows.cohort.rf_list import parse_points
from RadiomicsHCCLib.workflows.ultrasound.scans import RfJob
from RadiomicsHCCWidgets.shared.typed import typedNumber

_VALUES = [each.name for each in fields(Acquisition) if each.name != "gain"]


class AcquisitionFields:
    def __init__(self, ui: Any) -> None:
        self._ui = ui
        self._values = {name: getattr(ui, name) for name in _VALUES}
        self._windows = {each.name: getattr(ui, f"{each.name}Edit") for each in fields(MapSettings)}
        self._ofOneFile = (*self._values.values(), ui.gainEdit, ui.frameEdit, ui.variableEdit, ui.axesEdit)
        self.edits = (*self._ofOneFile, *self._windows.values(), ui.attenuationEdit)
        for name, default in vars(MapSettings()).items():
            self._windows[name].placeholderText = f"{default.value:g}wl"

    def job(self, path: Path, reference: Path | None) -> RfJob:
        ui, frame = self._ui, self._ui.frameEdit.text.strip() or "1"
        if not frame.isdecimal():
            raise InputError(f"'{frame}' is not a frame's number.")
        values: dict[str, Any] = {name: _number(edit) for name, edit in self._values.items()}
        stated = Acquisition(**values, gain=parse_points(ui.gainEdit.text) if ui.gainEdit.text.strip() else None)
        array = ui.variableEdit.text.strip() or None, ui.axesEdit.text.strip() or arrays.USUAL_AXES
        windows = (Length.parse(edit.text.strip() or edit.placeholderText) for edit in self._windows.values())
        return RfJob(
            RfSource(path, stated, int(frame), *array),
            MapSettings(*windows),
            reference=reference,
            reference_attenuation=_number(ui.attenuationEdit),
        )

    def showRecorded(self, acquisition: Acquisition) -> None:
        for name, edit in self._values.items():
            value = getattr(acquisition, name)
            edit.placeholderText = "" if value is None or edit.text else f"{value:g}, from the file"

    def clear(self) -> None:
        """Empty the fields, since what was true of one file must not pass for true of the next."""
        for edit in self._ofOneFile:
            edit.text = ""
        self.showRecorded(Acquisition())


def _number(edit: Any) -> float | None:
    return typedNumber(edit.text) if edit.text.strip() else None

"""The jobs of a table that lists RF files."""

import re
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.tables import Row, Table
from RadiomicsHCCLib.ultrasound.acquisition import Acquisition
from RadiomicsHCCLib.workflows.ultrasound.scans import RfJob


def parse_points(text: str) -> tuple[tuple[float, float], ...]:
    try:
        numbers = [float(part) for part in re.split(r"[,;\s]+", text.strip().replace("−", "-"))]
        return tuple(zip(numbers[::2], numbers[1::2], strict=True))
    except ValueError as error:
        raise InputError(f"'{text:.60}' is not a list of points, as X1,Y1,X2,Y2,… with decimal points.") from error


def rf_job(table: Table, row: Row, common: RfJob, located: Callable[[str], Path]) -> RfJob:
    """Return the job of one row. The row's own cells override the options in `common`."""

    def path(column: str) -> Path | None:
        return located(row.text(column)) if row.text(column) else None

    picture, picture_mask = path("Picture"), path("Picture mask")
    if bool(picture) != bool(picture_mask):
        raise row.error("Picture mask" if picture else "Picture", "a picture and its mask go together")
    values = {each.name: row.number(each.name) for each in fields(Acquisition) if each.name != "gain"}
    try:
        stated, points = Acquisition(**values), parse_points(row.text("Points")) if row.text("Points") else ()  # type: ignore[arg-type]
    except InputError as error:
        raise InputError(f"{table.path}, line {row.line}: {error}") from error
    source = replace(
        common.source,
        path=located(row.text("Image")),
        overrides=stated.over(common.source.overrides),
        frame=int(row.number("frame") or 0) or common.source.frame,
    )
    attenuation = row.number("reference_attenuation")
    return replace(
        common,
        source=source,
        mask=path("Mask"),
        points=points,
        reference=path("Reference") or (common.reference and common.reference.resolve()),
        reference_attenuation=common.reference_attenuation if attenuation is None else attenuation,
        picture=(picture, picture_mask) if picture and picture_mask else None,
        cohort_has_pictures=any(table.texts("Picture")),
    )

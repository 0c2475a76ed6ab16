"""An observation's enhancement over the phases, beside that of a ball of nearby liver that the reader can move."""

import math
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.cases.annotations import Caliper
from RadiomicsHCCLib.cases.case import CaseImage, Exam
from RadiomicsHCCLib.cases.open_case import OpenCase
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features.enhancement import ball_median, lesion_means
from RadiomicsHCCLib.imaging.staging import comparison_factors
from RadiomicsHCCLib.imaging.volumes import require_inside
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.reports.charts import Tick, line_chart
from RadiomicsHCCLib.reports.page import Figure
from RadiomicsHCCLib.reports.pictures import png
from RadiomicsHCCLib.segmentation.regions.liver_sample import SAMPLE_RADIUS_MM, find_liver_sample
from RadiomicsHCCLib.terms import Modality, Phase, Point
from RadiomicsHCCLib.workflows.case import aligning, case_regions, editing
from RadiomicsHCCLib.workflows.case.breathing import shift_between
from RadiomicsHCCLib.workflows.files.image_files import read_liver_patch

_HU = "Attenuation, HU"
_VIABLE_RADIUS_MM = 10.0  # A larger ball would reach beyond a rim of viable tumor.


@dataclass(frozen=True)
class PhaseIntensity:
    image: str
    phase: Phase
    lesion: float
    liver: float | None
    viable: float | None = None  # around the middle of the viable part's caliper


@dataclass(frozen=True)
class Enhancement:
    unit: str
    phases: tuple[PhaseIntensity, ...]  # those that cover the lesion
    liver_sample: Point | None  # the centre of the ball of liver, on the exam's reference image
    liver_sample_is_readers: bool
    aligned: bool

    @property
    def bright_before_contrast(self) -> bool:
        """Whether the lesion is over a tenth brighter than liver before contrast, which can pass for enhancement."""
        before = next((each for each in self.phases if each.phase is Phase.PRECONTRAST), None)
        return bool(before and before.liver and before.lesion > 1.1 * before.liver > 0)

    def chart(self) -> Figure | None:
        if len(self.phases) < 2:
            return None
        series = {"lesion": [each.lesion for each in self.phases]}
        viable = [each.viable for each in self.phases if each.viable is not None]
        liver = [each.liver for each in self.phases if each.liver is not None]
        if len(liver) == len(self.phases):
            series["nearby liver"] = liver
            chosen = "that the reader placed" if self.liver_sample_is_readers else "of nearby liver"
            words = f", against a {2 * SAMPLE_RADIUS_MM:.0f} mm ball {chosen}."
        else:
            words = ". No plain liver was found near it in every phase, so none is plotted."
        if len(viable) == len(self.phases):
            series["viable part"] = viable
        plain = self.phases[0].lesion if self.phases[0].phase is Phase.PRECONTRAST else None
        ticks = [Tick(index, each.phase.short_label) for index, each in enumerate(self.phases)]
        caption = f"Mean inside the lesion, without its edge{words} APHE and washout are judged by eye, also in parts."
        unaligned = "" if self.aligned else " Not every phase could be lined up at the lesion: align the phases."
        return Figure(
            png(line_chart(self.unit, ticks, series, level=plain)),
            f"{caption} {self._against_plain_scan(series)}{unaligned}",
        )

    def _against_plain_scan(self, series: dict[str, list[float]]) -> str:
        cause = "lipiodol, calcium or blood" if self.unit == _HU else "blood, fat or necrosis"
        if self.phases[0].phase is not Phase.PRECONTRAST:
            return f"Without a plain scan, {cause} cannot be told from enhancement."
        bright = f" It is bright before contrast, as {cause} can be." if self.bright_before_contrast else ""
        gains = (
            f"{name} {', '.join(f'{value - series[name][0]:+.0f}' for value in series[name][1:])}"
            for name in ("lesion", "viable part")
            if name in series
        )
        return f"Gain over the plain scan (dashed for the lesion): {'; '.join(gains)}.{bright}"

    def lines(self) -> list[str]:
        place = ",".join(f"{value:.1f}" for value in self.liver_sample) if self.liver_sample else "none was found"
        values = [
            f"{each.phase.label}: lesion {each.lesion:.0f}"
            + ("" if each.liver is None else f", liver {each.liver:.0f}")
            + ("" if each.viable is None else f", viable part {each.viable:.0f}")
            for each in self.phases
        ]
        return [f"{self.unit}. Liver sample: {place}", *values]


def enhancement(opened: OpenCase, number: int, exam: Exam, progress: Progress = silent) -> Enhancement | None:
    """Measure the lesion and nearby liver in each phase. Return None without a caliper or a dynamic phase."""
    sighting = opened.sighting(number, exam.id)
    caliper, outline = sighting.caliper, sighting.outline
    phases = [image for phase in aligning.DYNAMIC_PHASES for image in exam.images_of(phase)]
    phases = [image for image in phases if opened.has_file(image.id)]
    if caliper is None or not phases:
        return None
    progress(0, "Measuring enhancement")
    radius_mm, reference = caliper.length_mm / 2, exam.reference_image.id
    centre, holds = _on_reference(opened, caliper)
    shifts = [_shift(opened, each.id, centre, radius_mm) for each in phases]
    images = [opened.on_disk(each.id) for each in phases]
    centres = [_moved(centre, by) for by in shifts]
    centres = [caliper.centre if each.id == caliper.image else at for each, at in zip(phases, centres, strict=True)]
    outlined = (opened.patch(outline).cropped(), caliper.centre) if outline and outline.image == caliper.image else None
    lesion = lesion_means(images, centres, radius_mm, outlined)
    calipers = (each.on(exam.id).caliper for each in opened.annotations.observations if each.number != number)
    others = [(aligning.to_reference(opened, each.image, each.centre), each.length_mm / 2) for each in calipers if each]
    sample = sighting.liver_sample or find_liver_sample(
        opened.on_disk(reference), exam.modality, centre, radius_mm, _liver(opened, exam), others
    )
    values = []
    viable = _viable_means(opened, sighting.viable_caliper, phases)
    measured = zip(phases, images, shifts, lesion, viable, comparison_factors(images), strict=True)
    for each, image, by, mean, part, factor in measured:
        liver = ball_median(image, _moved(sample, by), SAMPLE_RADIUS_MM) if sample else None
        if mean is not None:
            values.append(
                PhaseIntensity(
                    each.id, exam.phase_of(each), factor * mean, liver and factor * liver, part and factor * part
                )
            )
    unit = _HU if exam.modality is Modality.CT else "Signal, scanner units"
    return Enhancement(unit, tuple(values), sample, sighting.liver_sample is not None, holds and None not in shifts)


def _viable_means(opened: OpenCase, caliper: Caliper | None, phases: list[CaseImage]) -> list[float | None]:
    if caliper is None:
        return [None] * len(phases)
    centre, radius_mm = _on_reference(opened, caliper)[0], caliper.length_mm / 2
    centres = [
        caliper.centre if each.id == caliper.image else _moved(centre, _shift(opened, each.id, centre, radius_mm))
        for each in phases
    ]
    return lesion_means([opened.on_disk(each.id) for each in phases], centres, min(radius_mm, _VIABLE_RADIUS_MM), None)


def _shift(opened: OpenCase, image_id: str, centre: Point, radius_mm: float) -> Point | None:
    """Return the shift (mm) of a lesion's centre from the reference image to this one, or None if it is unknown."""
    reference = opened.case.exam_of(image_id).reference_image.id
    if image_id == reference or aligning.phase_registration(opened, image_id):
        return aligning.as_point(np.subtract(aligning.from_reference(opened, image_id, centre), centre))
    return shift_between(opened, reference, image_id, centre, radius_mm)


def _on_reference(opened: OpenCase, caliper: Caliper) -> tuple[Point, bool]:
    """The caliper's centre on the reference image, and whether breathing could be allowed for."""
    reference = opened.case.exam_of(caliper.image).reference_image.id
    if caliper.image == reference or aligning.phase_registration(opened, caliper.image):
        return aligning.to_reference(opened, caliper.image, caliper.centre), True
    by = shift_between(opened, caliper.image, reference, caliper.centre, caliper.length_mm / 2)
    return _moved(caliper.centre, by), by is not None


def _moved(point: Point, shift: Point | None) -> Point:
    return aligning.as_point(np.add(point, shift or 0.0))


def _liver(opened: OpenCase, exam: Exam) -> sitk.Image | None:
    """Return any existing liver outline of the exam. Breathing moves it less than the sample keeps from its edge."""
    found = case_regions.liver_file(opened, exam)
    return read_liver_patch(found[1], opened.on_disk(found[0])).cropped() if found else None


def move_liver_sample(opened: OpenCase, number: int, image_id: str, centre: Point) -> OpenCase:
    """Sample the liver for this observation's plot around `centre`, a point on that image."""
    exam = opened.case.exam_of(image_id)
    require_inside(opened.on_disk(image_id), centre, f"the {opened.case.image(image_id).phase.label} image")
    on_reference = aligning.to_reference(opened, image_id, centre)
    caliper = opened.sighting(number, exam.id).caliper
    lesion = caliper and aligning.to_reference(opened, caliper.image, caliper.centre)
    if caliper and lesion and math.dist(lesion, on_reference) < caliper.length_mm / 4:
        raise InputError(f"That spot lies in observation {number} itself. Choose plain liver beside it.")
    return editing.change_sighting(opened, number, exam.id, liver_sample=on_reference)

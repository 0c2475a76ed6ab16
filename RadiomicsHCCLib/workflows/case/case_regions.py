"""The regions of a case that a recipe or model measures: a lesion on each phase, the liver, and its parenchyma."""

import hashlib
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.cases import history
from RadiomicsHCCLib.cases.annotations import Caliper, LiverOutline
from RadiomicsHCCLib.cases.case import CaseImage, Exam
from RadiomicsHCCLib.cases.open_case import OpenCase, inside
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.masks import Segment, write_segments
from RadiomicsHCCLib.imaging.masks.patch import Patch
from RadiomicsHCCLib.imaging.volumes import read_volume
from RadiomicsHCCLib.models.channels import Channel, Region
from RadiomicsHCCLib.models.outline_changes import perturbed
from RadiomicsHCCLib.models.prediction import Scan
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.registration.match import carry_outline
from RadiomicsHCCLib.segmentation import regions
from RadiomicsHCCLib.segmentation.liver import find_liver, weights
from RadiomicsHCCLib.storage import move
from RadiomicsHCCLib.terms import Phase
from RadiomicsHCCLib.workflows.case import aligning
from RadiomicsHCCLib.workflows.files.image_files import read_liver_patch

_PARENCHYMA: dict[Region, Callable[..., sitk.Image]] = {
    Region.PARENCHYMA: regions.parenchyma,
    Region.BACKGROUND: regions.parenchyma,
    Region.PARENCHYMA_2D: regions.parenchyma_2d,
    Region.PARENCHYMA_3D: regions.parenchyma_3d,
}


@dataclass(frozen=True)
class CaseRoi:
    """A mask, and the image that it lies on."""

    image_id: str
    mask: sitk.Image
    number: int | None = None  # the observation whose outline it is


@dataclass(frozen=True)
class CaseRegions:
    opened: OpenCase
    aligned: bool = False  # the user's word that the phases of an exam need no registration
    progress: Progress = silent
    perturb: bool = False  # whether each scan's outline is changed at random, in place of a second reader's

    def on(self, roi: CaseRoi, image_id: str, keep_shape: bool = True) -> sitk.Image:
        """Propagate an ROI to another image of the same exam. With `keep_shape`, it is moved but not deformed."""
        if image_id == roi.image_id:
            return roi.mask
        if self.aligned:
            share = sitk.Resample(
                roi.mask != 0, self.opened.blank(image_id), sitk.Transform(), sitk.sitkLinear, 0.0, sitk.sitkFloat32
            )
            return share >= 0.5
        registration = aligning.register_images(self.opened, roi.image_id, image_id, self.progress)
        return carry_outline(registration, roi.mask, self.opened.blank(image_id), keep_shape)

    def scan(self, exam: Exam, channel: Channel, lesion: CaseRoi | None) -> Scan:
        """Return what the channel measures on the exam. A cohort and a model on one case both go through this."""
        scan = self._scan(exam, channel, channel.phase, lesion)
        if channel.since:
            return replace(scan, before=self._scan(exam, channel, channel.since, lesion))
        if not channel.since_prior:
            return scan
        number = lesion.number if lesion else None
        prior = prior_exam(self.opened, exam, number)
        outline = self.opened.sighting(number, prior.id).outline if number else None
        earlier = CaseRoi(outline.image, self.opened.mask(outline), number) if outline else None
        return replace(scan, before=self._scan(prior, channel, channel.phase, earlier))

    def _scan(self, exam: Exam, channel: Channel, phase: Phase | None, lesion: CaseRoi | None) -> Scan:
        image = image_for(exam, replace(channel, phase=phase), lesion.image_id if lesion else None)
        if image is None:
            raise InputError(f"The {exam.label} has no {phase.label if phase else channel.label} image.")
        voxels = self.opened.image(image.id)
        if channel.is_added and channel.needs_liver and liver_file(self.opened, exam) is None:
            # Always on the same phase, so that the outline does not depend on which phases a model asks for.
            self._outline_liver(exam, exam.reference_image.id)
        if choose := _PARENCHYMA.get(channel.region):
            liver = perturbed(self.liver(image.id)) if self.perturb else self.liver(image.id)
            return Scan(channel, voxels, choose(voxels, liver, self.lesions(exam, image.id)))
        assert lesion
        mask = self.on(replace(lesion, mask=perturbed(lesion.mask)) if self.perturb else lesion, image.id)
        if channel.rim_mm:
            return Scan(channel, voxels, mask, self.liver(image.id), self.lesions(exam, image.id, lesion.number))
        return Scan(channel, voxels, mask)

    def lesions(self, exam: Exam, image_id: str, but: int | None = None) -> list[sitk.Image]:
        """Return the masks that parenchyma must avoid: each observation's outline, or a ball on its caliper."""
        masks = []
        for observation in (each for each in history.observations_on(self.opened, exam) if each.number != but):
            sighting = observation.on(exam.id)
            if sighting.outline:
                masks.append(self.on(CaseRoi(sighting.outline.image, self.opened.mask(sighting.outline)), image_id))
            elif sighting.caliper:
                masks.append(self.on(CaseRoi(sighting.caliper.image, self._ball(sighting.caliper)), image_id))
            elif not sighting.absent:
                raise InputError(f"Observation {observation.number} needs a caliper or outline, to be kept clear of.")
        return masks

    def _ball(self, caliper: Caliper) -> sitk.Image:
        blank = self.opened.blank(caliper.image)
        centre = blank.TransformPhysicalPointToContinuousIndex(caliper.centre)
        z, y, x = (
            ((np.arange(size) - at) * mm) ** 2
            for size, at, mm in list(zip(blank.GetSize(), centre, blank.GetSpacing(), strict=True))[::-1]
        )
        radius_mm = max(caliper.length_mm / 2, *blank.GetSpacing())
        ball = sitk.GetImageFromArray((z[:, None, None] + y[:, None] + x <= radius_mm**2).view(np.uint8))
        ball.CopyInformation(blank)
        return ball

    def liver(self, image_id: str) -> sitk.Image:
        """Return the liver's mask: the reader's own from any phase of the exam, or else the automatic one."""
        return self.liver_patch(image_id).image()

    def liver_patch(self, image_id: str) -> Patch:
        opened, exam = self.opened, self.opened.case.exam_of(image_id)
        outlined, path = liver_file(opened, exam, image_id) or (image_id, self._outline_liver(exam, image_id))
        liver = read_liver_patch(path, opened.on_disk(outlined))
        if outlined == image_id:
            return liver
        return Patch.of(self.on(CaseRoi(outlined, liver.image()), image_id, keep_shape=False))

    def _outline_liver(self, exam: Exam, image_id: str) -> Path:
        if exam.modality is None:
            raise InputError(f"To outline its liver, first say whether the {exam.label} is CT or MRI.")
        if not weights.have_weights():
            raise InputError(
                f"{weights.WEIGHTS_CONSENT} Give --yes to allow it, or your own outline with `read --liver`."
            )
        path, prepared = self.opened.liver_path(image_id, automatic=True), prepared_liver(self.opened, image_id)
        if prepared.exists():
            move(prepared, path)
        else:
            _write_liver(self.opened, image_id, path, self.progress)
        return path


def prepared_liver(opened: OpenCase, image_id: str) -> Path:
    """Return where an outline waits that nobody has asked for, so that no result depends on when it was made."""
    return inside(opened.folder, f"livers/{image_id}-{opened.case.exam_of(image_id).modality}-prepared.seg.nrrd")


def prepare_liver(opened: OpenCase, exam: Exam, progress: Progress = silent) -> None:
    if not liver_state(opened, exam):
        _write_liver(opened, exam.reference_image.id, prepared_liver(opened, exam.reference_image.id), progress)


def _write_liver(opened: OpenCase, image_id: str, path: Path, progress: Progress) -> None:
    modality = opened.case.exam_of(image_id).modality
    assert modality
    # Read past the cache, so that the image is freed before the network runs.
    liver = find_liver(read_volume(opened.image_path(image_id)), modality, weights.weights_path(), progress)
    write_segments([Segment("Liver", 1, liver)], path, cropped=True)


def image_for(exam: Exam, channel: Channel, outlined: str | None = None) -> CaseImage | None:
    """Return the image of the channel's phase. Of several, it is the one `outlined`, or else the one displayed."""
    if channel.phase is None:
        return None
    return next(
        (image for image in exam.images_of(channel.phase) if image.id == outlined), exam.image_of(channel.phase)
    )


def lacking_phases(exam: Exam, channels: Sequence[Channel]) -> list[Phase]:
    return list(dict.fromkeys(phase for each in channels for phase in each.phases if not exam.image_of(phase)))


def prior_exam(opened: OpenCase, exam: Exam, number: int | None) -> Exam:
    """Return the exam that a change is measured from: the last earlier one on which the observation has an outline.

    Without an observation it is the last earlier exam. One that cannot be compared is refused, and not passed over.
    """
    earlier = [
        each for each in opened.case.exams_before(exam) if not number or opened.sighting(number, each.id).outline
    ]
    if not earlier:
        lacking = "the observation's outline on an earlier exam" if number else "an earlier exam"
        raise InputError(f"The change since the prior needs {lacking}.")
    prior = earlier[-1]
    if number and not opened.is_accepted(opened.sighting(number, prior.id).outline):
        raise InputError(f"The change since the prior needs the outline on the {prior.label} to be accepted.")
    if (prior.modality, prior.agent) != (exam.modality, exam.agent):
        raise InputError(f"The {prior.label} has another modality or contrast agent, so no change can be measured.")
    return prior


def store_liver(opened: OpenCase, image_id: str, liver: sitk.Image | Patch) -> OpenCase:
    """Make `liver` the reader's outline for that image's exam. It is a new file, so that the change can be undone."""
    file = f"outlines/liver-{image_id}-{uuid.uuid4().hex[:8]}.seg.nrrd"
    write_segments([Segment("Liver", 1, liver)], inside(opened.read_folder, file), cropped=True)
    return use_liver(opened, LiverOutline(image_id, file))


def use_liver(opened: OpenCase, liver: LiverOutline) -> OpenCase:
    """Put a liver outline into the read, in place of an earlier one on any phase of that exam."""
    if chosen_liver(opened, exam := opened.case.exam_of(liver.image)) == liver:
        return opened
    livers = opened.annotations.livers | {exam.id: liver}
    return replace(opened, annotations=replace(opened.annotations, livers=livers))


def chosen_liver(opened: OpenCase, exam: Exam) -> LiverOutline | None:
    """Return the liver outline that the reader drew or asked for. Format 1 stored it as a file that no record names."""
    unrecorded = (
        LiverOutline(image.id, path.relative_to(opened.read_folder).as_posix())
        for image in exam.images
        if (path := opened.liver_path(image.id)).exists()
    )
    return opened.annotations.livers.get(exam.id) or next(unrecorded, None)


def liver_file(opened: OpenCase, exam: Exam, preferred: str | None = None) -> tuple[str, Path] | None:
    """Return the image and the file of the liver outline in use, or None if the automatic one is yet to be made."""
    chosen = chosen_liver(opened, exam)
    if chosen and chosen.file:
        if not (path := inside(opened.read_folder, chosen.file)).is_file():
            raise InputError(f"{path} is missing. Give the liver's outline again, or go back to the automatic one.")
        return chosen.image, path
    image_id = automatic_liver_image(opened, exam, chosen.image if chosen else preferred)
    return (image_id, opened.liver_path(image_id, automatic=True)) if image_id else None


def automatic_liver_image(opened: OpenCase, exam: Exam, preferred: str | None = None) -> str | None:
    made = [each.id for each in exam.images if opened.liver_path(each.id, automatic=True).exists()]
    return preferred if preferred in made else next(iter(made), None)


def liver_needs_registration(opened: OpenCase, image_id: str) -> bool:
    """Whether the liver was outlined on another phase than this image."""
    found = liver_file(opened, opened.case.exam_of(image_id), image_id)
    return found is not None and found[0] != image_id


def liver_files(opened: OpenCase, exams: Sequence[Exam], automatic: bool = False) -> list[Path]:
    """Return the files of the reader's own liver outlines on these exams, or else those of the `automatic` ones."""
    if automatic:
        paths = [opened.liver_path(image.id, automatic) for exam in exams for image in exam.images]
    else:
        chosen = (chosen_liver(opened, exam) for exam in exams)
        paths = [inside(opened.read_folder, each.file) for each in chosen if each and each.file]
    return [path for path in paths if path.exists()]


def exam_state(exam: Exam) -> object:
    """Return the facts of an exam that a stored result depends on, so that a change to them can be noticed."""
    phases = [[image.id, exam.phase_of(image)] for image in exam.images]
    # The choice among several images of a phase is named only where there is one, so other results stay current.
    chosen = [exam.image_of(phase) for phase in aligning.DYNAMIC_PHASES if len(exam.images_of(phase)) > 1]
    return [exam.modality, exam.agent, phases, *(image.id for image in chosen if image)]


def liver_state(opened: OpenCase, exam: Exam) -> list[str]:
    files = liver_files(opened, [exam]) or liver_files(opened, [exam], automatic=True)
    return [hashlib.sha256(path.read_bytes()).hexdigest() for path in files]


def needs_liver_weights(opened: OpenCase, exam: Exam) -> bool:
    return not liver_state(opened, exam) and not weights.have_weights()

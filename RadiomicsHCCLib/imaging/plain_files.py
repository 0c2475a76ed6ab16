"""NIfTI, NRRD and MetaImage files as one exam, with phases proposed from their names."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PureWindowsPath

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.anatomy import region_concerns
from RadiomicsHCCLib.imaging.found import (
    LONE_SUBTRACTION,
    Confidence,
    FoundExam,
    FoundImage,
    FoundSubtraction,
    Patient,
    PhaseProposal,
    Skipped,
)
from RadiomicsHCCLib.imaging.phases.agents import propose_agent
from RadiomicsHCCLib.imaging.phases.evidence import Evidence
from RadiomicsHCCLib.imaging.phases.names import Decoy, b_value_in_name, decoy_in_name
from RadiomicsHCCLib.imaging.phases.proposals import propose_phases
from RadiomicsHCCLib.imaging.phases.signal import coarse
from RadiomicsHCCLib.imaging.placement import DEFAULT_GEOMETRY, has_default_geometry, require_rectangular
from RadiomicsHCCLib.imaging.sources import SourceFile
from RadiomicsHCCLib.imaging.staging import Staged, Staging, fingerprint, header_modality, is_synthetic
from RadiomicsHCCLib.imaging.volumes import read_volume, volume_suffix
from RadiomicsHCCLib.progress import Progress
from RadiomicsHCCLib.terms import Modality, Phase

_MASK_NAME = re.compile(r"(?<![a-z])(seg|segmentations?|masks?|label\w*|roi|voi)(?![a-z])", re.IGNORECASE)
_MAX_LABEL = 255
_MAX_UNNAMED_LABEL = 20
_OUTLINES = "It is a label map, not an image."


def read_plain_exam(
    files: Sequence[SourceFile], staging: Staging, progress: Progress, stated: Modality | None = None
) -> tuple[FoundExam | None, list[Skipped]]:
    staged: list[tuple[str, Staged]] = []
    originals: dict[tuple[str, str], SourceFile] = {}
    uses: Counter[str] = Counter()
    modalities: dict[Modality, SourceFile] = {}
    synthetic = False
    skipped, subtractions = [], []
    for index, (file, name) in enumerate(zip(files, _names(files), strict=True)):
        progress(index / len(files), f"Reading image {index + 1} of {len(files)}")
        if reason := _reason_in_name(file):
            skipped.append(Skipped(file.label, reason))
            continue
        image = read_volume(file.path, file.label)
        digest = fingerprint(image)
        if _is_label_map(image, _stem(file)):
            skipped.append(Skipped(file.label, _OUTLINES))
        elif (original := originals.setdefault((digest, _stem(file)), file)) is not file:
            skipped.append(Skipped(file.label, f"It is a copy of {original.label}."))
        else:
            if modality := header_modality(image):
                modalities[modality] = file
            synthetic |= is_synthetic(image)
            require_rectangular(image, file.label)
            notes = (DEFAULT_GEOMETRY,) if has_default_geometry(image) else ()
            path = staging.add(image, modality, is_synthetic(image))
            if _decoy_in_name(file) is Decoy.SUBTRACTION:
                subtractions.append(FoundSubtraction(path, name, file.label, digest, region_concerns((name,))))
            else:
                staged.append((name, Staged(path, digest, (), notes, coarse=coarse(image)).counted(uses)))
    if len(modalities) > 1:
        ct, mr = modalities[Modality.CT].label, modalities[Modality.MR].label
        raise InputError(f"{ct} is a CT and {mr} an MRI, so they are not one exam. Import them one after the other.")
    if not staged:
        return None, skipped + [Skipped(each.origin, LONE_SUBTRACTION) for each in subtractions]
    return replace(_exam(staged, next(iter(modalities), stated), synthetic), subtractions=tuple(subtractions)), skipped


def _exam(staged: list[tuple[str, Staged]], modality: Modality | None, synthetic: bool) -> FoundExam:
    names = [name for name, _ in staged]
    agent, agent_reason = propose_agent(modality, [], names)
    # Files have no order to go by, so each is a dynamic run of its own. Only CT values mean something alone.
    evidence = [
        Evidence(name, series=str(index), grid=index, image=item.coarse if modality is Modality.CT else None)
        for index, (name, item) in enumerate(staged)
    ]
    proposals = propose_phases(evidence, modality, agent)
    claims = Counter(proposal.assigned for proposal in proposals)
    images = [
        FoundImage(
            path=item.path,
            description=name,
            proposal=_doubted_if_repeated(proposal, claims),
            acquired=None,
            seconds_after_injection=None,
            b_value=b_value_in_name(name) if proposal.phase is Phase.DIFFUSION else None,
            study_instance_uid="",
            frame_of_reference_uid="",
            slices=(),
            notes=item.notes,
            fingerprint=item.fingerprint,
            concerns=region_concerns((name,)),
        )
        for (name, item), proposal in zip(staged, proposals, strict=True)
    ]
    images.sort(key=lambda image: list(Phase).index(image.proposal.phase))
    return FoundExam(None, modality, Patient(), None, agent, agent_reason, synthetic, "", tuple(images))


def _doubted_if_repeated(proposal: PhaseProposal, claims: Counter[Phase]) -> PhaseProposal:
    if proposal.assigned in (Phase.UNASSIGNED, Phase.DIFFUSION) or claims[proposal.phase] == 1:
        return proposal
    reason = (
        f"{claims[proposal.phase]} files are named as {proposal.phase.label}, or look it. Are they all of one exam?"
    )
    return PhaseProposal(proposal.phase, Confidence.LOW, reason)


def _stem(file: SourceFile) -> str:
    return PureWindowsPath(file.label).name[: -len(volume_suffix(file.label) or "")]


def _names(files: Sequence[SourceFile]) -> list[str]:
    """Name each file by its stem, or by its folder too where stems repeat, as in arterial/image.nii."""
    counts = Counter(map(_stem, files))
    return [
        _stem(file) if counts[_stem(file)] == 1 else f"{PureWindowsPath(file.label).parent.name}/{_stem(file)}"
        for file in files
    ]


def _reason_in_name(file: SourceFile) -> str | None:
    if file.label.lower().endswith(".seg.nrrd"):
        return _OUTLINES
    decoy = _decoy_in_name(file)
    return f"Its name says that it is {decoy.value}." if decoy in (Decoy.FAT, Decoy.SCOUT) else None


def _decoy_in_name(file: SourceFile) -> Decoy | None:
    # Files are named by people, and "sub" is also short for "subject".
    return decoy_in_name(re.sub(r"(?i)^sub[-_]?[a-z]*\d+|^sub-[a-z\d]+", "", _stem(file)))


def _is_label_map(image: sitk.Image, name: str) -> bool:
    voxels = sitk.GetArrayViewFromImage(image)
    if voxels.min() != 0 or not 0 < voxels.max() <= _MAX_LABEL or (voxels % 1).any():
        return False
    few_values = voxels.max() <= _MAX_UNNAMED_LABEL or np.isin(voxels, (0, _MAX_LABEL)).all()
    return bool(few_values or _MASK_NAME.search(name))

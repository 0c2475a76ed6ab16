"""Turns the stacks of one exam into staged images with proposed phases."""

import datetime
from collections import Counter
from collections.abc import Sequence

from RadiomicsHCCLib.imaging.dicom.assembly import assemble
from RadiomicsHCCLib.imaging.dicom.pixels import PixelReader
from RadiomicsHCCLib.imaging.dicom.selection import start_times
from RadiomicsHCCLib.imaging.dicom.stacks import Stack
from RadiomicsHCCLib.imaging.found import FoundExam, FoundImage, Skipped
from RadiomicsHCCLib.imaging.phases.agents import names_contrast, propose_agent
from RadiomicsHCCLib.imaging.phases.evidence import Evidence
from RadiomicsHCCLib.imaging.phases.proposals import propose_phases, without_false_times
from RadiomicsHCCLib.imaging.staging import Staged, Staging, fingerprint
from RadiomicsHCCLib.progress import Progress
from RadiomicsHCCLib.terms import POSTCONTRAST_PHASES, SYNTHETIC_MANUFACTURER, Agent, Modality, Phase

_DAY_S = 24 * 3600


def read_exam(
    stacks: Sequence[Stack], reader: PixelReader, staging: Staging, progress: Progress
) -> tuple[FoundExam, list[Skipped]]:
    times = start_times(stacks)
    staged, skipped = _stage(_in_acquisition_order(stacks, times), times, reader, staging, progress)
    kept = list(staged)
    series = kept[0].series
    agent, agent_reason = propose_agent(
        series.modality,
        [stack.technique.agent for stack in kept],
        [name for stack in kept for name in (stack.series.name, stack.series.protocol, stack.series.study_description)],
    )
    injected = _injection_time(kept)
    evidence = without_false_times([_evidence(stack, staged[stack], times[stack], injected) for stack in kept])
    proposals = propose_phases(evidence, series.modality, agent)
    if series.modality is Modality.CT and not agent and any(p.assigned in POSTCONTRAST_PHASES for p in proposals):
        agent, agent_reason = Agent.IODINATED, "The exam is a CT with contrast phases."

    images = tuple(
        FoundImage(
            path=staged[stack].path,
            description=stack.series.name,
            proposal=proposal,
            acquired=facts.acquired.time() if facts.acquired else None,
            seconds_after_injection=facts.seconds_after_injection,
            b_value=facts.b_value if proposal.phase is Phase.DIFFUSION else None,
            study_instance_uid=stack.series.study_uid,
            frame_of_reference_uid=stack.series.frame_of_reference_uid,
            slices=staged[stack].slices,
            notes=staged[stack].notes,
            fingerprint=staged[stack].fingerprint,
            concerns=frozenset(concern for frame in stack.frames for concern in frame.concerns),
        )
        for stack, facts, proposal in zip(kept, evidence, proposals, strict=True)
    )
    exam = FoundExam(
        date=min(filter(None, (stack.series.date for stack in kept)), default=None),
        modality=series.modality,
        patient=series.patient,
        age_years=series.age_years,
        proposed_agent=agent,
        agent_reason=agent_reason,
        synthetic=any(stack.series.manufacturer == SYNTHETIC_MANUFACTURER for stack in kept),
        study_instance_uid=series.study_uid,
        images=images,
    )
    return exam, skipped


def _in_acquisition_order(stacks: Sequence[Stack], times: dict[Stack, datetime.datetime | None]) -> list[Stack]:
    numbered = sorted(stacks, key=lambda stack: stack.series.number or 0)
    # A volume without a time stays behind the one that is numbered before it.
    latest = datetime.datetime.min
    order = {}
    for stack in numbered:
        latest = order[stack] = times[stack] or latest
    return sorted(numbered, key=order.__getitem__)


def _stage(
    stacks: Sequence[Stack],
    times: dict[Stack, datetime.datetime | None],
    reader: PixelReader,
    staging: Staging,
    progress: Progress,
) -> tuple[dict[Stack, Staged], list[Skipped]]:
    staged: dict[Stack, Staged] = {}
    originals: dict[tuple[object, ...], Stack] = {}
    uses: Counter[str] = Counter()
    skipped = []
    for index, stack in enumerate(stacks):
        progress(index / len(stacks), f"Reading volume {index + 1} of {len(stacks)}")
        volume = assemble(stack, reader)
        digest = fingerprint(volume.image)
        original = originals.setdefault((digest, times[stack], stack.series.name, stack.technique), stack)
        if original is not stack:
            skipped.append(Skipped(stack.label, f"It is a copy of {original.label}."))
            continue
        path = staging.add(volume.image, stack.series.modality, stack.series.manufacturer == SYNTHETIC_MANUFACTURER)
        staged[stack] = Staged.counted(path, digest, uses, volume.slices, volume.notes)
    return staged, skipped


def _injection_time(stacks: Sequence[Stack]) -> datetime.time | None:
    """Headers that disagree tell of a test bolus or of a scanner that stamps each series, and are not believed."""
    stated = {stack.technique.injected for stack in stacks} - {None}
    return stated.pop() if len(stated) == 1 else None


def _seconds_after(injected: datetime.time | None, acquired: datetime.datetime | None) -> float | None:
    if injected is None or acquired is None:
        return None
    seconds = (acquired - datetime.datetime.combine(acquired.date(), injected)).total_seconds()
    seconds = (seconds + _DAY_S / 2) % _DAY_S - _DAY_S / 2  # An exam can run past midnight.
    return seconds if -2 * 3600 < seconds < 4 * 3600 else None


def _evidence(
    stack: Stack, staged: Staged, acquired: datetime.datetime | None, injected: datetime.time | None
) -> Evidence:
    technique, plane = stack.technique, stack.plane
    return Evidence(
        name=stack.series.name,
        series=stack.series.uid,
        view=plane.view,
        grid=(plane.rows, plane.columns, round(stack.step_mm, 1), technique.kernel),
        image_type=technique.image_type,
        scanning_sequence=technique.scanning_sequence,
        echo_ms=technique.echo_ms,
        field_strength_t=stack.series.field_strength_t,
        b_value=technique.b_value,
        contrast_recorded=names_contrast(technique.agent),
        acquired=acquired,
        seconds_after_injection=_seconds_after(injected, acquired),
        path=staged.path,
    )

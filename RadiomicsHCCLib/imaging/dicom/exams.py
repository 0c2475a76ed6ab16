"""Turns the stacks of one exam into images with proposed phases."""

import datetime
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from RadiomicsHCCLib.imaging.dicom.anatomical import doubt_in_header
from RadiomicsHCCLib.imaging.dicom.clocks import seconds_after
from RadiomicsHCCLib.imaging.dicom.headers import series_name
from RadiomicsHCCLib.imaging.dicom.scale_slope import on_one_scale
from RadiomicsHCCLib.imaging.dicom.selection import start_times
from RadiomicsHCCLib.imaging.dicom.stacks import Stack
from RadiomicsHCCLib.imaging.found import FoundExam, FoundImage, FoundSubtraction, Skipped
from RadiomicsHCCLib.imaging.grouping import group_by
from RadiomicsHCCLib.imaging.phases.agents import names_contrast, propose_agent
from RadiomicsHCCLib.imaging.phases.evidence import Evidence
from RadiomicsHCCLib.imaging.phases.names import b_value_in_name
from RadiomicsHCCLib.imaging.phases.proposals import propose_phases, without_false_times
from RadiomicsHCCLib.imaging.phases.sequences import ADC_TYPES, propose_sequence
from RadiomicsHCCLib.imaging.scanner import Scanner, screened_scanner
from RadiomicsHCCLib.imaging.staging import Staged
from RadiomicsHCCLib.terms import POSTCONTRAST_PHASES, SYNTHETIC_MANUFACTURER, Agent, Modality, Phase


def read_exam(stacks: Sequence[Stack], volumes: Mapping[Stack, Staged]) -> tuple[FoundExam, list[Skipped]]:
    """Describe an exam whose stacks are on their common scales, and have been staged as `volumes`."""
    times = start_times(stacks)
    staged, skipped = _without_copies(_in_acquisition_order(stacks, times), times, volumes)
    kept = list(staged)
    series = kept[0].series
    agent, agent_reason = propose_agent(
        series.modality,
        [stack.technique.agent for stack in kept],
        [name for stack in kept for name in (stack.series.name, stack.series.protocol, stack.series.study_description)],
    )
    injected = _injection_time(kept)
    evidence = without_false_times([_evidence(stack, kept, staged[stack], times[stack], injected) for stack in kept])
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
            b_value=_diffusion_weight(facts, stack, kept) if proposal.phase is Phase.DIFFUSION else None,
            study_instance_uid=stack.series.study_uid,
            frame_of_reference_uid=stack.series.frame_of_reference_uid,
            slices=staged[stack].slices,
            notes=staged[stack].notes,
            fingerprint=staged[stack].fingerprint,
            concerns=frozenset(concern for frame in stack.frames for concern in frame.concerns),
            study=stack.series.study,
            scanner=scanner_of(stack),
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


def scanner_of(stack: Stack) -> Scanner:
    series, technique = stack.series, stack.technique
    tesla = series.field_strength_t if series.modality is Modality.MR else None
    return screened_scanner(
        series.manufacturer, series.model_name, tesla, technique.kernel, technique.thickness_mm, series.station
    )


def found_subtraction(stack: Stack, staged: Staged) -> FoundSubtraction:
    series, concerns = stack.series, frozenset(concern for frame in stack.frames for concern in frame.concerns)
    return FoundSubtraction(
        staged.path, series.name, series_name(series.number, series.name), staged.fingerprint, concerns
    )


def on_common_scales(stacks: Sequence[Stack]) -> list[Stack]:
    """Put on one scale the stacks whose signal is compared: contrast phases, the two echoes, a series' b-values."""

    def compared_within(stack: Stack) -> Hashable:
        series = [_from_header(other, stacks) for other in stacks if other.series.uid == stack.series.uid]
        own = _from_header(stack, stacks)
        sequence = propose_sequence(own, series)
        if sequence is None:
            return stack if own.doubt else "dynamic"
        if sequence.phase in (Phase.IN_PHASE, Phase.OPPOSED_PHASE):
            return "echoes", own.grid
        return (stack.series.uid if sequence.phase is Phase.DIFFUSION else None) or stack

    if not any(stack.frames[0].values_per_signal for stack in stacks):
        return list(stacks)
    scaled: dict[Stack, Stack] = {}
    for group in group_by(_in_acquisition_order(stacks, start_times(stacks)), compared_within):
        scaled |= zip(group, on_one_scale(group) if len(group) > 1 else group, strict=True)
    return [scaled[stack] for stack in stacks]


def _in_acquisition_order(stacks: Sequence[Stack], times: dict[Stack, datetime.datetime | None]) -> list[Stack]:
    numbered = sorted(stacks, key=lambda stack: stack.series.number or 0)
    # A volume without a time stays behind the one that is numbered before it.
    latest = datetime.datetime.min
    start_of = {}
    for stack in numbered:
        latest = start_of[stack] = times[stack] or latest
    return sorted(numbered, key=start_of.__getitem__)


def _without_copies(
    stacks: Sequence[Stack], times: dict[Stack, datetime.datetime | None], volumes: Mapping[Stack, Staged]
) -> tuple[dict[Stack, Staged], list[Skipped]]:
    staged: dict[Stack, Staged] = {}
    originals: dict[tuple[object, ...], Stack] = {}
    uses: Counter[str] = Counter()
    skipped = []
    for stack in stacks:
        same = volumes[stack].fingerprint, times[stack], stack.series.name, stack.technique
        if (original := originals.setdefault(same, stack)) is stack:
            staged[stack] = volumes[stack].counted(uses)
        else:
            skipped.append(Skipped(stack.label, f"It is a copy of {original.label}."))
    return staged, skipped


def _injection_time(stacks: Sequence[Stack]) -> datetime.time | None:
    """The injection time, if all headers agree. Others come from a test bolus, or are stamped on each series."""
    times = {stack.technique.injected for stack in stacks} - {None}
    return times.pop() if len(times) == 1 else None


def _seconds_after(injected: datetime.time | None, acquired: datetime.datetime | None) -> float | None:
    if injected is None or acquired is None:
        return None
    seconds = seconds_after(injected, acquired)
    return seconds if -2 * 3600 < seconds < 4 * 3600 else None


def _evidence(
    stack: Stack,
    exam: Sequence[Stack],
    staged: Staged,
    acquired: datetime.datetime | None,
    injected: datetime.time | None,
) -> Evidence:
    header = _from_header(stack, exam)
    seconds = _seconds_after(injected, acquired)
    doubt = header.doubt or staged.doubt
    return replace(header, acquired=acquired, seconds_after_injection=seconds, image=staged.coarse, doubt=doubt)


def _b_value(stack: Stack, exam: Sequence[Stack]) -> float | None:
    if stack.technique.b_value is not None or ADC_TYPES.intersection(stack.technique.image_type):
        return stack.technique.b_value
    # Canon and older Siemens scanners write no b-value where it is 0.
    weighted = any(other.technique.b_value for other in exam if other.series.uid == stack.series.uid)
    return 0.0 if weighted else None


def _diffusion_weight(facts: Evidence, stack: Stack, exam: Sequence[Stack]) -> float | None:
    """The stated b-value. That in the name is believed only if the series holds no other volume, such as b = 0."""
    if facts.b_value is not None:
        return facts.b_value
    alone = sum(other.series.uid == stack.series.uid for other in exam) == 1
    return b_value_in_name(stack.series.name) if alone else None


def _from_header(stack: Stack, exam: Sequence[Stack]) -> Evidence:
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
        b_value=_b_value(stack, exam),
        contrast_recorded=names_contrast(technique.agent),
        doubt=doubt_in_header(stack),
    )

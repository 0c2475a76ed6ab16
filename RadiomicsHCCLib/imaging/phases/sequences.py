"""Recognises the MRI sequences that are not part of the dynamic T1 run."""

import math
from collections.abc import Sequence

from RadiomicsHCCLib.imaging.found import Confidence, PhaseProposal
from RadiomicsHCCLib.imaging.phases.evidence import Evidence
from RadiomicsHCCLib.imaging.phases.names import contrast_hint, plain, words
from RadiomicsHCCLib.terms import Phase

_ADC = words(r"d?adc|apparent diff\w*")
_DIFFUSION = words(r"dwi?|dwibs|diff|dif+usi\w+|tracew?|b ?value|b(0|[1-9]\d[05]0?)(?!\d)", "弥散|扩散|拡散")
_OTHER = words(r"\w*fiesta\w*|tru[e]?fi\w*|b ?(ffe|tfe|ssfp)|t2 ?star|mrcp|cbd|thin slab|tof|flair|iron|swi")
_T1 = words(r"t1\w*|vibe|lava|e?thrive|f?spgr|flash|fl[23]d|tfl|fame|m?dixon")
_T2 = words(r"t2w?i?|haste?|ss ?fse|sstse|stir|tirm")
_SPIN_ECHO = words(r"([23]d ?)?(fr)?fse|tse|blade|propeller")
_IN = words(r"in ?ph(ase)?|i phase|ip|(?<!wash )in$|in(?= (out|op|opp|fil)\b)|(?<=opp )in|(?<=dixon )in|en phase")
_OPPOSED = words(
    r"(out|opp?|opposed|o) ?(of )?ph(ase)?|oop|opp|(?<!pre )(?<!post )op|(?<!wash )out|opposed|gegenphase|hors phase"
)
_DUAL_ECHO = words(r"dual(?! (art|ph|en))|dual ?echo")
_WATER = words(r"water|w$|(?<=dixon )w")
_IN_TYPES = {"IN_PHASE", "IP", "INPHASE"}
_OPPOSED_TYPES = {"OPP_PHASE", "OUT_PHASE", "OUT_OF_PHASE", "OP", "OUTPHASE"}
_WATER_TYPES = {"WATER", "W"}
ADC_TYPES = {"ADC", "ADC_UNSPECIFIED", "ADC MAP", "ADC_MAP"}
SEQUENCE_TYPES = _IN_TYPES | _OPPOSED_TYPES | _WATER_TYPES | ADC_TYPES
"""The words of an image type that tell the volumes of one series apart."""
_FAT_WATER_SHIFT_HZ_PER_T = 3.4 * 42.58


def propose_sequence(volume: Evidence, series: Sequence[Evidence]) -> PhaseProposal | None:
    """A proposal, or None for what may be a phase of the dynamic run. `series` holds the volumes of its series."""
    name = plain(volume.name)
    return _diffusion(volume, series, name) or _t2_or_other(volume, name) or _chemical_shift(volume, series, name)


def _diffusion(volume: Evidence, series: Sequence[Evidence], name: str) -> PhaseProposal | None:
    if ADC_TYPES.intersection(volume.image_type):
        return PhaseProposal(Phase.ADC, Confidence.HIGH, "Its image type says ADC.")
    # A series that is named after its map can hold the weighted images too.
    weighted = "TRACEW" in volume.image_type or len({other.b_value for other in series} - {None}) > 1
    if _ADC.search(name) and not weighted:
        return PhaseProposal(Phase.ADC, Confidence.HIGH, "Its name says ADC.")
    # Some scanners write b = 0 on every image, so it counts only beside a higher value.
    if volume.b_value is not None and any(other.b_value for other in series):
        return PhaseProposal(Phase.DIFFUSION, Confidence.HIGH, f"Its b-value is {volume.b_value:g} s/mm².")
    if {"DIFFUSION", "TRACEW"}.intersection(volume.image_type) or _DIFFUSION.search(name):
        return PhaseProposal(Phase.DIFFUSION, Confidence.HIGH, "Its name or image type says diffusion.")
    return None


def _t2_or_other(volume: Evidence, name: str) -> PhaseProposal | None:
    echo_ms = volume.echo_ms
    if _OTHER.search(name) or (echo_ms or 0) > 300:
        return PhaseProposal(Phase.UNASSIGNED, Confidence.LOW, "It is none of the sequences that the criteria use.")
    named = bool(_T2.search(name)) and not _T1.search(name)
    if echo_ms is None:
        if named:
            return PhaseProposal(Phase.T2, Confidence.HIGH, "Its name says T2-weighted.")
        if _SPIN_ECHO.search(name) and not _T1.search(name):
            return PhaseProposal(Phase.T2, Confidence.LOW, "Its name says spin echo, but it has no echo time.")
        return None
    if named:
        confidence = Confidence.HIGH if echo_ms >= 30 else Confidence.LOW
        return PhaseProposal(Phase.T2, confidence, f"Its name says T2-weighted, and its echo time is {echo_ms:g} ms.")
    if echo_ms < 30:
        return None
    spin_echo = volume.scanning_sequence.startswith(("SE", "SPIN")) or bool(_SPIN_ECHO.search(name))
    sure = spin_echo and echo_ms >= 60 and "EP" not in volume.scanning_sequence and not _T1.search(name)
    return PhaseProposal(Phase.T2, Confidence.MEDIUM if sure else Confidence.LOW, f"Its echo time is {echo_ms:g} ms.")


def _chemical_shift(volume: Evidence, series: Sequence[Evidence], name: str) -> PhaseProposal | None:
    if _IN_TYPES.intersection(volume.image_type):
        return PhaseProposal(Phase.IN_PHASE, Confidence.HIGH, "Its image type says in-phase.")
    if _OPPOSED_TYPES.intersection(volume.image_type):
        return PhaseProposal(Phase.OPPOSED_PHASE, Confidence.HIGH, "Its image type says opposed-phase.")
    if _WATER_TYPES.intersection(volume.image_type) or _WATER.search(name):
        return None
    echoes = sorted({round(other.echo_ms, 1) for other in series if other.echo_ms})
    if len(echoes) > 1 and echoes[-1] - echoes[0] > 0.5:
        return _by_echo(volume, echoes)

    says_in, says_opposed = bool(_IN.search(name)), bool(_OPPOSED.search(name))
    if (says_in and says_opposed) or (_DUAL_ECHO.search(name) and not (says_in or says_opposed)):
        # GE puts the image's own kind before the name of the series, as in "InPhase: Ax IP/OP".
        says_in, says_opposed = not name.startswith("out phase"), not name.startswith("in phase")
        says_in |= len(series) > 1
        says_opposed |= len(series) > 1
    if not (says_in or says_opposed) or contrast_hint(volume.name).post:
        return None
    measured = _echo_phase(volume.echo_ms, volume.field_strength_t)
    if says_in and says_opposed:
        if measured:
            return PhaseProposal(measured, Confidence.MEDIUM, _echo_reason(volume, measured))
        return PhaseProposal(Phase.UNASSIGNED, Confidence.LOW, "It is in-phase or opposed; no echo time says which.")
    phase = Phase.IN_PHASE if says_in else Phase.OPPOSED_PHASE
    if measured not in (None, phase):
        return PhaseProposal(phase, Confidence.LOW, f"Its name says {phase.label}, but its echo time does not.")
    return PhaseProposal(
        phase, Confidence.HIGH if len(series) == 1 else Confidence.LOW, f"Its name says {phase.label}."
    )


def _by_echo(volume: Evidence, echoes: list[float]) -> PhaseProposal:
    if len(echoes) > 2 or volume.echo_ms is None:
        return PhaseProposal(Phase.UNASSIGNED, Confidence.LOW, f"It is one of {len(echoes)} echoes of its series.")
    own = _echo_phase(volume.echo_ms, volume.field_strength_t)
    if own and {_echo_phase(echo, volume.field_strength_t) for echo in echoes} == {Phase.IN_PHASE, Phase.OPPOSED_PHASE}:
        return PhaseProposal(own, Confidence.HIGH, _echo_reason(volume, own))
    first = round(volume.echo_ms, 1) == echoes[0]
    reason = f"It is the {'first' if first else 'second'} of two echoes, but the field strength does not confirm it."
    return PhaseProposal(Phase.OPPOSED_PHASE if first else Phase.IN_PHASE, Confidence.LOW, reason)


def _echo_phase(echo_ms: float | None, field_strength_t: float | None) -> Phase | None:
    if not echo_ms or not field_strength_t:
        return None
    tesla = field_strength_t / 10_000 if field_strength_t > 100 else field_strength_t  # Old GE scanners write gauss.
    alignment = math.cos(2 * math.pi * _FAT_WATER_SHIFT_HZ_PER_T * tesla * echo_ms / 1000)
    return Phase.IN_PHASE if alignment > 0.5 else Phase.OPPOSED_PHASE if alignment < -0.5 else None


def _echo_reason(volume: Evidence, phase: Phase) -> str:
    return f"At its field strength, an echo time of {volume.echo_ms:g} ms is {phase.label}."

"""Reads phases from the order, intervals and signal of a dynamic run: volumes acquired alike, one after another."""

from collections.abc import Sequence
from functools import cache

from RadiomicsHCCLib.imaging.found import Confidence, PhaseProposal
from RadiomicsHCCLib.imaging.phases.evidence import Evidence
from RadiomicsHCCLib.imaging.phases.names import contrast_hint
from RadiomicsHCCLib.imaging.phases.signal import SignalChange, measure_change, read_coarse
from RadiomicsHCCLib.terms import Modality, Phase

_MAX_SIGNAL_PAIRS = 8
_ARTERIAL_TO_NEXT_S = (8, 80)
_USUAL_ORDER = (Phase.ARTERIAL, Phase.PORTAL, Phase.DELAYED)


class Run:
    def __init__(self, volumes: Sequence[Evidence], known: dict[Evidence, Phase], modality: Modality | None) -> None:
        """`known` holds the phases that names and the injection time have settled."""
        self._volumes = volumes
        self._known = known
        self._modality = modality
        self._changes: dict[int, SignalChange | None] = {}
        self._coarse = cache(read_coarse)

    def propose(self) -> dict[Evidence, PhaseProposal]:
        count = len(self._volumes)
        start, start_reason = self._first_enhanced()
        if start is None:
            # Dynamic runs of four or more usually begin without contrast, shorter ones with it.
            start, arterial = int(count >= 4), None
            pre = PhaseProposal(Phase.PRECONTRAST, Confidence.LOW, self._guess_reason(0))
        else:
            arterial = self._arterial_reason(start, start_reason) if start < count else None
            pre = PhaseProposal(Phase.PRECONTRAST, Confidence.MEDIUM, f"It precedes the contrast: {start_reason}.")
        proposals = dict.fromkeys(self._volumes[:start], pre)
        for index in range(start, count):
            phase = _USUAL_ORDER[min(index - start, 2)]
            proposals[self._volumes[index]] = PhaseProposal(phase, Confidence.LOW, self._guess_reason(index))
        if arterial:
            proposals[self._volumes[start]] = PhaseProposal(Phase.ARTERIAL, Confidence.MEDIUM, arterial)
            proposals |= self._after_arterial(start)
        return proposals

    def _first_enhanced(self) -> tuple[int | None, str]:
        """The index of the first volume with contrast, and how it is known."""
        volumes = self._volumes
        phases = [self._known.get(volume) for volume in volumes]
        if Phase.ARTERIAL in phases:
            index = phases.index(Phase.ARTERIAL)
            if not any(self._bolus_passed(earlier) for earlier in range(index)):
                return index, "the arterial phase comes later"
        marked, reason = self._marked_start(phases)
        for index in range(min(len(volumes) - 1, _MAX_SIGNAL_PAIRS)):
            change = self._change(index)
            if change and change.bolus_passed:
                if index == 0 and phases[0] is None:
                    return 0, "it comes first"
                break
            if change and change.bolus_arrived:
                # Scanners record the agent for a whole series, its unenhanced first volume included.
                within_series = volumes[index].series == volumes[index + 1].series
                if marked in (None, index + 1) or (within_series and marked == index):
                    return index + 1, f"the vessels first brighten in volume {index + 2} of {len(volumes)}"
                return None, ""
        return marked, reason

    def _marked_start(self, phases: list[Phase | None]) -> tuple[int | None, str]:
        hints = [contrast_hint(volume.name) for volume in self._volumes]
        recorded = [volume.contrast_recorded for volume in self._volumes]
        for marks, source in (([hint.post for hint in hints], "the series' names"), (recorded, "the headers")):
            start = marks.index(True) if any(marks) else 0
            if start == 0 or hints[start].mixed or phases[start] is Phase.PRECONTRAST:
                continue
            # Often only a late scan is marked, after a dynamic run that is not.
            unexplained = start - phases[:start].count(Phase.PRECONTRAST)
            late = hints[start].phase not in (None, Phase.ARTERIAL) or (hints[start].seconds or 0) > 45
            begins_run = marks is recorded and sum(marks[start:]) >= 3
            if phases[start - 1] is Phase.PRECONTRAST or (not late and (unexplained == 1 or begins_run)):
                return start, f"{source} say when it was given"
        return None, ""

    def _arterial_reason(self, index: int, start_reason: str) -> str | None:
        volume = self._volumes[index]
        if volume in self._known:
            return start_reason if self._known[volume] is Phase.ARTERIAL else None
        if index + 1 == len(self._volumes):
            return None
        interval = self._volumes[index + 1].seconds_since(volume)
        # With gadoxetate the vessels also darken against the liver after the portal phase, but over minutes.
        if self._bolus_passed(index) and (interval or 0) <= _ARTERIAL_TO_NEXT_S[1]:
            return "Its aorta is much brighter, and its organs are darker, than in the next volume."
        change = self._change(index)
        # The organs still brighten after the arterial phase. If they do not, the export lacks that phase.
        brightens = change is None or change.tissue_gain > 0
        if interval and _ARTERIAL_TO_NEXT_S[0] <= interval <= _ARTERIAL_TO_NEXT_S[1] and brightens:
            return f"It is the first with contrast ({start_reason}), and the next follows {interval:.0f} s later."
        return None

    def _after_arterial(self, index: int) -> dict[Evidence, PhaseProposal]:
        """What the signal alone says of the next two volumes. Acquisition times, where known, overrule it."""
        passing, following = self._change(index), self._change(index + 1)
        if not (passing and passing.bolus_passed and passing.vessel_stays_bright):
            return {}
        if following and following.bolus_passed:
            return {}  # Several arterial phases.
        fades = following is not None and following.vessel_fall > 0.15 and following.tissue_gain < 0
        # MR signal has no scale, so the next volume could as well be the delayed phase, unless a later one fades.
        if self._modality is not Modality.CT and not fades:
            return {}
        reason = "It follows the arterial phase: the aorta has darkened and the organs have brightened."
        proposals = {self._volumes[index + 1]: PhaseProposal(Phase.PORTAL, Confidence.MEDIUM, reason)}
        if fades:
            reason = "It follows the portal venous phase, and both vessels and organs have darkened."
            proposals[self._volumes[index + 2]] = PhaseProposal(Phase.DELAYED, Confidence.MEDIUM, reason)
        return proposals

    def _bolus_passed(self, index: int) -> bool:
        change = self._change(index)
        return change is not None and change.bolus_passed

    def _change(self, index: int) -> SignalChange | None:
        """The change of signal from volume `index` to the next, or None if it cannot be measured."""
        if index not in self._changes:
            pair = [self._coarse(volume.path) for volume in self._volumes[index : index + 2] if volume.path]
            self._changes[index] = measure_change(pair[0], pair[1], self._modality) if len(pair) == 2 else None
        return self._changes[index]

    def _guess_reason(self, index: int) -> str:
        return f"A guess from its place as volume {index + 1} of {len(self._volumes)} that were acquired alike."

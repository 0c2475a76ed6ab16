"""One observation on one exam, in the words that every form of the report shares."""

from dataclasses import dataclass

from RadiomicsHCCLib.cases.case import CaseImage
from RadiomicsHCCLib.cases.history import Visit
from RadiomicsHCCLib.cases.read import Observation
from RadiomicsHCCLib.criteria.ancillary import labels
from RadiomicsHCCLib.criteria.answers import Answer, Aphe, Seen, Status
from RadiomicsHCCLib.criteria.assessment import Assessment
from RadiomicsHCCLib.criteria.category import Category
from RadiomicsHCCLib.criteria.invasion import published_invasion_figure
from RadiomicsHCCLib.criteria.questions import listed
from RadiomicsHCCLib.imaging.found import SourceSlice
from RadiomicsHCCLib.models.prediction import Prediction
from RadiomicsHCCLib.terms import POSTCONTRAST_PHASES

_APHE = {Aphe.NONRIM: "nonrim", Aphe.RIM: "rim", Aphe.NONE: "absent", Aphe.UNSURE: "unsure (counted as absent)"}
_PROOF = {
    Status.PROVEN_MALIGNANT: "Proven malignancy",
    Status.PROVEN_BENIGN: "Proven benign lesion",
    Status.PROVEN_NODULE: "Proven regenerative or dysplastic nodule",
}


@dataclass(frozen=True)
class MeasuredOn:
    image: CaseImage
    source: SourceSlice | None

    def __str__(self) -> str:
        source = self.source
        numbers = {"series": self.image.series_number}
        if source:
            numbers |= {"image": source.instance_number, "frame": source.frame_number}
        cited = [f"{name} {number}" for name, number in numbers.items() if number is not None]
        return ", ".join([self.image.phase.label, *(cited or [self.image.description])])


def size_words(size_mm: float | None) -> str:
    return "not measured" if size_mm is None else f"{size_mm:.1f} mm" if size_mm else "not seen"


@dataclass(frozen=True)
class ObservationReport:
    observation: Observation
    visits: list[Visit]  # oldest first; the last is the exam reported
    measured_on: MeasuredOn | None = None
    predictions: tuple[Prediction, ...] = ()

    @property
    def assessment(self) -> Assessment:
        return self.visits[-1].assessment

    @property
    def title(self) -> str:
        segment = self.observation.liver_segment
        return f"Observation {self.observation.number}" + (f", segment {segment}" if segment else "")

    @property
    def size(self) -> str:
        return size_words(self.visits[-1].sighting.size_mm)

    @property
    def headline(self) -> str:
        """The category, or the pathology where that takes its place."""
        answers = self.assessment.findings.answers
        result = self.assessment.statements()[0].headline
        if answers.status not in _PROOF:
            return result
        proof = _PROOF[answers.status] + (f" ({answers.pathology})" if answers.pathology else "")
        return f"{proof}, {result}" if self.assessment.category else proof

    @property
    def earlier_categories(self) -> list[tuple[Visit, Category]]:
        return [(visit, category) for visit in self.visits[:-1] if (category := visit.assessment.lirads.category)]

    def list_row(self, easl: bool = False) -> tuple[str, ...]:
        """Number, segment, size, change and category, each in a word or two."""
        assessment = self.assessment
        growth = assessment.findings.growth
        change = (growth.latest.percent_words if growth.latest else "") + (" threshold" if growth.threshold else "")
        category = assessment.category or ("to score" if assessment.open_questions else "none")
        result = assessment.easl.headline if easl else str(category)
        return str(self.observation.number), self.observation.liver_segment, self.size, change.strip(), result

    def timeline(self) -> list[tuple[str, str, str]]:
        """Date, size and category on every exam so far, outside exams included."""
        now = self.visits[-1].exam.date
        rows = [
            (str(visit.exam.date or "no date"), size_words(visit.sighting.size_mm), visit.assessment.category or "")
            for visit in self.visits
        ]
        rows += [
            (str(size.date), size_words(size.size_mm), "outside exam")
            for size in self.observation.outside_sizes
            if now and size.date < now
        ]
        return sorted(rows, key=lambda row: row[0])

    def findings(self) -> list[tuple[str, str]]:
        findings = self.assessment.findings
        answers = findings.answers
        treated = answers.status is Status.TREATED
        rows = {
            "Viable size" if treated else "Size": self.size + (f" ({self.measured_on})" if self.measured_on else ""),
            **({"Before treatment": self._before_treatment()} if treated else self._features()),
            "Veins with tumor": answers.tumor_in_vein is Answer.YES and (answers.veins or "not named"),
            "Signs of microvascular invasion": self._invasion_signs(),
            "Published figure": published_invasion_figure(findings),
            "Comment": answers.comment,
        }
        return [(name, text) for name, text in rows.items() if text]

    def _features(self) -> dict[str, str | None]:
        findings = self.assessment.findings
        answers = findings.answers
        ticked = {
            "LR-M features": answers.targetoid_features | answers.nontargetoid,
            "Ancillary, favouring malignancy": answers.ancillary_malignant,
            "Ancillary, favouring benignity": answers.ancillary_benign,
        }
        return {
            "Growth": findings.growth.reason,
            "APHE": _APHE[answers.aphe] if answers.aphe else None,
            "Washout": self._seen(answers.washout, findings.washout),
            "Enhancing capsule": self._seen(answers.capsule, findings.capsule),
            **{name: labels(features) for name, features in ticked.items() if features},
        }

    def _seen(self, seen: Seen | None, counts: bool | None) -> str | None:
        if seen is None:
            return None
        if not seen.phases:
            return "unsure (counted as absent)" if seen.unsure else "absent"
        phases = self.assessment.findings.exam.as_read(seen.phases)
        where = listed(phase.label for phase in POSTCONTRAST_PHASES if phase in phases)
        if counts is None:
            return f"seen only in the {where} phase; whether that counts depends on the agent"
        return f"present ({where})" if counts else f"absent (the {where} phase does not count)"

    def _before_treatment(self) -> str | None:
        untreated = [visit for visit in self.visits if visit.sighting.answers.status is not Status.TREATED]
        if not untreated:
            return None
        last = untreated[-1]
        return f"{last.assessment.category or 'no category'}, {size_words(last.sighting.size_mm)} on {last.exam.date}"

    def _invasion_signs(self) -> str:
        findings = self.assessment.findings
        signs = {sign: there for sign, there in findings.answers.invasion_signs.items() if findings.exam.can_show(sign)}
        groups = {"present": [s for s in signs if signs[s]], "absent": [s for s in signs if not signs[s]]}
        return "; ".join(f"{labels(group)} {state}" for state, group in groups.items() if group)

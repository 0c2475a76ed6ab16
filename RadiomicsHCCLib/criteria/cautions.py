"""What a reader should know beside a LI-RADS category: answers that did not count, and reasons for care."""

from collections.abc import Iterator

from RadiomicsHCCLib.criteria.ancillary import why_not_counted
from RadiomicsHCCLib.criteria.answers import Answer, Aphe, Status
from RadiomicsHCCLib.criteria.category import Category
from RadiomicsHCCLib.criteria.findings import Findings
from RadiomicsHCCLib.criteria.questions import listed
from RadiomicsHCCLib.terms import POSTCONTRAST_PHASES, Phase


def lirads_cautions(findings: Findings, category: Category | None, applicable: bool) -> tuple[str, ...]:
    answers = findings.answers
    if answers.status is Status.TREATED and answers.tumor_in_vein is Answer.YES:
        return ("Report new tumor in vein beside a treated lesion as an observation of its own, LR-TIV.",)
    if not applicable:
        return ()
    cautions = list(_not_counted(findings))
    if category is Category.LR5 and findings.patient.extrahepatic_cancer:
        cautions.append("With an active cancer outside the liver, use LR-5 with care; if in doubt, choose LR-M.")
    if category and answers.status is Status.PROVEN_NODULE:
        cautions.append("A proven regenerative or dysplastic nodule is reported with both pathology and category.")
    return tuple(cautions)


def _not_counted(findings: Findings) -> Iterator[str]:
    answers = findings.answers
    unsure = {
        "tumor in vein": answers.tumor_in_vein is Answer.UNSURE,
        "APHE": answers.aphe is Aphe.UNSURE,
        "washout": answers.washout is not None and answers.washout.unsure,
        "capsule": answers.capsule is not None and answers.capsule.unsure,
    }
    if any(unsure.values()):
        yield f"Unsure counts as absent: {listed(name for name, doubted in unsure.items() if doubted)}."
    if answers.washout and answers.washout.phases and findings.washout is False:
        yield (
            f"Darkness in the {_phases(findings, answers.washout.phases)} phase is not washout. "
            "With a hepatobiliary agent it can be ticked as an ancillary feature."
        )
    if answers.capsule and answers.capsule.phases and findings.capsule is False:
        yield f"A rim in the {_phases(findings, answers.capsule.phases)} phase is not an enhancing capsule."
    for feature in sorted(answers.ancillary_malignant | answers.ancillary_benign | answers.hepatocyte_signs):
        if why := why_not_counted(feature, findings):
            yield f"Not counted: {feature.label}, because {why}."


def _phases(findings: Findings, phases: frozenset[Phase]) -> str:
    return listed(phase.label for phase in POSTCONTRAST_PHASES if phase in findings.exam.as_read(phases))

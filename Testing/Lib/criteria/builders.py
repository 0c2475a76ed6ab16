from dataclasses import fields

from RadiomicsHCCLib.criteria.answers import (
    Answer,
    Aphe,
    BenignCall,
    Cirrhosis,
    ObservationAnswers,
    PatientAnswers,
    Seen,
    Status,
)
from RadiomicsHCCLib.criteria.findings import ExamFacts, Findings
from RadiomicsHCCLib.terms import Agent, Modality, Phase


def seen(*phases):
    return Seen(frozenset(map(Phase, phases)))


def findings(size_mm=25.0, priors=(), **changes):
    """A 25 mm observation with APHE alone, in a cirrhotic adult on extracellular MRI, with changes by field name."""
    values = {
        "age_years": 60,
        "cirrhosis": Cirrhosis.YES,
        "modality": Modality.MR,
        "agent": Agent.EXTRACELLULAR,
        "status": Status.UNTREATED,
        "categorizable": True,
        "tumor_in_vein": Answer.NO,
        "benign_call": BenignCall.NONE,
        "is_mass": Answer.YES,
        "aphe": Aphe.NONRIM,
        "washout": seen(),
        "capsule": seen(),
    } | {name: frozenset(value) if isinstance(value, set) else value for name, value in changes.items()}
    parts = [
        kind(**{field.name: values.pop(field.name) for field in fields(kind) if field.name in values})
        for kind in (PatientAnswers, ExamFacts, ObservationAnswers)
    ]
    assert not values
    return Findings(*parts, size_mm, tuple(priors))

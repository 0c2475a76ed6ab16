"""What a reader says about a patient and an observation. None means not yet answered, which is not "unsure"."""

from dataclasses import dataclass, field
from enum import StrEnum

from RadiomicsHCCLib.criteria.category import Category
from RadiomicsHCCLib.criteria.features import Benign, HepatocyteSign, InvasionSign, Malignant, Nontargetoid, Targetoid
from RadiomicsHCCLib.criteria.laboratory import Analyte, LabValue
from RadiomicsHCCLib.criteria.size import rounded_size
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.terms import POSTCONTRAST_PHASES, Phase

OLDEST_YEARS = 130


class Answer(StrEnum):
    YES = "yes"
    NO = "no"
    UNSURE = "unsure"


class Cirrhosis(StrEnum):
    YES = "yes"
    NO = "no"
    UNCERTAIN = "uncertain"
    VASCULAR = "vascular"
    CONGENITAL_FIBROSIS = "congenital_fibrosis"


@dataclass(frozen=True)
class PatientAnswers:
    """What holds for every observation of one exam."""

    age_years: int | None = None
    cirrhosis: Cirrhosis | None = None
    chronic_hbv: bool = False
    chronic_hcv: bool = False
    hcc_now_or_before: bool = False
    extrahepatic_cancer: bool = False
    extrahepatic_spread: bool = False  # of HCC
    poor_hepatobiliary_phase: bool = False
    no_observation: bool = False  # the reader looked and found none
    laboratory: dict[Analyte, LabValue] = field(default_factory=dict)
    easl_without_cirrhosis: bool = False  # a research setting

    def __post_init__(self) -> None:
        if self.age_years is not None and not 0 <= self.age_years <= OLDEST_YEARS:
            raise InputError(f"An age of {self.age_years} years is not possible.")
        for analyte, value in self.laboratory.items():
            value.standard(analyte)


class Status(StrEnum):
    UNTREATED = "untreated"
    TREATED = "treated"  # or new on a resection margin
    PROVEN_MALIGNANT = "path_proven_malignant"
    PROVEN_BENIGN = "path_proven_benign"  # and not of hepatocyte origin
    PROVEN_NODULE = "path_proven_nodule"  # regenerative or dysplastic


class BenignCall(StrEnum):
    NONE = "none"
    DEFINITE = "definite"
    PROBABLE = "probable"
    VANISHED = "vanished"
    DISTINCTIVE_NODULE = "distinctive_nodule"
    FNH_LIKE = "fnh_or_adenoma_like"
    FNH_LIKE_PROBABLY_BENIGN = "fnh_or_adenoma_like_probably_benign"


class Aphe(StrEnum):
    NONE = "none"
    NONRIM = "nonrim"
    RIM = "rim"
    UNSURE = "unsure"


class Treatment(StrEnum):
    NONRADIATION = "nonradiation"
    RADIATION = "radiation"
    SYSTEMIC_ONLY = "systemic_only"


class Masslike(StrEnum):
    CANNOT_JUDGE = "cannot_judge"
    NONE = "none"
    UNCERTAIN = "uncertain"
    PRESENT = "present"


@dataclass(frozen=True)
class Seen:
    """The phases in which the reader saw washout or a capsule. No phase means absent, or unsure."""

    phases: frozenset[Phase] = frozenset()
    unsure: bool = False

    def __post_init__(self) -> None:
        if wrong := self.phases - set(POSTCONTRAST_PHASES[1:]):
            raise InputError(f"Washout and capsule are read after the arterial phase, not in '{min(wrong)}'.")
        if self.phases and self.unsure:
            raise InputError("A feature is either seen in a phase or unsure, not both.")


@dataclass(frozen=True)
class ObservationAnswers:
    """One observation on one exam. Its whole size and its history are measurements, and kept apart."""

    status: Status | None = None
    categorizable: bool | None = None
    tumor_in_vein: Answer | None = None
    benign_call: BenignCall | None = None
    is_mass: Answer | None = None
    aphe: Aphe | None = None
    washout: Seen | None = None
    capsule: Seen | None = None
    threshold_growth_met_earlier: bool = False
    targetoid: frozenset[Targetoid] = frozenset()
    nontargetoid: frozenset[Nontargetoid] = frozenset()
    hepatocyte_signs: frozenset[HepatocyteSign] = frozenset()
    ancillary_malignant: frozenset[Malignant] = frozenset()
    ancillary_benign: frozenset[Benign] = frozenset()
    apply_ancillary: bool | None = True
    unsure_between: frozenset[Category] = frozenset()
    override: Category | None = None
    override_reason: str = ""
    hemangioma_excluded: bool | None = None
    perflubutane_ceus_positive: bool = False
    treatment: Treatment | None = None
    masslike: Masslike | None = None
    masslike_growing: bool | None = None
    response_ancillary: frozenset[Malignant] = frozenset()
    invasion_signs: dict[InvasionSign, bool] = field(default_factory=dict)
    pathology: str = ""
    pathology_is_hcc: bool | None = None
    veins: str = ""
    not_categorizable_because: str = ""
    explains_ultrasound: bool = False
    comment: str = ""
    viable_size_mm: float | None = None  # of the enhancing part of a treated lesion

    def __post_init__(self) -> None:
        if self.viable_size_mm is not None:
            object.__setattr__(self, "viable_size_mm", rounded_size(self.viable_size_mm))

    @property
    def treated_locally(self) -> bool:
        return self.status is Status.TREATED and self.treatment is not Treatment.SYSTEMIC_ONLY

    @property
    def known_viable_size_mm(self) -> float | None:
        """The viable size of a treated lesion, which is 0 without masslike enhancement."""
        if self.treated_locally and self.masslike is Masslike.NONE:
            return 0.0
        return self.viable_size_mm if self.status is Status.TREATED else None

    @property
    def judged_benign(self) -> bool:
        return self.benign_call not in (None, BenignCall.NONE, BenignCall.DISTINCTIVE_NODULE)

    @property
    def vein_without_mass(self) -> bool:
        return self.tumor_in_vein is Answer.YES and self.is_mass in (Answer.NO, Answer.UNSURE)

    @property
    def targetoid_features(self) -> frozenset[Targetoid]:
        return self.targetoid | {Targetoid.RIM_APHE} if self.aphe is Aphe.RIM else self.targetoid

"""The likely cause of LR-M (Core p. 23) and of LR-TIV (Core p. 21, 41)."""

from enum import StrEnum

from RadiomicsHCCLib.criteria.category import Category
from RadiomicsHCCLib.criteria.features import Benign, Malignant, Nontargetoid
from RadiomicsHCCLib.criteria.findings import Findings


class Etiology(StrEnum):
    DEFINITELY_HCC = "definitely HCC"
    PROBABLY_HCC = "probably HCC"
    MAYBE_NOT_HCC = "may be non-HCC malignancy"
    ATYPICAL_HCC = "may be atypical HCC or cHCC-CCA"
    MOST_LIKELY_ICCA = "most likely iCCA, cHCC-CCA or atypical HCC"
    UNCERTAIN = "uncertain"


_HEPATOCYTE_ANCILLARY = frozenset(
    {
        Malignant.FAT_IN_MASS,
        Benign.IRON_IN_MASS,
        Malignant.BLOOD_PRODUCTS,
        Malignant.NODULE_IN_NODULE,
        Malignant.MOSAIC,
        Malignant.NONENHANCING_CAPSULE,
    }
)


def cause_of_lr_m(findings: Findings) -> Etiology:
    answers = findings.answers
    if Nontargetoid.INFILTRATIVE in answers.nontargetoid:
        return Etiology.PROBABLY_HCC
    ancillary = (answers.ancillary_malignant | answers.ancillary_benign) & _HEPATOCYTE_ANCILLARY
    if ancillary or any(findings.can_trust(sign) is not False for sign in answers.hepatocyte_signs):
        return Etiology.ATYPICAL_HCC
    return Etiology.MOST_LIKELY_ICCA if answers.targetoid_features else Etiology.UNCERTAIN


def cause_of_tumor_in_vein(findings: Findings, mass: Category | None) -> Etiology:
    if mass is Category.LR5:
        return Etiology.DEFINITELY_HCC
    answers = findings.answers
    if mass is Category.M and (answers.targetoid_features or Nontargetoid.INFILTRATIVE not in answers.nontargetoid):
        return Etiology.MAYBE_NOT_HCC
    return Etiology.PROBABLY_HCC

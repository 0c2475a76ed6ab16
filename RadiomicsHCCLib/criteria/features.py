"""The imaging features that a reader ticks: what each means, and on which exams it can be seen."""

from enum import Enum, StrEnum, auto
from typing import Self

from RadiomicsHCCLib.terms import Agent, Phase


class Needs(Enum):
    ANY_EXAM = auto()
    MRI = auto()
    TRANSITIONAL = auto()
    HEPATOBILIARY = auto()
    EITHER_LATE_PHASE = auto()

    @property
    def phases(self) -> tuple[Phase, ...]:
        """The phases of which the exam must have at least one; empty if any exam will do."""
        return {
            Needs.TRANSITIONAL: (Phase.TRANSITIONAL,),
            Needs.HEPATOBILIARY: (Phase.HEPATOBILIARY,),
            Needs.EITHER_LATE_PHASE: (Phase.TRANSITIONAL, Phase.HEPATOBILIARY),
        }.get(self, ())

    def met_by(self, agent: Agent) -> bool:
        if self.phases:
            return agent in (Agent.GADOBENATE, Agent.GADOXETATE)
        return self is Needs.ANY_EXAM or agent is not Agent.IODINATED


_MRI, _HB = Needs.MRI, Needs.HEPATOBILIARY


class Feature(StrEnum):
    """An imaging feature. Each member lists its stored name, label, definition and the exam that it needs."""

    label: str
    definition: str
    needs: Needs

    def __new__(cls, value: str, label: str = "", definition: str = "", needs: Needs = Needs.ANY_EXAM) -> Self:
        member = str.__new__(cls, value)
        member._value_, member.label, member.definition, member.needs = value, label, definition, needs
        return member


class Targetoid(Feature):
    """The targetoid features, any one of which gives LR-M (Core p. 22, 28)."""

    RIM_APHE = "rim_aphe", "rim APHE", "Arterial enhancement that is strongest at the edge."
    PERIPHERAL_WASHOUT = "peripheral_washout", "peripheral washout", "Washout that is strongest at the edge."
    DELAYED_CENTRAL_ENHANCEMENT = (
        "delayed_central_enhancement",
        "delayed central enhancement",
        "The centre keeps gaining enhancement after the arterial phase.",
    )
    RESTRICTION = (
        "targetoid_restriction",
        "targetoid diffusion restriction",
        "On diffusion images the edge is more restricted than the centre.",
        _MRI,
    )
    LATE_PHASE = (
        "targetoid_transitional_or_hepatobiliary",
        "targetoid transitional or hepatobiliary phase",
        "In either phase the edge is darker than the centre.",
        Needs.EITHER_LATE_PHASE,
    )


class Nontargetoid(Feature):
    """The nontargetoid features of LR-M (Core p. 22)."""

    INFILTRATIVE = "infiltrative", "infiltrative appearance", "It permeates the liver, without a clear margin."
    MARKED_RESTRICTION = (
        "marked_restriction",
        "marked diffusion restriction",
        "Far brighter than liver on diffusion images, with a clearly low ADC.",
        _MRI,
    )
    NECROSIS = "necrosis", "necrosis or severe ischemia", "Part of a solid mass enhances very slowly or not at all."
    OTHER = "other", "another non-HCC feature", "Any other sign of a cancer that is not HCC; name it in the comment."


class Malignant(Feature):
    """Ancillary features that favour malignancy, in general or HCC in particular (Core p. 24)."""

    ULTRASOUND_VISIBILITY = "ultrasound_visibility", "ultrasound visibility", "A discrete nodule on plain ultrasound."
    SUBTHRESHOLD_GROWTH = (
        "subthreshold_growth",
        "subthreshold growth",
        "A mass has clearly grown, or is new, but does not meet threshold growth.",
    )
    CORONA = "corona", "corona enhancement", "A drainage blush around it in the late arterial or early portal phase."
    FAT_SPARING = "fat_sparing", "fat sparing in solid mass", "Less fat than a fatty liver or an outer nodule."
    RESTRICTED_DIFFUSION = (
        "restricted_diffusion",
        "restricted diffusion",
        "Brighter than liver on diffusion images beyond T2 shine-through, or a lower ADC.",
        _MRI,
    )
    MILD_MODERATE_T2 = (
        "mild_moderate_t2_hyperintensity",
        "mild-moderate T2 hyperintensity",
        "Brighter than liver on T2, but no brighter than a normal spleen.",
        _MRI,
    )
    IRON_SPARING = (
        "iron_sparing",
        "iron sparing in solid mass",
        "Less iron than an overloaded liver or an outer nodule.",
        _MRI,
    )
    TRANSITIONAL_HYPOINTENSITY = (
        "transitional_hypointensity",
        "transitional hypointensity",
        "All or part of it is darker than liver in the transitional phase.",
        Needs.TRANSITIONAL,
    )
    HEPATOBILIARY_HYPOINTENSITY = (
        "hepatobiliary_hypointensity",
        "hepatobiliary hypointensity",
        "All or part of it is darker than liver in the hepatobiliary phase.",
        _HB,
    )
    NONENHANCING_CAPSULE = "nonenhancing_capsule", "nonenhancing capsule", "A capsule that shows as no enhancing rim."
    NODULE_IN_NODULE = "nodule_in_nodule", "nodule-in-nodule", "A nodule of different look inside a larger one."
    MOSAIC = "mosaic", "mosaic architecture", "Inner compartments in no regular order."
    FAT_IN_MASS = "fat_in_mass", "fat in mass", "More fat than nearby liver. CT may not show it."
    BLOOD_PRODUCTS = (
        "blood_products",
        "blood products in mass",
        "Bleeding that no biopsy, injury or treatment explains. CT may not show it.",
    )


RESPONSE_ANCILLARY = (Malignant.RESTRICTED_DIFFUSION, Malignant.MILD_MODERATE_T2)


class Benign(Feature):
    """Ancillary features that favour benignity (Core p. 25)."""

    SIZE_STABLE = "size_stable_2_years", "size stable for 2 years", "Unchanged for 2 years or more, untreated."
    SIZE_REDUCTION = "size_reduction", "size reduction", "It really shrank by itself, and not by resorbing blood."
    PARALLELS_BLOOD_POOL = (
        "parallels_blood_pool",
        "parallels blood pool",
        "Its enhancement reaches that of the vessels, then follows it.",
    )
    UNDISTORTED_VESSELS = "undistorted_vessels", "undistorted vessels", "Vessels run through it undisturbed."
    IRON_IN_MASS = "iron_in_mass", "iron in mass", "More iron than the liver. CT may not show it."
    MARKED_T2 = "marked_t2_hyperintensity", "marked T2 hyperintensity", "About as bright as bile on T2.", _MRI
    HEPATOBILIARY_ISOINTENSITY = (
        "hepatobiliary_isointensity",
        "hepatobiliary isointensity",
        "Nearly the same as liver in an adequate hepatobiliary phase.",
        _HB,
    )


class HepatocyteSign(Feature):
    """Signs that are no ancillary features, but bear on the likely cause of LR-M (Core p. 23)."""

    INTRINSIC_T1 = "intrinsic_t1_hyperintensity", "intrinsic T1 hyperintensity", "Bright on T1 before contrast.", _MRI
    HEPATOBILIARY_HYPERINTENSITY = (
        "hepatobiliary_hyperintensity",
        "hepatobiliary hyperintensity",
        "Brighter than liver in an adequate hepatobiliary phase.",
        _HB,
    )


class InvasionSign(Feature):
    """The six signs that Li et al. 2022 read for microvascular invasion."""

    ARTERIAL_RIM = "arterial_rim", "arterial rim enhancement", "An irregular arterial ring around a darker centre."
    ARTERIAL_PERITUMORAL = (
        "arterial_peritumoral_enhancement",
        "arterial peritumoral enhancement",
        "A crescent or wedge outside the tumor, in broad contact with it, that later fades to liver.",
    )
    NONSMOOTH_MARGIN = "nonsmooth_margin", "non-smooth margin", "An irregular edge with buds, best seen late."
    CAPSULE = "radiological_capsule", "radiological capsule", "A smooth bright rim in the portal or a later phase."
    TUMOR_HYPOINTENSITY = (
        "tumor_hypointensity",
        "tumor hypointensity (hepatobiliary)",
        "The tumor is darker than liver in the hepatobiliary phase.",
        _HB,
    )
    PERITUMORAL_HYPOINTENSITY = (
        "peritumoral_hypointensity",
        "peritumoral hypointensity (hepatobiliary)",
        "A dark wedge or flame of liver outside the tumor's margin in the hepatobiliary phase.",
        _HB,
    )

"""Each tissue's signal on fat-suppressed T1-weighted MRI with an extracellular agent.

The values are chosen by eye for the usual order of brightness. They are not measurements.
"""

from typing import NamedTuple

from RadiomicsHCCLib.terms import Phase

PHASES = (Phase.PRECONTRAST, Phase.ARTERIAL, Phase.PORTAL, Phase.DELAYED)


class Tissue(NamedTuple):
    precontrast: float
    arterial: float
    portal: float
    delayed: float


AIR = Tissue(6, 8, 8, 8)
LUNG = Tissue(14, 24, 22, 20)
SKIN = Tissue(130, 135, 160, 175)
FAT = Tissue(76, 80, 88, 90)
MUSCLE = Tissue(150, 155, 172, 182)
BONE = Tissue(28, 28, 30, 30)
MARROW = Tissue(120, 135, 158, 155)
DISC = Tissue(135, 135, 138, 142)
FLUID = Tissue(55, 55, 56, 57)
BILE = Tissue(95, 95, 95, 95)

LIVER = Tissue(230, 262, 390, 345)
SPLEEN = Tissue(165, 400, 430, 360)
PANCREAS = Tissue(245, 430, 385, 330)
RENAL_CORTEX = Tissue(175, 540, 550, 460)
RENAL_MEDULLA = Tissue(125, 200, 400, 470)
GUT_WALL = Tissue(155, 270, 335, 300)
MYOCARDIUM = Tissue(160, 250, 280, 250)

ARTERY = Tissue(135, 800, 570, 450)
PORTAL_VEIN = Tissue(135, 400, 610, 460)
HEPATIC_VEIN = Tissue(135, 160, 570, 455)
CAVA = Tissue(135, 230, 510, 440)

"""Where features are measured: on which image, in which region. A table's columns begin with their channel's name."""

from dataclasses import dataclass
from enum import StrEnum

from RadiomicsHCCLib.terms import Phase

SECOND_READER = "second_reader_"
"""Before a feature's column name, it marks that feature as measured in another reader's outline."""
CONTROL = "control"
"""The column that says, of a region of normal liver, whose it is."""
SAME_PATIENT, OTHER_PATIENT = "same patient", "other patient"


class Region(StrEnum):
    LESION = "lesion"
    LARGEST_SLICES = "largest-slices"
    PARENCHYMA_2D = "parenchyma-2d"
    PARENCHYMA_3D = "parenchyma-3d"
    WINDOW = "window"
    RF = "rf"
    PICTURE = "picture"

    @property
    def is_parenchyma(self) -> bool:
        return self in (Region.PARENCHYMA_2D, Region.PARENCHYMA_3D)

    @property
    def label(self) -> str:
        return {
            Region.LESION: "an accepted outline",
            Region.LARGEST_SLICES: "an accepted outline's largest slice with its neighbours",
            Region.PARENCHYMA_2D: "one slice of liver parenchyma",
            Region.PARENCHYMA_3D: "40 cm³ of right posterior liver parenchyma",
            Region.WINDOW: "each 10 mm window of the liver",
            Region.RF: "a region of raw ultrasound",
            Region.PICTURE: "a region of the scanner's own picture",
        }[self]


@dataclass(frozen=True)
class Channel:
    name: str  # empty where the columns have the features' bare names
    phase: Phase | None = None
    region: Region = Region.LESION
    method: str = ""  # for ultrasound, how its maps were made, as JSON

    @property
    def prefix(self) -> str:
        return self.name and f"{self.name}_"

    @property
    def label(self) -> str:
        if self.region.is_parenchyma:
            return self.region[-2:].upper()
        return self.phase.label if self.phase else self.name.upper() or "all features"


def on_phases(*phases: Phase, region: Region = Region.LESION) -> tuple[Channel, ...]:
    return tuple(Channel(phase.value, phase, region) for phase in phases)

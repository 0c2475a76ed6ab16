"""What is known about a volume when its phase is proposed."""

import datetime
from collections.abc import Hashable
from dataclasses import dataclass

import SimpleITK as sitk


@dataclass(frozen=True, eq=False)
class Evidence:
    """The facts about one volume. Those of a dynamic run share `view` and `grid`. `image` is its `coarse` copy.

    `doubt` says why the volume is not positively an anatomical image, and is empty if it is one.
    """

    name: str
    series: str
    view: str = "axial"
    grid: Hashable = None
    image_type: tuple[str, ...] = ()
    scanning_sequence: str = ""
    echo_ms: float | None = None
    field_strength_t: float | None = None
    b_value: float | None = None
    contrast_recorded: bool = False
    acquired: datetime.datetime | None = None
    seconds_after_injection: float | None = None
    image: sitk.Image | None = None
    doubt: str = ""

    @property
    def is_derived(self) -> bool:
        return self.image_type[:1] == ("DERIVED",)

    def seconds_since(self, other: "Evidence") -> float | None:
        return (self.acquired - other.acquired).total_seconds() if self.acquired and other.acquired else None

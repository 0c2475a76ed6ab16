"""Synthetic patients for the studies, each with a planted signal. Sizes say nothing about the class."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.imaging.geometry import Grid
from RadiomicsHCCLib.phantom import tissues
from RadiomicsHCCLib.phantom.anatomy import Anatomy, make_anatomy
from RadiomicsHCCLib.phantom.canvas import box_near, coordinates, coverage, random_field
from RadiomicsHCCLib.phantom.motion import Pose
from RadiomicsHCCLib.phantom.patient import with_rician_noise
from RadiomicsHCCLib.phantom.shapes import LobedShape
from RadiomicsHCCLib.terms import Agent, Phase, Point

PLANTED_IN = (Phase.ARTERIAL, Phase.PORTAL)
CAUSES = {"alcoholic": (4.0, 0.05), "cholestatic": (13.0, 0.11), "NASH": (4.0, 0.10), "viral": (8.0, 0.06)}
"""For each cause of cirrhosis, the grain in millimetres and the strength of its liver's texture."""

_CENTRE = (-45.0, -4.0, 8.0)  # in the right upper abdomen
_GRID = Grid.centred((104, 104, 52), (2.0, 2.0, 3.0), _CENTRE)
_ANATOMIES = 4
_DATES = datetime.date(2024, 1, 15), datetime.date(2024, 6, 12)
_LESION = {Phase.ARTERIAL: 1.55, Phase.PORTAL: 0.78, Phase.DELAYED: 0.75, Phase.HEPATOBILIARY: 0.55, Phase.T2: 1.7}


@dataclass(frozen=True)
class CohortExam:
    """A synthetic exam whose phases lie exactly on each other."""

    date: datetime.date
    agent: Agent
    images: dict[Phase, sitk.Image]
    liver: sitk.Image
    lesion: sitk.Image | None = None  # where it can be seen


@dataclass(frozen=True)
class CohortPatient:
    exams: tuple[CohortExam, ...]
    values: dict[str, object] = field(default_factory=dict)  # as a researcher's table would have them
    is_positive: bool = False
    hidden_at: Point | None = None  # the centre, on the first exam, of a lesion that cannot yet be seen


@lru_cache(maxsize=_ANATOMIES)
def _anatomy(variant: int) -> Anatomy:
    return make_anatomy(_GRID, np.random.default_rng(variant))


class _Body:
    def __init__(self, phases: tuple[Phase, ...], rng: np.random.Generator) -> None:
        self.rng, self.anatomy = rng, _anatomy(int(rng.integers(_ANATOMIES)))
        self.in_liver = coverage(self.anatomy.liver_depth_mm, 3.0)
        self.signal = {phase: self._sequence(phase) for phase in phases}
        self.texture(self.in_liver, rng.uniform(5, 9), rng.uniform(0.01, 0.025), phases)

    def _sequence(self, phase: Phase) -> np.ndarray:
        """The other sequences are mixtures of the dynamic ones, with roughly their usual contrast."""
        dynamic = dict(zip(tissues.PHASES, self.anatomy.signal, strict=True))
        plain, portal = dynamic[Phase.PRECONTRAST], dynamic[Phase.PORTAL]
        mixtures = {
            Phase.HEPATOBILIARY: lambda: plain * (1 + 0.9 * self.in_liver),
            Phase.T2: lambda: np.maximum(portal - 1.1 * plain, 0.3 * plain),
            Phase.IN_PHASE: lambda: 1.1 * plain,
        }
        return (dynamic[phase] if phase in dynamic else mixtures.get(phase, lambda: plain)()).copy()

    def texture(self, where: np.ndarray, grain_mm: float, strength: float, phases: tuple[Phase, ...]) -> None:
        pattern = 1 + strength * where * random_field(_GRID, grain_mm, self.rng)
        for phase in set(phases) & self.signal.keys():
            self.signal[phase] *= pattern

    def place(self, size_mm: float) -> tuple[LobedShape, np.ndarray]:
        """A shape well inside the liver and off its vessels, and its depth at each voxel."""
        plain = self.anatomy.signal[0]
        on_vessels = ndimage.uniform_filter((plain < 0.8 * tissues.LIVER.precontrast).astype(np.float32), (5, 7, 7))
        inside = np.pad(np.ones(np.subtract(_GRID.shape, 20), bool), 10)
        places = np.argwhere((self.anatomy.liver_depth_mm > size_mm / 2 + 8) & (on_vessels < 0.01) & inside)
        x, y, z = (_GRID.origin + places[self.rng.integers(len(places)), ::-1] * _GRID.spacing).tolist()
        shape = LobedShape.random((x, y, z), size_mm, self.rng.uniform(0.2, 0.5), self.rng)
        box, depth_mm = box_near(_GRID, shape.centre, shape.reach_mm + 6), np.full(_GRID.shape, -99, np.float32)
        depth_mm[box] = shape.depth_mm(coordinates(_GRID, box))
        return shape, depth_mm

    def add_lesion(self, depth_mm: np.ndarray) -> np.ndarray:
        share = coverage(depth_mm, 2.0)
        for phase, signal in self.signal.items():
            level = np.median(signal[depth_mm > 0]) * _LESION.get(phase, 0.85) * self.rng.normal(1, 0.05)
            signal += share * (level - signal)
        return share

    def scan(
        self, date: datetime.date, agent: Agent, depth_mm: np.ndarray | None = None, pose: Pose | None = None
    ) -> CohortExam:
        grid = Grid.centred(_GRID.size, _GRID.spacing, pose.to_scanner(_CENTRE)) if pose else _GRID

        def moved(voxels: np.ndarray) -> np.ndarray:
            return pose.move(voxels, _GRID, grid) if pose else voxels

        gain = self.rng.uniform(0.92, 1.08)
        images = {
            phase: grid.image(with_rician_noise(gain * moved(each), self.rng)) for phase, each in self.signal.items()
        }
        liver = grid.image((moved(self.anatomy.liver_depth_mm) > 0).astype(np.uint8))
        lesion = None if depth_mm is None else grid.image((moved(depth_mm) > 0).astype(np.uint8))
        return CohortExam(date, agent, images, liver, lesion)


def _with_lesion(phases: tuple[Phase, ...], agent: Agent, is_positive: bool, rng: np.random.Generator) -> CohortExam:
    """A positive lesion is more mottled, in the arterial and portal phases alone."""
    body = _Body(phases, rng)
    share = body.add_lesion(depth_mm := body.place(rng.uniform(17, 40))[1])
    body.texture(share, rng.uniform(5, 8), rng.uniform(0.02, 0.04), phases)
    for phase in PLANTED_IN:
        body.texture(share, 3.5, abs(rng.normal(0.11 if is_positive else 0.04, 0.025)), (phase,))
    return body.scan(_DATES[1], agent, depth_mm)


def _diagnosis(index: int, rng: np.random.Generator) -> CohortPatient:
    is_hcc = index % 2 == 0
    phases = (Phase.T2, Phase.IN_PHASE, Phase.OPPOSED_PHASE, *tissues.PHASES[:3], Phase.HEPATOBILIARY)
    values: dict[str, object] = {
        "diagnosis": "HCC" if is_hcc else "other",
        "afp": round(float(np.exp(rng.normal(2.5 + 1.3 * is_hcc, 1.5))), 1),
    }
    return CohortPatient((_with_lesion(phases, Agent.GADOXETATE, is_hcc, rng),), values, is_hcc)


def _mvi(index: int, rng: np.random.Generator) -> CohortPatient:
    invades = index % 2 == 0
    exam = _with_lesion((*tissues.PHASES, Phase.T2, Phase.HEPATOBILIARY), Agent.GADOBENATE, invades, rng)
    return CohortPatient((exam,), {"mvi": "yes" if invades else "no"}, invades)


def _cirrhosis(index: int, rng: np.random.Generator) -> CohortPatient:
    cause, (grain_mm, strength) = list(CAUSES.items())[index % len(CAUSES)]
    body = _Body((Phase.HEPATOBILIARY,), rng)
    body.texture(
        body.in_liver, grain_mm * rng.lognormal(0, 0.15), strength * rng.lognormal(0, 0.15), (Phase.HEPATOBILIARY,)
    )
    return CohortPatient((body.scan(_DATES[1], Agent.GADOXETATE),), {"cause": cause})


def _early_hcc(index: int, rng: np.random.Generator) -> CohortPatient:
    """Two in three have a faint mottle, with no change of mean, where a lesion shows five months later."""
    body = _Body(tissues.PHASES, rng)
    if index % 3 == 2:
        return CohortPatient((body.scan(_DATES[0], Agent.EXTRACELLULAR),))
    shape, depth_mm = body.place(rng.uniform(15, 20))
    for phase in PLANTED_IN:
        body.texture(coverage(depth_mm, 3.0), 3.0, rng.uniform(0.05, 0.08), (phase,))
    before = body.scan(_DATES[0], Agent.EXTRACELLULAR)
    body.add_lesion(depth_mm)
    turn, shift = rng.normal(0, 1.5, 3).tolist(), rng.normal(0, 8, 3).tolist()
    after = body.scan(_DATES[1], Agent.EXTRACELLULAR, depth_mm, Pose(rng.uniform(-8, 8), tuple(turn), tuple(shift)))
    return CohortPatient((before, after), is_positive=True, hidden_at=shape.centre)


_MAKERS: dict[str, Callable[[int, np.random.Generator], CohortPatient]] = {
    "diagnosis": _diagnosis,
    "early-hcc": _early_hcc,
    "mvi": _mvi,
    "cirrhosis": _cirrhosis,
}


def make_cohort_patient(study: str, index: int, seed: int = 0) -> CohortPatient:
    return _MAKERS[study](index, np.random.default_rng([seed, index]))

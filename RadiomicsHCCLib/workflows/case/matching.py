"""Which observations of different readers and rounds are one lesion."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import scipy

from RadiomicsHCCLib.cases.annotations import Sighting
from RadiomicsHCCLib.cases.matches import MatchedLesion, Matches, Member, load_matches
from RadiomicsHCCLib.cases.open_case import OpenCase, opened_by
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.geometry import mask_points
from RadiomicsHCCLib.terms import Point
from RadiomicsHCCLib.workflows.case.editing import BREATHING_MOTION_MM

_SLICE_MM = 3.0  # two readers may measure on neighbouring slices


@dataclass(frozen=True)
class LesionPosition:
    image: str
    centre: Point
    size_mm: float

    def distance(self, other: "LesionPosition") -> float:
        """Return a distance that is at most 1 if either's centre lies within the other, allowing for breathing."""
        reach_mm = max(self.size_mm, other.size_mm) / 2 + (
            _SLICE_MM if self.image == other.image else BREATHING_MOTION_MM
        )
        return math.dist(self.centre, other.centre) / reach_mm


def position_of(opened: OpenCase, sighting: Sighting) -> LesionPosition | None:
    caliper, outline = sighting.caliper, sighting.outline
    if caliper:
        return LesionPosition(caliper.image, caliper.centre, caliper.length_mm)
    if outline:
        points = mask_points(opened.mask(outline))
        return LesionPosition(outline.image, tuple(points.mean(axis=0).tolist()), float(np.ptp(points, axis=0).max()))
    return None


def update_matches(stored: Matches, places: Mapping[Member, LesionPosition], finished: set[tuple[str, str]]) -> Matches:
    """Update the matches from the finished reads. Lesions keep their numbers, and a person's corrections stay."""
    lesions = {each.number: replace(each, members=_still_together(each, places, finished)) for each in stored.lesions}
    taken = {member for lesion in lesions.values() for member in lesion.members}
    for _, group in groupby((each for each in places if each not in taken), _read_of):
        members, known = list(group), list(lesions.values())
        costs = np.array([[_cost(member, lesion, places) for lesion in known] for member in members])
        found = {
            row: known[column]
            for row, column in zip(*scipy.optimize.linear_sum_assignment(costs), strict=True)
            if costs[row, column] <= 1
        }
        for row, member in enumerate(members):
            lesion = found.get(row, MatchedLesion(max(lesions, default=0) + 1, ()))
            lesions[lesion.number] = replace(lesion, members=(*lesion.members, member))
    return Matches(tuple(lesions.values()))


def counterpart(opened: OpenCase, number: int, other_reader: str) -> int | None:
    """The number that another reader of the same round has for this observation of the latest exam."""
    own, theirs = lesion_numbers(opened, other_reader)
    return next((observation for observation, lesion in theirs.items() if lesion == own.get(number)), None)


def lesion_numbers(opened: OpenCase, other_reader: str) -> list[dict[int, int]]:
    """For this reader and the other, the number of the lesion that each observation of the latest exam belongs to.

    It follows the stored matches and their corrections. A case outside a study is matched by the same rule.
    """
    own, other = (
        (name.lower(), opened.annotations.round.lower()) for name in (opened.annotations.reader, other_reader)
    )
    stored, exam = load_matches(opened.folder), opened.case.exam()
    # The stored names are spelt as the study spells them.
    reads = {(each.reader.lower(), each.round): _read_of(each) for lesion in stored.lesions for each in lesion.members}
    reads = {own: own, other: other} | reads
    opened_reads = {turn: opened_by(opened, *turn) for turn in reads.values()}
    places = {
        Member(*turn, each.number): place
        for turn, theirs in opened_reads.items()
        for each in theirs.annotations.observations
        if not each.on(exam.id).absent and (place := position_of(theirs, each.on(exam.id)))
    }
    lesions = update_matches(stored, places, set(reads.values())).lesions
    members = [(each, lesion.number) for lesion in lesions for each in lesion.members]
    return [{each.observation: at for each, at in members if _read_of(each) == reads[turn]} for turn in (own, other)]


def _read_of(member: Member) -> tuple[str, str]:
    return member.reader, member.round


def _still_together(
    lesion: MatchedLesion, places: Mapping[Member, LesionPosition], finished: set[tuple[str, str]]
) -> tuple[Member, ...]:
    kept: list[Member] = []
    for member in lesion.members:
        if member in places:
            distances = [places[member].distance(places[other]) for other in kept if other in places]
            if lesion.confirmed or min(distances, default=0) <= 1:
                kept.append(member)
        elif _read_of(member) not in finished:
            kept.append(member)
    return tuple(kept)


def _cost(member: Member, lesion: MatchedLesion, places: Mapping[Member, LesionPosition]) -> float:
    if any(_read_of(other) == _read_of(member) for other in lesion.members):
        return 2.0
    nearest = min((places[member].distance(places[other]) for other in lesion.members if other in places), default=2.0)
    return nearest if nearest <= 1 else 2.0


def readers_groups(matches: Matches, readers: Collection[str], round_name: str) -> list[list[tuple[str, int]]]:
    """Which of the readers' observations are one lesion in that round, whatever its number."""
    reads = {(reader, round_name) for reader in readers}
    groups = (
        sorted((each.reader, each.observation) for each in lesion.members if _read_of(each) in reads)
        for lesion in matches.lesions
    )
    return sorted(filter(None, groups))


def assign_members(stored: Matches, members: Mapping[int, Member]) -> Matches:
    """Give each lesion, by number, that observation, in place of any other of the same read."""
    lesions = []
    for lesion in stored.lesions:
        new = members.get(lesion.number)
        others = [each for each in lesion.members if each not in members.values()]
        kept = [*(each for each in others if _read_of(each) != _read_of(new)), new] if new else others
        lesions.append(lesion if new in lesion.members else replace(lesion, members=tuple(kept)))
    return Matches(tuple(lesions))


def move_member(stored: Matches, member: Member, number: int | None) -> Matches:
    """Move an observation to lesion `number`, or to a new lesion of its own if that is None."""
    lesions = {each.number: each for each in stored.lesions}
    if not any(member in each.members for each in stored.lesions):
        raise InputError(f"{member.reader} has no observation {member.observation} in a finished read of that round.")
    if number is not None and number not in lesions:
        raise InputError(f"This patient has no lesion {number}.")
    lesions = {
        at: replace(each, members=tuple(other for other in each.members if other != member))
        for at, each in lesions.items()
    }
    target = lesions[number] if number else MatchedLesion(max(lesions) + 1, ())
    if any(_read_of(other) == _read_of(member) for other in target.members):
        raise InputError(f"Lesion {number} already has an observation of that read. Move that one out first.")
    lesions[target.number] = MatchedLesion(target.number, (*target.members, member), confirmed=True)
    return Matches(tuple(lesions.values()))

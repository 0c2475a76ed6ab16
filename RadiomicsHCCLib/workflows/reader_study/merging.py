"""Merging the readers' later answers into the adjudicator's read, while keeping what the adjudicator changed."""

from dataclasses import fields, replace
from typing import Any

from RadiomicsHCCLib.cases.annotations import Observation, Sighting
from RadiomicsHCCLib.criteria.answers import ObservationAnswers, PatientAnswers

_BY_FIELD = (Observation, Sighting, ObservationAnswers, PatientAnswers)


def three_way_merge(given: Any, own: Any, offered: Any) -> tuple[Any, Any]:
    """The adjudicator's `own` began as `given`, and the readers now say `offered`. Return the new `own` and `given`.

    Where `own` was changed, `given` is kept, so that the change is still known once the readers agree with it.
    """
    if own == given:
        return offered, offered
    if not type(given) is type(own) is type(offered):
        return own, given
    if isinstance(own, frozenset):
        changed = own ^ given
        return offered - changed | own & changed, offered - changed | given & changed
    if isinstance(own, dict):
        pairs = {
            name: three_way_merge(given.get(name), own.get(name), offered.get(name)) for name in own | given | offered
        }
        first, second = ({name: pair[at] for name, pair in pairs.items() if pair[at] is not None} for at in (0, 1))
        return first, second
    if not isinstance(own, _BY_FIELD):
        return own, given
    pairs = {
        each.name: three_way_merge(*(getattr(one, each.name) for one in (given, own, offered))) for each in fields(own)
    }
    if isinstance(own, Sighting) and (own.size_mm, own.caliper) != (given.size_mm, given.caliper):
        # One person's size must not stand beside another's caliper.
        pairs |= {name: (getattr(own, name), getattr(given, name)) for name in ("size_mm", "caliper")}
    first, second = ({name: pair[at] for name, pair in pairs.items()} for at in (0, 1))
    return replace(own, **first), replace(own, **second)

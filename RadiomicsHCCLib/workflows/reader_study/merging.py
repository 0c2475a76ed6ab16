"""The readers' later answers into the adjudicator's read, around what the adjudicator has changed."""

from dataclasses import fields, replace
from typing import Any

from RadiomicsHCCLib.cases.annotations import Observation, Sighting
from RadiomicsHCCLib.criteria.answers import ObservationAnswers, PatientAnswers

_BY_FIELD = (Observation, Sighting, ObservationAnswers, PatientAnswers)


def three_way_merge(given: Any, own: Any, offered: Any) -> tuple[Any, Any]:
    """`own` began as `given`, and the readers now say `offered`. Returns the next `own` and `given`.

    Under a changed value `given` stays, so that the change is still known once the readers have said the same.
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

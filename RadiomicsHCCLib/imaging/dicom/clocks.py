"""When a slice was acquired, on the same clock as the injection and the exam's other slices."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydicom import Dataset

from RadiomicsHCCLib.imaging.dicom import values
from RadiomicsHCCLib.imaging.dicom.frames import Frame

_DAY_S = 24 * 3600
_ZONE_STEP_S = 15 * 60
_SURELY_ONE_ZONE_S = 25 * 60


@dataclass(frozen=True)
class Clock:
    """A frame's times, in the zone that is `utc_offset` ahead of UTC. That is None where the file does not say."""

    acquired: datetime.datetime | None
    injected: datetime.time | None
    utc_offset: datetime.timedelta | None


def read_clock(tags: Dataset, exam_date: datetime.date | None) -> Clock:
    """Read a frame's times. A date-time can have its own UTC offset; all others have the file's (PS3.3 C.12.1.1.8)."""
    injected, offset = _injected(tags), _file_offset(tags)
    moment = values.moment(tags, "FrameAcquisitionDateTime") or values.moment(tags, "AcquisitionDateTime")
    if moment is None:
        return Clock(_from_time_of_day(tags, exam_date), injected, offset)
    written, own_offset = moment.replace(tzinfo=None), moment.utcoffset()
    if own_offset is None:
        return Clock(written, injected, offset)
    # The same moment as a time of day gives the file's zone away. A frame's moment can be much later than the file's.
    if offset is None and "FrameAcquisitionDateTime" not in tags and (local := values.time(tags, "AcquisitionTime")):
        zone_steps = round(seconds_after(local, written) / _ZONE_STEP_S)
        offset = own_offset - datetime.timedelta(seconds=zone_steps * _ZONE_STEP_S)
    if offset is not None:
        return Clock(written + (offset - own_offset), injected, offset)
    # The injection's zone is unknown, so a long wait cannot be told from a difference between zones.
    same_zone = injected and abs(seconds_after(injected, written)) < _SURELY_ONE_ZONE_S
    return Clock(written, injected if same_zone else None, own_offset)


def in_one_zone(exam: Sequence[Frame]) -> list[Frame]:
    """The frames with their times in the zone of the first series that states one."""
    zoned = [frame for frame in exam if frame.utc_offset is not None]
    zone = min(zoned, key=lambda frame: (frame.series.number or 0, frame.rank)).utc_offset if zoned else None
    return [
        frame
        if zone is None or frame.utc_offset is None or frame.utc_offset == zone
        else _shifted(frame, zone - frame.utc_offset)
        for frame in exam
    ]


def seconds_after(start: datetime.time, moment: datetime.datetime) -> float:
    """The time from `start` to `moment`, within half a day either way, since an exam can run past midnight."""
    seconds = (moment - datetime.datetime.combine(moment.date(), start)).total_seconds()
    return (seconds + _DAY_S / 2) % _DAY_S - _DAY_S / 2


def _shifted(frame: Frame, by: datetime.timedelta) -> Frame:
    injected = frame.technique.injected
    if injected:
        injected = (datetime.datetime.combine(datetime.date(2000, 1, 2), injected) + by).time()
    acquired = frame.acquired and frame.acquired + by
    return replace(frame, acquired=acquired, technique=replace(frame.technique, injected=injected))


def _file_offset(tags: Dataset) -> datetime.timedelta | None:
    match = re.fullmatch(r"([+-])(\d\d):?(\d\d)", values.text(tags, "TimezoneOffsetFromUTC"))
    return int(f"{match[1]}1") * datetime.timedelta(hours=int(match[2]), minutes=int(match[3])) if match else None


def _injected(tags: Dataset) -> datetime.time | None:
    agents = values.items(tags, "ContrastBolusAgentSequence")
    profiles = [item for agent in agents for item in agent.get("ContrastAdministrationProfileSequence") or ()]
    return next(filter(None, (values.time(item, "ContrastBolusStartTime") for item in (tags, *profiles))), None)


def _from_time_of_day(tags: Dataset, exam_date: datetime.date | None) -> datetime.datetime | None:
    time = values.time(tags, "AcquisitionTime")
    if time is None:
        return None
    if date := values.date(tags, "AcquisitionDate"):
        return datetime.datetime.combine(date, time)
    started = values.time(tags, "StudyTime")
    past_midnight = started is not None and started.hour - time.hour > 12
    # Without a date any day will do, as long as a change of zone can lead to the day before.
    day = exam_date or datetime.date(1, 2, 1)
    return datetime.datetime.combine(day, time) + datetime.timedelta(days=past_midnight)

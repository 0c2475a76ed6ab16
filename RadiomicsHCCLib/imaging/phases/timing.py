"""The phase that belongs to a time after the start of the injection.

LI-RADS v2018 (Core, p. 19) defines the early phases by appearance, and puts the delayed and transitional phases at
2 to 5 minutes and gadoxetate's hepatobiliary phase at about 20. The windows here are conventions with doubt between.
"""

from RadiomicsHCCLib.terms import Agent, Modality, Phase


def usual_arterial_seconds(modality: Modality | None) -> float:
    """When the arterial phase usually begins, for exams that record no injection time. CT's bolus is longer."""
    return 32 if modality is Modality.CT else 25


def phase_at(seconds: float, modality: Modality | None, agent: Agent | None) -> tuple[Phase, bool]:
    """The likeliest phase, and whether the time leaves no real doubt."""
    minutes = seconds / 60
    if seconds < 5:
        return (Phase.PRECONTRAST, seconds < -5) if seconds < 0 else (Phase.ARTERIAL, False)
    if seconds < 48:
        return Phase.ARTERIAL, 12 <= seconds <= (45 if modality is Modality.CT else 42)
    if seconds < 110:
        return Phase.PORTAL, 52 <= seconds <= 100
    if agent is Agent.GADOXETATE:
        return (Phase.TRANSITIONAL, 2 <= minutes <= 6) if minutes < 10 else (Phase.HEPATOBILIARY, minutes >= 14)
    if agent is Agent.GADOBENATE and minutes > 30:
        return Phase.HEPATOBILIARY, minutes >= 55
    if modality is Modality.CT:
        return Phase.DELAYED, 2 <= minutes <= 20
    if agent is None and minutes >= 14:
        return Phase.HEPATOBILIARY, False
    return Phase.DELAYED, 2 <= minutes <= (8 if agent is None else 12)


def spoken(seconds: float) -> str:
    seconds = abs(seconds)
    return f"{seconds:.0f} s" if seconds < 120 else f"{round(seconds / 60, 1):g} min"

"""Reads the contrast agent from headers and names, for the reader to confirm."""

import re
from collections.abc import Sequence

from RadiomicsHCCLib.imaging.phases.names import plain, words
from RadiomicsHCCLib.terms import Agent, Modality

_GADOLINIUM_AGENTS = {
    Agent.GADOXETATE: re.compile(r"eovist|primovist|gadoxet|\beob\b|普美显"),
    Agent.GADOBENATE: re.compile(r"multi ?hance|gadoben|bopta"),
    Agent.EXTRACELLULAR: re.compile(
        r"agnevist|magnescope|gad[ao]vist|dotarem|dotagraf|clariscan|artirem|omniscan|pro ?hance|optimark|elucirem"
        r"|vueway|gadopent|gadobutrol|gadoter|gadodiamid|gadoverset|gadopiclenol|(?<!eob )gd (dtpa|dota)(?! eob)"
    ),
}
_NO_AGENT = words(r"no|none|n|n a|na|nil|kein\w*|without|native?|0")
_ORAL_ONLY = words(r"oral|water|barium|gastrografin|readi ?cat|volumen")


def names_contrast(agent_text: str) -> bool:
    """Whether a header's agent field records an injection."""
    text = plain(agent_text)
    return bool(_ORAL_ONLY.sub("", text).strip()) and not _NO_AGENT.match(text)


def propose_agent(
    modality: Modality | None, agent_texts: Sequence[str], names: Sequence[str]
) -> tuple[Agent | None, str]:
    """The agent and the reason. A bare "gadolinium" is not enough: the agents differ in where washout counts."""
    recorded = [text for text in agent_texts if names_contrast(text)]
    if modality is Modality.CT:
        if recorded:
            return Agent.IODINATED, f'The exam is a CT, and its header records "{recorded[0]}".'
        return None, "The headers record no contrast agent."
    for texts, place in ((recorded, "The header records"), (names, "A description says")):
        found = {
            agent: text for text in texts for agent, brands in _GADOLINIUM_AGENTS.items() if brands.search(plain(text))
        }
        if len(found) > 1:
            return None, f"The exam names different agents: {' and '.join(agent.label for agent in found)}."
        for agent, text in found.items():
            return agent, f'{place} "{text}".'
    if recorded:
        return None, f'The header records "{recorded[0]}", which does not say what kind of agent it was.'
    return None, "No contrast agent is recorded."

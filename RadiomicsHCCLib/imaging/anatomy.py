"""Reads the body region from DICOM's body part and from descriptions, to tell what is not an image of the liver."""

from functools import lru_cache

from RadiomicsHCCLib.imaging.found import Concern
from RadiomicsHCCLib.imaging.phases.names import plain, words

# DICOM's defined terms for Body Part Examined run their words together, as in NECKCHESTABDPELV.
_ABDOMEN = words(
    r"(neck)?(chest)?abd\w*|\w*abdom\w*|addom\w*|(ober)?bauch\w*|liver|leber\w*|foie|higado|figado|fegato|h?epat\w*"
    r"|hcc|n?cap|tap|pan[ck]rea\w*|biliary|bileduct|gall\w*|mrcp|spleen|kidneys?|renal|adrenals?|torso|trunk"
    r"|печен\w*|брюш\w*",
    "腹|肝|복부",
)
_HEAD = words(
    r"head(neck)?|neck(chest\w*)?|brain\w*|skull\w*|crani(um|al|o|en\w*)|crane|craneo|cerebr\w*|cerebell\w*|encefal\w*"
    r"|encephal\w*|face|facial|maxill\w*|mandib\w*|jaw|dental|orbits?|orbitae?|eyes?|sinus(es)?|paranasal|nose"
    r"|iacs?|tmj|pituitary|sella|temporal bones?|carotids?|circle ?of ?willis|\w*pharyn\w*|laryn\w*|thyroid|parotid"
    r"|tongue|c ?spine|ctspine|cervical|hws|kopf|scha?e?del\w*|(ge)?hirn\w*|gesicht\w*|hals|nnh|tete|cou|cabeza"
    r"|cuello|testa|collo|(whole|total|entire) ?body|ganzko?e?rper|vertex|голов[аыун]\w*|мозг\w*|ше[ия]|череп\w*",
    "头|頭|颅|脑|脳|颈|頸|頚|顔|두부|뇌|경부",
)
_FAR_FROM_LIVER = words(
    r"knees?|knie|genou|ankles?|foot|hips?|femur|femoral|thighs?|legs?|calf|shoulders?|schulter|elbows?|wrists?|hands?"
    r"|humerus|forearm|extremit\w+|(l|t|s|ls|tl)? ?spine|lws|bws|breasts?|mamma|prostat\w*|uterus|cervix|rectum|scrotum"
)
_NEXT_TO_LIVER = words(r"chest|thora[xc]\w*|tora[xc]\w*|lungs?|heart|cardiac|coronary|pelvi[sc]|becken|bladder", "胸")
_NOT_A_REGION = words(
    r"(head|feet|foot) (first|to (foot|feet|toe|head)|feet|foot|head)|face (up|down)"
    r"|(head|neck|spine)( neck)? (coil|array)|(?<=bladder )neck|(?<=femoral )(head|neck)"
    r"|((?<=pancreas )|(?<=pancreatic )|(?<=panc ))(head( and)? neck|head|neck)"
    r"|(head|neck|tete|cabeza|testa)(?= (of |the |du |de |del )*panc)"
    r"|crani(o|al) (to )?caud\w*|caud(o|al) (to )?cranial"
    r"|(hand|by hand) inj\w*|(rectal|per rectum) contrast|renal (sinus|pelvis)|головк\w*",
    "(?<=[胰膵])[头頭颈頸]",
)


@lru_cache(maxsize=1024)
def region_concerns(own: tuple[str, ...], shared: tuple[str, ...] = ()) -> frozenset[Concern]:
    """Whether an image is said to show the head, or to lie outside the liver's region. Silence raises no concern.

    `own` are the texts about this series alone: its body part and its name. `shared` are those that can cover other
    series too, the narrowest first: the protocol's name, then the study's description.
    """
    levels = [";".join(map(_region_words, own)), *map(_region_words, shared)]
    for text in levels:
        if _HEAD.search(text):
            return frozenset({Concern.HEAD})
        if any(_FAR_FROM_LIVER.search(part) and not _ABDOMEN.search(part) for part in text.split(";")):
            return frozenset({Concern.OTHER_REGION})
        if _ABDOMEN.search(text):
            return frozenset()
    # Scanners label every series of a chest-abdomen-pelvis scan as CHEST, so that counts only if nothing says more.
    return frozenset({Concern.OTHER_REGION} if any(map(_NEXT_TO_LIVER.search, levels)) else ())


def _region_words(text: str) -> str:
    return _NOT_A_REGION.sub(" ", plain(text))

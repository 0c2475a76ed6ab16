"""Which headers mean the same column."""

import re
from functools import lru_cache

AGE, SEX, SIZE_MM, SIZE_CM, SIZE = "age_years", "sex", "size_mm", "size_cm", "size"

_UNIT_WORDS = r"[nmuµμp]?g|[mdu]?l|[kmi]?u|miu|[muµμn]?mol|[mc]m|s|sec|years?|yrs?|y|x?10|10e?9|9|m|f|in|per"
_UNIT = re.compile(rf"(_({_UNIT_WORDS}|level|value))+$")
_YEARS = r"(_(in_)?(years?|yrs?|y|jahre|ans|岁))?"
_AGE = re.compile(
    rf"((patient|pat|pt|subject)s?_?)?(age|alter|âge|edad|年龄)(_?at_?(exam|scan|imaging|ct|mri?|diagnosis|surgery))?{_YEARS}"
)
_SEX = re.compile(r"((patient|pat|pt|subject)s?_?)?(sex|gender|geschlecht|sexe|sexo|性别)(_m_f|_f_m)?")
_LARGEST = r"((max|maximum|maximal|largest|longest)_?)?"
_SIZE = re.compile(
    rf"({_LARGEST}((tumou?r|lesion|nodule|observation|mass)_?)?{_LARGEST}(size|diameter|diam)|mtd|grösse|肿瘤(大小|最?大?直?径))"
    r"(_max)?(_?(in_)?(?P<unit>mm|cm))?"
)


@lru_cache(maxsize=2**15)  # a wide table asks for each of its names in every row
def key(text: str) -> str:
    """The spelling under which "Size (mm)", "size mm" and "size_mm" are the same."""
    return re.sub(r"[\W_]+", "_", text.casefold()).strip("_")


@lru_cache(maxsize=2**15)
def usual_name(column: str) -> str:
    """Our name for a column of age, sex or size, such as `age_years` for "PatientAge"; for any other, its `key`.

    A size whose header states no unit is `size`.
    """
    name = key(re.sub(r"[(\[][^)\]]*=.*", "", column))  # a legend, as in "Sex (1=male)"
    if size := _SIZE.fullmatch(name):
        return {"mm": SIZE_MM, "cm": SIZE_CM, None: SIZE}[size["unit"]]
    return AGE if _AGE.fullmatch(name) else SEX if _SEX.fullmatch(name) else name


def quantity(column: str) -> str:
    """What a column measures, without its unit: `afp` for "Serum AFP (ng/mL)", but not for "AFP (after surgery)"."""
    return _UNIT.sub("", usual_name(column)).removeprefix("serum_")


def is_unit(text: str) -> bool:
    """Whether a text is a unit, such as "mm", "(ng/mL)" or "%"."""
    return text.strip("()[] ") in ("%", "-") or bool(
        re.fullmatch(rf"(_({_UNIT_WORDS}|kg|hu|days|months|units?))+", "_" + key(text)) and re.search(r"[^\W\d]", text)
    )

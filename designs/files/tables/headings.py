"""The vocabulary of headings, and the pattern of a well."""

import re
from functools import lru_cache

LAYOUTS = ("table", "samples", "pools", "pairs")
WELL = re.compile(r"([A-P])[ :-]?0*([1-9]|1\d|2[0-4])", re.IGNORECASE)

# A space stands for any separator, or none.
_NAMING = {
    "pool": "pool",
    "sample": "sample|specimen|item|patient|subject|participant|donor|animal|accession",
    "well": "well|position",
    "tube": "tube",
    "plate": "plate|rack",
    "replicate": "rep|replicate",
    "counter": r"index|no|nr|#|row|col|column|unnamed: \d+",
    "name": "id|label|name|barcode",
}
# These mark a well, as a heading or as a cell. "Omit" counts anywhere in a phrase that is no
# denial, but the other words only at its start, since "std error" and "first pass" mark nothing.
_OMIT = r"(?!not?\b)(\D*[\W_])?(omit(ted)?|excluded?)([\W_].*)?"
_OPENING = r"(is |well |qc |pcr |run )?({})([\W_]+[^\W\d].*)?"
_FAULT = "ignored?|skip(ped)?|masked|rejected|disabled|outlier|fail(ed)?|invalid|inconclusive|error"
_OTHERS = {
    "ct": r"c([tqpт]|\([tq]\))( value)?( \(.*\))?",
    "reading": "reading|result|signal",
    "value": "value|weight|entry",
    "total": "(grand |row |column )?(total|sum)",
    "status": "(amp |amplification |well |qc )?status|qc|comment|remark|note",
    "flag": "(amp |well |qc )?flag|flagged",
    "omitted": f"{_OMIT}|{_OPENING.format(_FAULT)}|no result|(do )?not (included?|used?|valid)",
    "included": _OPENING.format("included?|keep|valid|pass(ed)?") + "|used?",
    "not amplified": "(no amp|no amplification|not amplified)( flag)?",
    "amplified": "amp|amplified|amplification",
}
NAMING = frozenset(_NAMING)
"""The kinds of column that name a line, and so hold no values."""
READING = frozenset({"ct", "reading", "value"})

_PREFIX = "((source|src|destination|dest|pool) )?"
_SUFFIX = r"(s|\(s\))?( (id|no|nr|number|name|index|position|barcode|#)s?)?[.:]?"
_PATTERNS = {
    kind: re.compile(pattern.replace(" ", "[ _.-]?"), re.IGNORECASE)
    for kind, pattern in (
        {kind: f"{_PREFIX}({words}){_SUFFIX}" for kind, words in _NAMING.items()}
        | {kind: f"({words})s?[:?]?" for kind, words in _OTHERS.items()}
    ).items()
}
_ANY = re.compile("|".join(pattern.pattern for pattern in _PATTERNS.values()), re.IGNORECASE)


@lru_cache(maxsize=1024)
def heading_kind(heading: str) -> str | None:
    """What a column with this heading holds: "Sample ID" gives "sample", and "age" gives None."""
    if not _ANY.fullmatch(heading):
        return None
    return next(kind for kind, pattern in _PATTERNS.items() if pattern.fullmatch(heading))


def stem(heading: str) -> str:
    """The part that "pool 1", "pool2" and "Pool C" have in common."""
    return re.sub(r"[ _.#]*\d+$|(?:^|[ _])[a-z]$", "", heading.lower())


def well_name(cell: str) -> str:
    """One spelling for a well: "a01" and "A:1" become "A1". Any other cell stays as it is."""
    well = WELL.fullmatch(cell)
    return well[1].upper() + well[2] if well else cell

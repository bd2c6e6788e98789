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
_OMITTED = (
    "omit(ted)?|excluded?|ignored?|skip(ped)?|masked|rejected|disabled|outlier|flagged"
    "|fail(ed)?|invalid|inconclusive|error"
)
# A word within a phrase counts too, as in "Omit well", unless the phrase starts with a denial.
_WITHIN = r"(?!not?\b)(\D*[\W_])?({})([\W_].*)?"
_OTHERS = {
    "ct": r"c([tqpт]|\([tq]\))( value)?( \(.*\))?",
    "reading": "reading|result|signal",
    "value": "value|weight|entry",
    "total": "(grand |row |column )?(total|sum)",
    "status": "(amp |amplification |well |qc )?status|qc|comment|remark|note",
    "flag": "(amp |well |qc )?flag",
    "omitted": _WITHIN.format(_OMITTED) + "|no result|(do )?not (included?|used?|valid)",
    "included": _WITHIN.format("included?|keep|valid|pass(ed)?") + "|used?",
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

"""The words by which a user, or a file's header, says what a table holds."""

import re

LAYOUTS = ("table", "samples", "pools", "pairs")

_KINDS = {
    "pool": "pool",
    "sample": "sample|specimen|item",
    "well": "well|tube|position",
    "plate": "plate|rack",
    "replicate": "rep(?:licate)?",
    "index": r"index|id|label|name|barcode|no|nr|#|row|col(?:umn)?|unnamed: \d+",
}
_SUFFIX = r"(?:s|\(s\))?(?:[ _.-]?(?:id|no|nr|number|name|index|position|barcode|#)s?)?[.:]?"
_PREFIX = r"(?:(?:source|src|destination|dest|pool)[ _.-]?)??"
_HEADING = re.compile(
    _PREFIX + "(?:" + "|".join(f"(?P<{kind}>{words})" for kind, words in _KINDS.items()) + ")"
    f"{_SUFFIX}",
    re.IGNORECASE,
)


def heading_kind(heading: str) -> str | None:
    """What a column with this heading names: "Sample ID" gives "sample", and "Ct" gives None."""
    match = _HEADING.fullmatch(heading)
    return match.lastgroup if match else None

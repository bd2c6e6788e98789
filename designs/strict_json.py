"""JSON that any parser reads: fractions are strings such as "1/12", and infinity is "inf"."""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from fractions import Fraction
from math import isinf, isnan
from os import PathLike
from typing import Any


def plain(value: Any) -> Any:
    """Return `value` in JSON's own types. NaN is a missing value."""
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, Fraction | PathLike) or (isinstance(value, float) and isinf(value)):
        return str(value)
    return None if isinstance(value, float) and isnan(value) else value


def dumps(value: Any, indent: int | None = 2) -> str:
    return json.dumps(plain(value), indent=indent, allow_nan=False)

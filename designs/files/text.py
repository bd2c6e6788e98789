"""Bytes to text."""

import gzip
from io import BytesIO, TextIOWrapper
from math import inf
from pathlib import Path
from typing import TextIO

from charset_normalizer import from_bytes

from designs.files.contents import parsed_as
from expanders._support.memory import require_memory

# In order of preference: a table of numbers has too few letters to rank encodings by language.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_CHUNK = 2**24
_COPIES = 4


def open_text(path: Path) -> tuple[TextIO, int]:
    """The text of a file, which may be gzipped, and its size in bytes."""
    data = _unpacked(path) if path.suffix.lower() == ".gz" else _read(path)
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=inf, preemptive_behaviour=False)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None:
        raise ValueError("is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
    return TextIOWrapper(BytesIO(data), encoding, newline=""), len(data)


def _read(path: Path) -> bytes:
    require_memory(_COPIES * path.stat().st_size, "reading it")
    return path.read_bytes()


def _unpacked(path: Path) -> bytes:
    data = BytesIO()
    with gzip.open(path) as file:
        while True:
            with parsed_as("a gzip file"):
                if not data.write(file.read(_CHUNK)):
                    return data.getvalue()
            require_memory(_COPIES * data.tell(), "unpacking it")

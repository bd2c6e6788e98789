"""Bytes to text."""

import codecs
import gzip
from io import BytesIO, TextIOWrapper
from math import inf
from pathlib import Path
from typing import TextIO

from charset_normalizer import from_bytes

from designs.files.contents import InputFile, parsed_as
from designs.offers import offer
from expanders._support.memory import require_memory

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_CHUNK = 2**24
_COPIES = 4


def open_text(source: InputFile) -> tuple[TextIO, int]:
    """The text of a file, which may be gzipped, and its size in bytes."""
    path = source.path
    data = _unpacked(path) if path.suffix.lower() == ".gz" else _read(path)
    encoding = source.encoding
    if not encoding:
        # A table has too few words to judge by language, so the library sees a sample of one
        # byte. It then takes the first encoding in which the whole file is valid.
        match = from_bytes(
            data,
            steps=1,
            chunk_size=1,
            threshold=inf,
            cp_isolation=_ENCODINGS,
            preemptive_behaviour=False,
        ).best()
        if match is None:
            raise ValueError(
                f"is not text in UTF-8, UTF-16 or Windows-1252; give {offer(encoding=...)}"
            )
        encoding = match.encoding
    try:
        encoding = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        return TextIOWrapper(BytesIO(data), encoding, newline=""), len(data)
    except LookupError as error:
        raise ValueError(f"there is no encoding called {encoding!r}") from error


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

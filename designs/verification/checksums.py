"""Short checksums of each row and column, which show where a matrix without a recipe has changed.

They only serve a message: it is the hash that ties a certificate to its matrix.
"""

from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping
from itertools import pairwise
from zlib import crc32

import numpy as np
from scipy import sparse

from designs.design import Design
from designs.design.differences import named_lines
from expanders.graph import Ints

_MAX_LINES = 2**20
_MAX_ENTRIES = 2**25
_LINES_SHOWN = 8


def checksums(design: Design) -> dict[str, str] | None:
    """None if the design has a recipe, which says more, or if it is too large."""
    if design.recipe or max(design.shape) > _MAX_LINES or design.nnz > _MAX_ENTRIES:
        return None
    return {side: b64encode(sums.tobytes()).decode() for side, sums in _sums(design).items()}


def changed_lines(design: Design, stated: Mapping[str, str]) -> Iterator[str]:
    """The columns and the rows whose checksums differ, for a design of the stated shape."""
    labels = {"columns": design.column_labels, "rows": design.row_labels}
    for side, sums in _sums(design).items():
        places = np.flatnonzero(sums != np.frombuffer(b64decode(stated[side]), "<u2")).tolist()
        if len(places) == len(sums) > 1:
            yield f"all {side}"
        elif places:
            names = labels[side]
            yield named_lines(side, [names[k] for k in places] if names else places, _LINES_SHOWN)


def _sums(design: Design) -> dict[str, Ints]:
    matrix = design.tocsc()
    return {"columns": _of_lines(matrix), "rows": _of_lines(matrix.tocsr())}


def _of_lines(matrix: sparse.csc_array | sparse.csr_array) -> Ints:
    entries = np.empty(matrix.nnz, [("index", "<i8"), ("value", "<f8")])
    entries["index"], entries["value"] = matrix.indices, matrix.data
    spans = pairwise(matrix.indptr.tolist())
    return np.array([crc32(entries[a:b].data) & 0xFFFF for a, b in spans], "<u2")

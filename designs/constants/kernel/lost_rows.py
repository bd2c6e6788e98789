"""Rows whose loss is likely to do the most harm. They are proposals, and prove nothing."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from designs.constants.study.cosines import unit_columns
from designs.design import Design


def harmful_rows(design: Design, columns: Sequence[int], count: int) -> tuple[int, ...]:
    """Up to `count` rows whose loss comes closest to emptying one column, or aligning two."""
    entries = sparse.coo_array(unit_columns(design.columns(columns))[0])
    rows, places = np.unique(entries.coords[0], return_inverse=True)
    first, second = pair = np.zeros((2, rows.size))
    pair[entries.coords[1], places] = entries.data
    gaps = abs(first - second if first @ second >= 0 else first + second)
    # Ties keep the order of the rows, so that both columns lose their row in the same seed. To lose
    # one row of a seed does no harm: all seeds have the same sum, which gives its reading back.
    order = np.argsort(-gaps.round(9), kind="stable")
    return tuple(sorted(rows[order[:count]].tolist()))

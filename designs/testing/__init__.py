"""Assertions and Hypothesis strategies for your own tests.

An assertion passes only on a proof, except that `assert_success_rate` measures. A failure begins
with "refuted", and gives the witness, or with "undecided", and says what might decide it. The
strategies need Hypothesis, which the `testing` extra installs.
"""

from designs.testing.assertions import (
    assert_expander,
    assert_oracle_inequality,
    assert_recovery,
    assert_rip1,
    assert_success_rate,
    assert_udp,
)
from designs.testing.matrices import design_matrices, graphs
from designs.testing.signals import cone_vectors, hard_signals, sparse_signals

__all__ = [
    "assert_expander",
    "assert_oracle_inequality",
    "assert_recovery",
    "assert_rip1",
    "assert_success_rate",
    "assert_udp",
    "cone_vectors",
    "design_matrices",
    "graphs",
    "hard_signals",
    "sparse_signals",
]

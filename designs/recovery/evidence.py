"""A model, with what the checks and the answer need to know of it."""

from functools import cached_property
from math import log

import numpy as np

from designs.guarantees.error_bars import proves_uniqueness
from designs.recovery import detection_limit
from designs.recovery.lookalikes import is_told_from_any_column
from designs.recovery.scans import is_small
from designs.recovery.search import Search
from designs.recovery.stepwise import LOOKAHEAD, Stepwise
from expanders.graph import Ints

# Up to this many times the threshold, an entry can be left unlisted and the limit stays useful.
_FAINT = 1.75
# With this many readings to spare, an estimated noise level doubles the threshold for listing.
_READINGS_TO_TRUST = 40
_LOW_DEGREE = 8
_MOST_BANS = 100


class Evidence:
    """A model, and what the checks need to know of it."""

    def __init__(self, search: Search) -> None:
        self.search, self.refit = search, search.refit
        self.model, self.settings = self.refit.model, self.refit.settings
        self.design, self.data = self.refit.design, self.refit.data
        self.count = self.model.support.size
        # A rival that is less likely than this, in −2 times the log of the odds, does not matter.
        self.margin = -2 * log(self.settings.eta)

    def among(self, columns: Ints) -> Stepwise:
        terms = self.refit.terms(np.union1d(columns, self.model.support), self.model.residual)
        return Stepwise(self.design, self.data, self.settings, terms, self.model.noise)

    @cached_property
    def suspects(self) -> Stepwise:
        return self.among(self.search.suspects)

    @cached_property
    def limit(self) -> tuple[float, int | None]:
        """What the model can have missed, and a column in which nothing would show, if any."""
        if self.search.scanned:
            return detection_limit.scanned_limit(self.refit, self.suspects)
        return detection_limit.unscanned_limit(self.refit), None

    @cached_property
    def replaceable(self) -> Ints:
        """Marks the entries without which the readings are explained nearly as well."""
        support, unsure = self.model.support, np.ones(self.count, bool)
        if self.is_unique or not self.search.scanned:
            unsure = ~is_told_from_any_column(self.refit, self.margin)
        if self.is_unique and not (self.search.scanned and unsure.any()):
            return unsure
        # A few columns can stand in for each other only if they have few rows.
        has_few_rows = self.design.nnz < _LOW_DEGREE * self.design.shape[1] or is_small(self.design)
        lookahead = LOOKAHEAD if has_few_rows and not self.is_unique else 2
        weakest = support[np.argsort(self.model.strengths)[:_MOST_BANS]]
        columns = list(self.suspects.replaceable(self.model, weakest, lookahead, self.margin))
        return np.isin(support, columns) | (unsure & (not self.search.scanned))

    @cached_property
    def too_faint(self) -> Ints:
        """Marks the entries that are not sure, and so near the limit that it can cover them."""
        model, threshold = self.model, self.settings.quantile(self.design.shape[1])
        if not self._has_normal_residuals:
            caution = _FAINT
        elif self.settings.sigma is None:
            # Entries that were not found pass for noise, and few of them do not add up normally.
            caution = 1 + _READINGS_TO_TRUST / max(1, model.freedom)
        else:
            caution = model.scatter / model.sigma
        faint = model.strengths < _FAINT * threshold
        return faint & (self.replaceable | (model.strengths < caution * threshold))

    @property
    def _has_normal_residuals(self) -> bool:
        """By Jarque and Bera's test. Skewed noise or heavy tails make faint false entries."""
        if self.refit.is_exact:
            return True
        errors = (self.model.residual * np.sqrt(self.model.weights))[self.model.used]
        errors = (errors - errors.mean()) / (errors.std() or 1)
        skewness, excess = (errors**3).mean(), (errors**4).mean() - 3
        return bool(errors.size * (skewness**2 / 6 + excess**2 / 24) < self.margin)

    @cached_property
    def is_unique(self) -> bool:
        """Whether the overlap proves that no other signal as sparse as s has these readings."""
        graph, model = self.design.graph, self.model
        size = self.count + max(self.count, self.settings.s or 0)
        return bool(graph and proves_uniqueness(graph, size, model.has_background, model.used))

    def name_row(self, row: int) -> str:
        return _named("reading", row, self.design.row_labels)

    def name_column(self, column: int) -> str:
        return _named("column", column, self.design.column_labels)


def _named(kind: str, index: int, labels: tuple[str, ...] | None) -> str:
    return f"{kind} {labels[index]!r}" if labels else f"{kind} {index + 1} (counted from 1)"

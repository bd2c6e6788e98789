"""The choice among a pool of columns, backgrounds and wrong readings, at fixed row weights."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import sqrt

import numpy as np
from scipy import sparse

from designs.design import Design
from designs.recovery import stepwise_kernels as kernels
from designs.recovery.model import BACKGROUND_PENALTY, GROWTH_PENALTY, Model, Noise, Settings
from designs.recovery.readings import Readings
from expanders._support.memory import require_memory
from expanders.graph import Floats, Ints

# One search may add this many columns to those that it starts from.
_ROOM = 96
# Each outlier is a term of the refit, whose cost grows with the square of their number.
_MAX_OUTLIERS = 400
LOOKAHEAD = 6
"""How many columns a search adds on trial when none is worth its place alone."""


def most_outliers(readings: int) -> int:
    """How many wrong readings still count as a few."""
    return min(2 + readings // 40, readings // 4, _MAX_OUTLIERS)


@dataclass(frozen=True)
class Terms:
    """What a model may be made of."""

    columns: Ints
    """Ascending columns of the design."""
    matrix: sparse.csc_array
    backgrounds: Floats
    """A row for each shape that a background may have."""
    rows: Ints
    """The ascending rows that may be set aside."""


class Stepwise:
    """Terms are numbered in one sequence: the columns, then the backgrounds, then the rows."""

    def __init__(
        self,
        design: Design,
        readings: Readings,
        settings: Settings,
        terms: Terms,
        noise: Noise,
    ) -> None:
        self._readings, self._terms, self._noise = readings, terms, noise
        self._known = settings.sigma is not None
        level = readings.least_noise if settings.sigma is None else settings.sigma
        self._unit = max(level, readings.floor)
        self._first_background = terms.columns.size
        self._first_outlier = terms.columns.size + len(terms.backgrounds)
        counts = [terms.columns.size, len(terms.backgrounds), terms.rows.size]
        entry, outlier = settings.quantile(design.shape[1]), settings.quantile(readings.count)
        penalties = np.repeat([entry**2, BACKGROUND_PENALTY, outlier**2], counts)
        if settings.background:
            # With a penalty below 0, the constant stays whatever it gains.
            penalties[self._first_background] = -0.01
        self._root_weights = readings.usable / np.sqrt(noise.shape) / self._unit
        starts, rows, values = self._packed()
        self._pool = kernels.Candidates(
            starts,
            rows,
            values,
            readings.y * self._root_weights,
            penalties,
            np.repeat([int(settings.nonnegative), 0, 0], counts),
            self._first_outlier,
            # One more than is allowed shows that there are too many.
            most_outliers(readings.count) + 1,
            readings.count,
            0.0 if self._known else 1.0,
            *self._gram(starts, rows, values),
        )
        n, p = readings.count, design.shape[1]
        # An unknown noise level needs readings to spare, and past n/2 no answer is unique.
        spare = n if self._known else min(3 * n // 4, n - 2)
        self._most = spare if n >= p else min(spare, 3 + 5 * n // 8)

    def _packed(self) -> tuple[Ints, Ints, Floats]:
        """All the terms as compressed columns, weighted and then scaled to unit length."""
        terms, usable = self._terms, np.flatnonzero(self._readings.usable)
        matrix, shapes = terms.matrix, len(terms.backgrounds)
        parts = [np.diff(matrix.indptr), [usable.size] * shapes, np.ones(terms.rows.size)]
        sizes = np.concatenate(parts).astype(np.int64)
        rows = np.concatenate([matrix.indices, np.tile(usable, shapes), terms.rows])
        values = [matrix.data, terms.backgrounds[:, usable].ravel(), np.ones(terms.rows.size)]
        weighted = np.concatenate(values) * self._root_weights[rows]
        owners = np.repeat(np.arange(sizes.size), sizes)
        self._lengths = np.sqrt(np.bincount(owners, weighted**2, sizes.size))
        if not weighted.all():
            rows, owners, weighted = (part[weighted != 0] for part in (rows, owners, weighted))
            sizes = np.bincount(owners, minlength=sizes.size)
        return np.append(0, np.cumsum(sizes)), rows, weighted / self._lengths[owners]

    def _gram(self, starts: Ints, rows: Ints, values: Floats) -> tuple[Floats, Ints]:
        """For dense columns BLAS is far faster. Sparse ones compute a row when they need it."""
        n, count = self._readings.y.size, starts.size - 1
        require_memory(8 * count**2, f"a refit of {count:,} columns")
        if 4 * values.size < n * count or values.size < 10**5:
            return np.empty((count, count)), np.zeros(count, np.int64)
        columns = sparse.csc_array((values, rows, starts), shape=(n, count)).toarray()
        return columns.T @ columns, np.ones(count, np.int64)

    def places(self, model: Model) -> Ints:
        """The numbers of a model's terms."""
        rows = self._terms.rows.searchsorted(np.intersect1d(model.outliers, self._terms.rows, True))
        columns = self._terms.columns.searchsorted(model.support)
        backgrounds = self._first_background + model.background_terms
        return np.concatenate([backgrounds, self._first_outlier + rows, columns])

    def fresh_places(self, columns: Ints) -> Ints:
        """The numbers of every background and of these columns, with no row set aside."""
        backgrounds = np.arange(self._first_background, self._first_outlier)
        return np.concatenate([backgrounds, self._terms.columns.searchsorted(columns)])

    def _fitted(self, places: Ints, room: int = 0) -> kernels.Sweep:
        count = self._pool.penalties.size
        most = max(0, min(self._most, count, places.size + room))
        fit = kernels.Sweep(
            np.zeros(1, np.int64),
            np.empty(most, np.int64),
            np.empty(most),
            np.empty((most, most)),
            np.empty((most, count)),
            np.empty(count),
            np.empty(count),
            np.empty(2),
            np.empty(self._pool.y.size),
        )
        kernels.start(self._pool, fit, places)
        return fit

    def _searched(self, fit: kernels.Sweep, banned: Ints, lookahead: int) -> tuple[Ints, float]:
        best = np.empty_like(fit.chosen)
        count, score = kernels.search(self._pool, fit, banned, lookahead, best)
        return best[:count], score

    def best_from(self, places: Ints, lookahead: int) -> Model:
        """The best model that a local search reaches from these terms."""
        banned = np.zeros(self._pool.penalties.size, np.int64)
        return self.model(self._searched(self._fitted(places, _ROOM), banned, lookahead)[0])

    def replaceable(
        self, model: Model, columns: Ints, lookahead: int, margin: float
    ) -> Iterator[int]:
        """Those of `columns` that other terms can replace, for a score less than `margin` worse."""
        places = self.places(model)
        fit = self._fitted(places, 2 * lookahead + 4)
        score, size = kernels.score(self._pool, fit), int(fit.size[0])
        targets = self._terms.columns.searchsorted(columns)
        for place in np.flatnonzero(np.isin(fit.chosen[:size], targets)):
            banned = np.zeros(self._pool.penalties.size, np.int64)
            banned[fit.chosen[place]] = 1
            without = kernels.Sweep(*(part.copy() for part in fit))
            kernels.drop(without, int(place))
            found, found_score = self._searched(without, banned, lookahead)
            if found_score < score + margin and not np.isin(found, places).all():
                yield int(self._terms.columns[fit.chosen[place]])

    def stands_in_for_outliers(self, model: Model, lookahead: int, margin: float) -> int | None:
        """A column of a model that does as well with an entry in place of each outlier, if any."""
        places, penalties = self.places(model), self._pool.penalties
        allowance = margin + model.outliers.size * (penalties[0] - penalties[-1])
        score = kernels.score(self._pool, self._fitted(places))
        banned = 1 * (np.arange(penalties.size) >= self._first_outlier)
        fit = self._fitted(places[places < self._first_outlier], _ROOM)
        found, found_score = self._searched(fit, banned, lookahead)
        new = np.setdiff1d(found[found < self._first_background], places)
        is_rival = new.size and found_score < score + allowance
        return int(self._terms.columns[new[0]]) if is_rival else None

    def misfits_as_terms_go(self, model: Model) -> Floats:
        """The misfit with all the entries and outliers, without the weakest, and so on to none."""
        fit = self._fitted(self.places(model))
        kernels.refresh(self._pool, fit)
        misfits = [fit.misfit[0]]
        for size in range(fit.size[0], model.background_terms.size, -1):
            chosen = fit.chosen[:size]
            losses = fit.beta[:size] ** 2 / fit.covariance.diagonal()[:size]
            losses[(self._first_background <= chosen) & (chosen < self._first_outlier)] = np.inf
            kernels.drop(fit, int(losses.argmin()))
            misfits.append(fit.misfit[0])
        return np.array(misfits)

    def unlisted(self, model: Model) -> tuple[Ints, Floats, Floats]:
        """The other columns, with the value and the standard error that each would get if added."""
        fit = self._fitted(self.places(model))
        others = np.setdiff1d(np.arange(self._first_background), fit.chosen[: fit.size[0]], True)
        free, lengths = fit.free[others], self._lengths[others]
        seen = free > kernels.DEPENDENT
        values, errors = np.zeros(others.size), np.full(others.size, np.inf)
        values[seen] = fit.correlations[others][seen] / (free * lengths)[seen]
        errors[seen] = model.sigma / self._unit / (np.sqrt(free[seen]) * lengths[seen])
        return self._terms.columns[others], values, errors

    def model(self, places: Ints) -> Model:
        """Least squares on just these terms."""
        fit, terms = self._fitted(np.sort(places)), self._terms
        kernels.refresh(self._pool, fit)
        size = int(fit.size[0])
        chosen, beta = fit.chosen[:size], fit.beta[:size]
        count, before_rows = chosen.searchsorted([self._first_background, self._first_outlier])
        values = beta / self._lengths[chosen]
        spreads = np.sqrt(fit.covariance.diagonal()[:size])
        variance = 1.0 if self._known else max(1.0, fit.misfit[0] / (self._readings.count - size))
        coefficients = np.zeros(terms.columns.size)
        coefficients[chosen[:count]] = values[:count]
        shapes = chosen[count:before_rows] - self._first_background
        signal = terms.matrix @ coefficients
        background = values[count:before_rows] @ terms.backgrounds[shapes]
        outliers = terms.rows[chosen[before_rows:] - self._first_outlier]
        used = self._readings.usable.copy()
        used[outliers] = False
        # Between models with different weights, each term also pays for the digits of its value.
        penalties = np.maximum(self._pool.penalties[chosen], BACKGROUND_PENALTY)
        digits = np.log(np.maximum((beta / spreads) ** 2 / variance / penalties, 1)).sum()
        loudness = np.log(self._noise.shape[self._readings.usable]).sum()
        loudness += GROWTH_PENALTY * (self._noise.growth.factor > 0)
        return Model(
            support=terms.columns[chosen[:count]],
            values=values[:count],
            errors=sqrt(variance) * (spreads / self._lengths[chosen])[:count],
            background_terms=shapes,
            background_values=values[count:before_rows],
            outliers=outliers,
            used=used,
            signal=signal,
            background=background,
            residual=(self._readings.y - signal - background) * self._readings.usable,
            noise=self._noise,
            sigma=self._unit * sqrt(variance),
            score=kernels.score(self._pool, fit) + digits + loudness,
        )

"""The terms that one hypothesis allows, and the one fit that chooses among them."""

from collections.abc import Collection
from math import lgamma, log, sqrt
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from designs.design import Design, Matrix
from designs.design.arrays import compressed
from designs.recovery.design_facts import design_facts
from designs.recovery.fit import batch, stepwise
from designs.recovery.fit.model import Hypothesis, Model, is_exact
from designs.recovery.question import Question
from designs.recovery.tuning import GROWTH_PENALTY, LOOKAHEAD, SHAPE_PENALTY
from expanders._support.memory import require_memory
from expanders.graph import Floats, Ints

# Up to this many terms, the inverse of their Gram matrix is cheaper than iterating.
_FEW_TERMS = 96
# One stepwise search may add this many terms to those that it starts from.
_ROOM = 96
# Below this many entries of dense columns, BLAS saves less than its set-up costs.
_WORTH_BLAS = 10**5


class Candidates(NamedTuple):
    """Some ascending columns of a design, and their entries."""

    columns: Ints
    matrix: Matrix

    @classmethod
    def of(cls, design: Design, columns: Ints) -> Self:
        is_whole = columns.size == design.shape[1] and design.nnz < _WORTH_BLAS
        return cls(columns, design_facts(design).matrix if is_whole else design.columns(columns))


def is_few(design: Design, count: int) -> bool:
    """Whether count² costs no more than a few passes over the entries of so many columns."""
    return count <= max(_FEW_TERMS, 4 * design.nnz / design.shape[1])


class Pool:
    """Terms are numbered in one sequence: the columns, then the shapes, then the suspect rows.

    A check may fix the noise level `sigma`, and bring readings `y` of its own, for the rows that
    its candidates and variances have.
    """

    def __init__(
        self,
        question: Question,
        candidates: Candidates,
        hypothesis: Hypothesis,
        sigma: float | None = None,
        y: Floats | None = None,
    ) -> None:
        self.question, self.columns, self.hypothesis = question, candidates.columns, hypothesis
        self._matrix, readings = candidates.matrix, question.readings
        shapes, rows = list(hypothesis.shapes.values()), hypothesis.suspect_rows
        sigma = question.sigma if sigma is None else sigma
        self.unit = max(hypothesis.least_sigma if sigma is None else sigma, readings.floor)
        y, usable = (readings.y, readings.usable) if y is None else (y, True)
        root_weights = usable / np.sqrt(hypothesis.variances) / self.unit

        n, count, matrix = y.size, self.columns.size, compressed(self._matrix)
        sizes = np.concatenate([np.diff(matrix.indptr), [n] * len(shapes), np.ones(rows.size)])
        starts = np.append(0, np.cumsum(sizes.astype(np.int64)))
        places = np.concatenate(
            [matrix.indices, *[np.arange(n)] * len(shapes), rows], dtype=np.int64
        )
        values = np.concatenate([matrix.data, *(s.vector for s in shapes), np.ones(rows.size)])
        self.lengths = stepwise.normalize(starts, places, values, root_weights)
        """Of each weighted term, before it was scaled to unit length."""
        penalties = np.full(sizes.size, question.outlier_threshold**2)
        penalties[:count] = question.threshold**2
        penalties[count : count + len(shapes)] = [shape.penalty for shape in shapes]
        nonnegative = np.zeros(sizes.size, bool)
        nonnegative[:count] = question.nonnegative
        nonnegative[count : count + len(shapes)] = [shape.nonnegative for shape in shapes]
        gram = np.empty((0, 0))
        if isinstance(self._matrix, np.ndarray) and self._matrix.size > _WORTH_BLAS:
            gram = _gram(sparse.csc_array((values, places, starts), shape=(n, sizes.size)), count)
        self.terms = stepwise.Terms(
            starts,
            places,
            values,
            *stepwise.transpose(starts[: 1 if gram.size else None], places, values, n),
            gram,
            y * root_weights,
            penalties,
            nonnegative,
            count,
            count + len(shapes),
            count,
            # One more than is allowed shows that there are too many.
            question.most_outliers + 1,
            readings.count,
            sigma is None,
        )
        n, p = readings.count, question.design.shape[1]
        # An unknown noise level needs readings to spare, and past n/2 no answer is unique.
        spare = n if sigma is not None else min(3 * n // 4, n - 2)
        self._most = max(0, min(sizes.size, spare if n >= p else min(spare, 3 + 5 * n // 8)))

    def places(self, columns: Ints) -> Ints:
        """The numbers of every shape and of these columns, with no row set aside."""
        shapes = np.arange(self.terms.first_shape, self.terms.first_outlier)
        return np.concatenate([shapes, self.columns.searchsorted(columns)])

    def places_of(self, model: Model, shapes: Collection[str] | None = None) -> Ints:
        """The numbers of those terms of a model that are in the pool, or of other shapes."""
        names = enumerate(self.hypothesis.shapes, self.terms.first_shape)
        own = [at for at, name in names if name in (model.amounts if shapes is None else shapes)]
        rows = self.terms.first_outlier + _places_in(self.hypothesis.suspect_rows, model.outliers)
        return np.concatenate(
            [np.array(own, int), rows, _places_in(self.columns, model.strongest_first)]
        )

    def search(self, places: Ints, lookahead: int = LOOKAHEAD) -> Model:
        """The best model that a local search reaches from these terms, likeliest first."""
        design, places = self.question.design, places[: self._most]
        if not is_few(design, places.size):
            false_share = self.terms.readings / design.shape[1]
            places, beta, variances = batch.select(self.terms, places, self._most, false_share)
            if not is_few(design, places.size):
                return self._model(places, beta, variances)
        start = stepwise.fitted(self.terms, places, min(self._most, places.size + _ROOM))
        none_banned = np.zeros(self.lengths.size, bool)
        return self.fit(stepwise.select(self.terms, start, none_banned, lookahead))

    def fit(self, places: Ints) -> Model:
        """Least squares on a few terms, without those that depend on the others."""
        fit = stepwise.fitted(self.terms, np.sort(places), min(self._most, places.size))
        size = fit.size[0]
        return self._model(fit.chosen[:size], fit.beta[:size], fit.covariance.diagonal()[:size])

    def values_of(self, model: Model) -> tuple[Floats, Floats]:
        """The values and standard errors that a model's entries get under this hypothesis."""
        places = np.sort(self.places_of(model))
        part = batch.as_matrix(self.terms)[:, places]
        beta = batch.least_squares(part, self.terms.y, np.zeros(places.size))[0]
        errors = np.sqrt(batch.cavity_variances(part)[0])
        lengths = np.maximum(self.lengths[places[: model.count]], 1e-200)
        return beta[: model.count] / lengths, errors[: model.count] / lengths

    def _model(self, chosen: Ints, beta: Floats, variances: Floats) -> Model:
        """From ascending terms, with their values and variances at unit length and unit noise."""
        question, hypothesis, terms = self.question, self.hypothesis, self.terms
        readings, values = question.readings, beta / self.lengths[chosen]
        count, before_rows = chosen.searchsorted([terms.first_shape, terms.first_outlier])
        coefficients = np.zeros(self.columns.size)
        coefficients[chosen[:count]] = values[:count]
        signal, names = self._matrix @ coefficients, list(hypothesis.shapes)
        amounts = {
            names[chosen[at] - terms.first_shape]: float(values[at])
            for at in range(count, before_rows)
        }
        shapes = sum(amount * hypothesis.shapes[name].vector for name, amount in amounts.items())
        residual = (readings.y - signal - shapes) * readings.usable
        outliers = hypothesis.suspect_rows[chosen[before_rows:] - terms.first_outlier]
        used = readings.usable.copy()
        used[outliers] = False

        n, squares = readings.count, float((residual**2 / hypothesis.variances) @ used)
        sigma, penalties = self.unit, terms.penalties[chosen]
        score = squares / sigma**2 + penalties.sum()
        if terms.estimates_noise:
            is_rounded = outliers.size or not is_exact(question, residual, used)
            least = max(readings.least_noise, readings.rounding_noise * bool(is_rounded))
            sigma = max(least, sqrt(squares / (n - chosen.size)))
            inflation = stepwise.student_inflation(n, chosen.size)
            score = n * log(max(squares / n, least**2)) + penalties.sum() * inflation
            # The order of the entries is no choice. Without this, no model of many could win.
            score -= 2 * lgamma(count + 1)
        spreads = np.sqrt(variances) * sigma / self.unit
        # Between models with different weights, each term also pays for the digits of its value.
        surplus = (beta / spreads) ** 2 / np.maximum(penalties, SHAPE_PENALTY)
        score += (
            np.log(np.maximum(surplus, 1)).sum() + np.log(hypothesis.variances) @ readings.usable
        )
        return Model(
            question=question,
            hypothesis=hypothesis,
            support=self.columns[chosen[:count]],
            values=values[:count],
            errors=(spreads / self.lengths[chosen])[:count],
            amounts=amounts,
            outliers=outliers,
            used=used,
            signal=signal,
            residual=residual,
            sigma=sigma,
            score=float(score + GROWTH_PENALTY * (hypothesis.growth.factor > 0)),
        )


def _places_in(ascending: Ints, wanted: Ints) -> Ints:
    places = ascending.searchsorted(wanted)
    return np.asarray(places[np.append(ascending, -1)[places] == wanted])


def _gram(terms: sparse.csc_array, count: int) -> Floats:
    """The Gram matrix of terms of which the first `count` are stored with all their zeros."""
    n, size = terms.shape
    require_memory(16 * size**2, f"a refit of {size:,} dense columns")
    columns, rest = terms.data[: n * count].reshape(count, n), terms[:, count:]
    across = columns @ rest
    return np.block([[columns @ columns.T, across], [across.T, (rest.T @ rest).toarray()]])

"""The best model among the columns that decoders propose. It reads no other column."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from designs.design import Design
from designs.design.arrays import compressed
from designs.guarantees.noise import union_quantile
from designs.guarantees.transition import gaussian_transition
from designs.recovery.growth import is_credible, likeliest_growth, may_grow
from designs.recovery.model import Growth, Model, Noise, Settings
from designs.recovery.readings import Readings
from designs.recovery.row_facts import row_facts
from designs.recovery.stepwise import LOOKAHEAD, Stepwise, Terms, most_outliers
from expanders.graph import Floats, Ints

FALSE_ALARMS = 5e-4
"""How often a test of the residuals may doubt a right answer."""
# Of a reading's own size: what a few operations in single precision leave wrong.
_SINGLE_PRECISION = 1e-7
# In a large design, about this many rows beyond the allowed outliers are tried as wrong readings.
_SUSPECT_ROWS = 64
_FEW_READINGS = 128
_REWEIGHTINGS = 5
_TRIAL_GAIN_ERROR = 0.2


class Refit:
    """A decoder looks at `residual`, calls `offer`, and stops when the readings are `explained`."""

    def __init__(
        self, design: Design, data: Readings, settings: Settings, baseline: Floats | None = None
    ) -> None:
        self.design, self.data, self.settings = design, data, settings
        self.usable, self.readings = data.usable, data.y
        # A sum of many terms is rounded at the size of its terms, even where they cancel.
        sizes = np.maximum(abs(data.y), 3 * np.median(abs(data.y)))
        self.rounding = (
            _SINGLE_PRECISION * sizes * (settings.sigma == 0 or data.is_single_precision)
        )
        """How far each reading may be off through single precision."""
        shapes = [np.ones(design.shape[0])] if settings.background is not False else []
        shapes += [] if baseline is None else [baseline]
        self.backgrounds = np.array(shapes).reshape(len(shapes), design.shape[0])
        self.offered: Ints = np.empty(0, np.int64)
        """The columns of the latest offer, among which the rivals of an answer may be."""
        self.converged = True
        terms = self.terms(self.offered, data.y)
        stepwise = self.stepwise(terms, Growth(), np.zeros_like(data.y))
        # Until there are entries, the largest readings would all be taken for wrong ones.
        self.model = stepwise.model(np.arange(len(shapes)))
        self._started = False

    @property
    def support(self) -> Ints:
        return self.model.support

    @property
    def values(self) -> Floats:
        return self.model.values

    @property
    def residual(self) -> Floats:
        return self.model.residual

    @property
    def sigma(self) -> float:
        """The noise level of a reading that holds no signal, and never 0."""
        return self.model.sigma

    @property
    def noise_lam(self) -> float:
        """The λ that the correlation of pure noise with any column rarely exceeds."""
        quantile = union_quantile(self.design.shape[1], self.settings.eta)
        return self.sigma * self.design.max_column_norm * quantile

    @property
    def is_exact(self) -> bool:
        """Whether the readings that were used are fitted but for rounding."""
        rounding = self.data.floor + self.rounding
        return bool((abs(self.residual) <= 4 * rounding)[self.model.used].all())

    @property
    def fits_sigma(self) -> bool:
        """Whether all the readings keep to sigma, and those without signal do so on their own."""
        model = self.model
        quiet = model.used & (model.shape <= 2)
        quiet_misfit = model.weights[quiet] @ self.residual[quiet] ** 2
        chances = chdtrc([max(1, model.freedom), max(1, quiet.sum())], [model.misfit, quiet_misfit])
        return bool(chances.min() >= FALSE_ALARMS)

    @property
    def explained(self) -> bool:
        """Whether few entries leave nothing but noise, so that more search would gain nothing."""
        model, s, n = self.model, self.settings.s, self.data.count
        count, p = model.support.size, self.design.shape[1]
        if model.outliers.size > most_outliers(n) or count > (s or n) or not is_credible(model, p):
            return False
        clear = bool(model.strengths.min(initial=np.inf) > 2 * self.settings.quantile(p))
        # Wrong columns can fit the readings too. But it takes many of them, and unless the readings
        # are few, some of those are weak.
        is_sparse = gaussian_transition(p, min(p, 2 * count)) <= n
        if not (count == s or is_sparse or (clear and n > _FEW_READINGS)):
            return False
        if self.settings.sigma is None:
            return self.is_exact or (count == s and clear)
        return self.is_exact or self.fits_sigma

    def offer(self, columns: ArrayLike, together: ArrayLike = ()) -> bool:
        """Refit with these candidates, and say whether the model improved.

        The search starts from the present model, and also afresh from the columns `together`,
        likeliest first. That finds entries which hide each other when tried one at a time.
        """
        group = np.asarray(together, np.int64)
        new = np.concatenate([np.asarray(columns, np.int64), group])
        self.offered = np.union1d(new, self.support)
        terms, before = self.terms(self.offered, self.residual), self.model
        stepwise = self.stepwise(terms, before.growth, before.signal)
        found = [stepwise.best_from(stepwise.places(before), LOOKAHEAD)]
        self._keep(found[0], before)
        # The rows of a missed entry may have been set aside, where they hide it.
        group = before.support if before.outliers.size > 1 and not group.size else group
        if group.size or before.outliers.size > 1:
            if before.noise_grows:
                stepwise = self.stepwise(terms, Growth(), before.signal)
            found.append(stepwise.best_from(stepwise.fresh_places(group), LOOKAHEAD))
            self._keep(found[1], before)
        for model in found if before.noise_grows else [min(found, key=_score)]:
            if self.settings.sigma != 0 and not _has_same_terms(model, before):
                self._reweight(terms, model)
        return self.model.score < before.score - 0.01 and not _has_same_terms(self.model, before)

    def adopt(self, columns: Ints) -> None:
        """Make the significant ones of these columns the model, whatever the score."""
        terms = self.terms(np.unique(columns), self.residual)
        stepwise = self.stepwise(terms, Growth(), self.model.signal)
        whole = stepwise.model(stepwise.fresh_places(terms.columns))
        needed = whole.support[whole.strengths > self.settings.quantile(self.design.shape[1])]
        self.model, self._started = stepwise.model(stepwise.fresh_places(needed)), True

    def _keep(self, model: Model, guide: Model) -> None:
        """Take a better model. Its weights come from `guide`, which must have the same entries."""
        is_own_noise = not model.noise_grows or np.array_equal(model.support, guide.support)
        if is_own_noise and (model.score < self.model.score or not self._started):
            self.model, self._started = model, True

    def _reweight(self, terms: Terms, model: Model) -> None:
        """Fit the growth of the noise and the entries in turn."""
        strengths, (n, p) = model.strengths, self.design.shape
        fewest = min(strengths.size, self.settings.s or 1)
        if not (model.noise_grows or may_grow(n, p, fewest, strengths.max(initial=0))):
            return
        self._alternate(terms, model)
        weakest, threshold = strengths.min(initial=np.inf), self.settings.quantile(p)
        has_weak_entry = weakest < min(strengths.max(initial=0) / 4, 6 * threshold)
        if has_weak_entry or (strengths.size and model.outliers.size > 1):
            # False entries and outliers may have soaked up the noise of the large readings. So
            # start again, with weights that come from the readings themselves.
            growth = Growth(2, (_TRIAL_GAIN_ERROR / model.sigma) ** 2)
            stepwise = self.stepwise(terms, growth, self.readings - model.background)
            start = stepwise.fresh_places(model.support[np.argsort(-strengths)])
            self._alternate(terms, stepwise.best_from(start, 0))

    def _alternate(self, terms: Terms, model: Model) -> None:
        for _ in range(_REWEIGHTINGS):
            growth = self._growth(model)
            if not (growth.factor or model.noise_grows):
                return
            stepwise = self.stepwise(terms, growth, model.signal)
            guide, model = model, stepwise.best_from(stepwise.places(model), LOOKAHEAD)
            self._keep(model, guide)
            if guide.noise_grows and np.array_equal(model.support, guide.support):
                return

    def _growth(self, model: Model) -> Growth:
        sigma = self.settings.sigma and model.sigma
        penalty = self.settings.quantile(self.data.count) ** 2
        return likeliest_growth(model, self.usable, sigma, self.data.least_noise, penalty)

    def terms(self, columns: Ints, residual: Floats) -> Terms:
        """These ascending columns, and the rows that are likeliest to be wrong."""
        rows = np.flatnonzero(self.usable & ~row_facts(self.design).sole_witness)
        count = _SUSPECT_ROWS + most_outliers(self.data.count)
        if rows.size > 4 * count:
            # A wrong reading stands out from the fit, unless an entry has been fitted to it.
            sizes = abs(residual[rows]), abs(self.readings[rows] - np.median(self.readings[rows]))
            rows = np.unique([rows[np.argpartition(-size, count)[:count]] for size in sizes])
        return Terms(columns, compressed(self.design.columns(columns)), self.backgrounds, rows)

    def stepwise(self, terms: Terms, growth: Growth, signal: Floats) -> Stepwise:
        shape = growth.at(signal)
        if self.settings.sigma is not None:
            shape += (self.rounding / max(self.settings.sigma, self.data.floor)) ** 2
        return Stepwise(self.design, self.data, self.settings, terms, Noise(growth, shape))


def _has_same_terms(one: Model, other: Model) -> bool:
    return (
        np.array_equal(one.support, other.support)
        and np.array_equal(one.outliers, other.outliers)
        and one.noise_grows == other.noise_grows
    )


def _score(model: Model) -> float:
    return model.score

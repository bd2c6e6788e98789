"""The best model among the columns that decoders propose. It reads no other column."""

from dataclasses import replace
from math import inf

import numpy as np
from numpy.typing import ArrayLike

from designs.guarantees.noise import union_quantile
from designs.guarantees.transition import gaussian_transition
from designs.recovery.fit import explanations
from designs.recovery.fit.growth import is_credible, may_grow
from designs.recovery.fit.model import Growth, Model
from designs.recovery.fit.pool import Candidates, Pool, is_few
from designs.recovery.question import Question
from designs.recovery.tuning import TRIAL_GAIN_ERROR
from expanders.graph import Ints

_ALTERNATIONS = 5
_FEW_READINGS = 128


class Contest:
    """A decoder looks at `best`, calls `offer`, and stops when the readings are `explained`.

    One rule compares all models, whatever their hypothesis: the lowest score wins.
    """

    def __init__(self, question: Question) -> None:
        self.question, self._plain = question, explanations.plain_hypothesis(question)
        self.offered: Ints = np.empty(0, np.int64)
        """The columns of the latest offer, among which the rivals of an answer may be."""
        self.converged = True
        self.exhausted: Model | None = None
        """A model to which a scan of its residual could add nothing."""
        pool = Pool(question, Candidates.of(question.design, self.offered), self._plain)
        # Until there are entries, the largest readings would all be taken for wrong ones.
        self.best = replace(pool.fit(pool.places(self.offered)), score=inf)

    @property
    def noise_lam(self) -> float:
        """The λ that the correlation of pure noise with any column rarely exceeds."""
        design, eta = self.question.design, self.question.eta
        return self.best.sigma * design.max_column_norm * union_quantile(design.shape[1], eta)

    @property
    def explained(self) -> bool:
        """Whether few entries leave nothing but noise, so that more search would gain nothing."""
        question, model, count = self.question, self.best, self.best.count
        s, n, p = question.s, question.readings.count, question.design.shape[1]
        if model.outliers.size > question.most_outliers or count > (s or n):
            return False
        is_sparse = gaussian_transition(p, min(p, 2 * count)) <= n
        if not (count == s or is_sparse or self.stands_out) or not is_credible(model):
            return False
        if question.sigma is None:
            has_all = count == s or (count and model is self.exhausted and self.stands_out)
            return model.is_exact or bool(has_all and model.is_clear)
        return model.fits_sigma

    @property
    def stands_out(self) -> bool:
        """Wrong columns can fit the readings too. Unless those are few, some are then weak."""
        return self.best.is_clear and self.question.readings.count > _FEW_READINGS

    def offer(self, columns: ArrayLike, together: ArrayLike = ()) -> bool:
        """Refit with these candidates, and say whether the best model has changed.

        The search starts from the best model, and also afresh from the columns `together`,
        likeliest first. That finds entries which hide each other when tried one at a time.
        """
        question, before, group = self.question, self.best, np.asarray(together, np.int64)
        self.offered = np.unique(
            np.concatenate([np.asarray(columns, np.int64), group, before.support])
        )
        candidates = Candidates.of(question.design, self.offered)
        hypothesis = before.hypothesis._replace(suspect_rows=explanations.suspect_rows(before))
        pool = Pool(question, candidates, hypothesis)
        found = [pool.search(pool.places_of(before))]
        # The rows of a missed entry may have been set aside, where they hide it.
        if group.size or before.outliers.size > 1:
            if before.noise_grows:
                constant = hypothesis._replace(growth=Growth(), variances=self._plain.variances)
                pool = Pool(question, candidates, constant)
            found.append(pool.search(pool.places(group if group.size else before.support)))
        for model in found:
            self.enter(model, before)
        for model in found if before.noise_grows else [min(found, key=lambda model: model.score)]:
            if before.score == inf or not model.has_terms_of(before):
                self._alternate(candidates, model)
                self._try_gain_error(candidates, model)
        question.tick()
        return self.best.score < before.score - 0.01 and not self.best.has_terms_of(before)

    def enter(self, model: Model, guide: Model) -> None:
        """Let a model compete, whose hypothesis came from `guide`."""
        if model.score < self.best.score and explanations.is_admissible(model, guide):
            self.best = model

    def _alternate(self, candidates: Candidates, model: Model) -> None:
        """Fit the hypothesis that a model suggests, and so on until the two agree."""
        for turn in range(_ALTERNATIONS):
            new = explanations.suggested_by(model)
            if not explanations.needs_refit(model, new):
                return
            pool = Pool(self.question, candidates, new)
            # Beside the constant, a baseline would seem needless and be dropped first.
            shapes = new.shapes.keys() - ({"constant"} if "baseline" in new.shapes else set())
            guide, model = model, pool.search(pool.places_of(model, shapes))
            self.enter(model, guide)
            is_settled = model.has_terms_of(guide) and (
                model.noise_grows or model.score > guide.score - 1
            )
            if is_settled or (turn and model.score > guide.score):
                return

    def _try_gain_error(self, candidates: Candidates, model: Model) -> None:
        """False entries and outliers may have taken up the noise of the large readings.

        So start again, with weights that come from the readings themselves.
        """
        if not (may_grow(model) and is_few(self.question.design, model.count)):
            return
        question, strengths = self.question, model.strengths
        has_weak_entry = strengths.min() < min(strengths.max() / 4, 6 * question.threshold)
        if has_weak_entry or model.outliers.size > 1:
            growth = Growth(2, (TRIAL_GAIN_ERROR / model.sigma) ** 2)
            constant = model.hypothesis._replace(variances=self._plain.variances)
            sizes = question.readings.y - model.background
            pool = Pool(question, candidates, explanations.with_growth(constant, growth, sizes))
            self._alternate(
                candidates, pool.search(pool.places(model.strongest_first), lookahead=0)
            )

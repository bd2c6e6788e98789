"""Whether an entry could belong to another column of a graph, judged without reading any."""

import numpy as np

from designs.recovery.detection_limit import sigma_upper_bound
from designs.recovery.refit import Refit
from expanders.graph import Ints


def is_told_from_any_column(refit: Refit, margin: float) -> Ints:
    """Marks the entries that no other column could take over, for a score less than `margin` worse.

    Another column differs from the entry's own in at least d − ω rows. So the entry is safe if it
    is too strong for noise to favour any of p such columns. It is also safe if even its lowest
    readings stand well above the highest of all other rows.
    """
    model, graph = refit.model, refit.design.graph
    assert graph is not None
    apart = max(1, graph.degree - graph.overlap_bound)
    seen_apart = max(0, apart - graph.most_rows_among(np.flatnonzero(~model.used)))
    caution = sigma_upper_bound(refit) / refit.sigma
    distances = model.strengths / caution * np.sqrt(seen_apart / (2 * graph.degree))
    safe: Ints = distances > refit.settings.quantile(graph.p)
    variance = sigma_upper_bound(refit) ** 2 * model.shape[model.used].max()
    outlier_penalty = refit.settings.quantile(refit.data.count) ** 2
    for entry in np.flatnonzero(~safe):
        value, own = model.values[entry] * refit.design.scale, np.zeros(graph.n, bool)
        own[graph.neighbors(model.support[[entry]])[0]] = True
        # What each row gains, in the score, from holding the entry. A rival may set any row aside.
        without = model.residual + value * own
        losses = np.minimum(np.array([without, without - value]) ** 2 / variance, outlier_penalty)
        gains = refit.usable * (losses[0] - losses[1])
        given_up, taken = np.sort(gains[own]), -np.sort(-gains[~own])[: graph.degree]
        costs = np.cumsum(given_up[: taken.size] - taken)
        safe[entry] = costs[apart - 1 :].min(initial=np.inf) > margin
    return safe

"""`plan`: check the question, and hand it to the proved or the typical planner."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from designs.guarantees.table import GUARANTEES, ProvedGuarantee
from designs.planning.limits import Limits, NoPlanError
from designs.planning.plans import Plan
from designs.planning.proved import proved_plan
from designs.planning.strength import NORM_EXPONENTS, column_norm, entry_size
from designs.planning.typical.estimate import estimated_plan
from designs.planning.typical.planner import typical_plan, typical_request
from designs.simulation.noises import NoiseKind
from designs.simulation.signals import SignalKind
from expanders._support.arguments import choice, integer, real

if TYPE_CHECKING:
    from designs.simulation.runner import Progress


def plan(
    p: int,
    s: int | None = None,
    guarantee: str = "oracle",
    *,
    rows: int | None = None,
    family: str | None = None,
    max_degree: int | None = None,
    max_row_weight: int | None = None,
    normalize: str | None = None,
    shuffle: int | None = None,
    sigma: float | None = None,
    amplitude: float | None = None,
    success: float | None = None,
    nonnegative: bool | None = None,
    signal: SignalKind | None = None,
    noise: NoiseKind | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: "Progress | None" = None,
    lost_rows: int = 0,
    spread: float | None = None,
    measure: bool = True,
) -> Plan:
    """Find the design with the fewest rows that carries a guarantee for s non-zeros among p.

    A proved guarantee covers every signal, and is planned at once. Where nothing compresses, its
    plan is the identity, or with `family`, that family's smallest design. A ``typical`` plan needs
    far fewer rows. It runs about two thousand trials as `assess` does, and its success rate is
    measured and not proved. Either way, the same arguments give the same design.

    Parameters
    ----------
    p : int
        The unknowns, below 2^63.
    s : int, optional
        The most non-zeros of a signal. Give either this or `rows`.
    guarantee : {"recovery", "oracle", "expander", "typical"}, default "oracle"
        Exact recovery without noise (κ < 1/2), the oracle inequalities (κ ≤ 1/5), a
        (2s, 1/12)-expander [1]_, or a measured success rate of `recover`.
    rows : int, optional
        Plan for the largest s that at most so many rows can carry.
    family : str, optional
        Use only this family of graphs.
    max_degree, max_row_weight : int, optional
        The most non-zeros in a column, and in a row.
    normalize : {"l1", "l2", "binary"}, optional
        The plan's normalisation: by default ``binary`` for a typical plan and otherwise ``l1``.
    shuffle : int, optional
        The seed of a shuffle of the columns. A typical plan always has one, by default of seed 0.
    sigma : float, optional
        The standard deviation of a reading's noise, which a typical plan needs. It may be 0. Any
        plan then states its `entry_size`.
    amplitude : float, optional
        The size of the smallest entry to find. A typical plan needs it, unless `sigma` is 0 or
        `signal` is a function. This and the parameters up to `progress` are for typical plans only.
    success : float, default 0.95
        What the lower 95% confidence limit of the success rate must reach. Above 0.95, the rate is
        that of `recover` with ``eta = (1 - success) / 5``.
    nonnegative, signal, noise, seed, jobs, cluster, progress : optional
        As for `assess`.
    lost_rows : int, default 0
        Make ``recovery`` or ``oracle`` hold whichever rows, up to this many, are lost. The decoder
        must know which they are, and leave them out. Where nothing compresses, the plan repeats
        the identity. The other guarantees do not cover lost rows.
    spread : float, optional
        A typical plan is for sizes from `amplitude` to this many times that, as in `assess`. By
        default it meets its rate for each of 1, 2 and 100.
    measure : bool, default True
        If false, a typical plan runs no trial. Its rows come at once from a formula with a margin,
        and it is called estimated.

    Returns
    -------
    Plan

    Raises
    ------
    ValueError
        If an argument is out of range, if no design meets the request, or if its trials would take
        hours. The message names the way out.

    References
    ----------
    .. [1] Y. de Castro, "Optimal designs for Lasso and Dantzig selector using expander codes",
       2014, Lemma 3.2, with the correction in docs/mathematics.md.

    Examples
    --------
    >>> designs.plan(10_000, 10, "recovery").n
    479
    >>> designs.plan(10_000, 10, "recovery", lost_rows=2).n
    525
    >>> typical = designs.plan(200, 3, "typical", sigma=1, amplitude=10, success=0.8)
    >>> typical.n < designs.plan(200, 3, "recovery").n, typical.success >= 0.8
    (True, True)
    """
    if (s is None) == (rows is None):
        raise ValueError("give either s, the number of non-zeros, or rows, the most rows to use")
    p, wanted = integer("p", p), GUARANTEES[choice("guarantee", guarantee, GUARANTEES)]
    s = None if s is None else integer(f"s, with p = {p},", s, 1, p)
    rows = None if rows is None else integer("rows", rows)
    if (lost_rows := integer("lost_rows", lost_rows, 0)) and not wanted.covers_lost_rows:
        covering = " or ".join(name for name, each in GUARANTEES.items() if each.covers_lost_rows)
        raise NoPlanError(f"the {guarantee} guarantee does not cover lost rows: use {covering}")
    limits = Limits.checked(family, max_degree, max_row_weight)
    sigma = None if sigma is None else real("sigma", sigma)
    shuffle = None if shuffle is None else integer("shuffle", shuffle, 0)
    normalize = choice(
        "normalize", wanted.normalize if normalize is None else normalize, NORM_EXPONENTS
    )
    scenario = _given(
        amplitude=amplitude,
        success=success,
        nonnegative=nonnegative,
        signal=signal,
        noise=noise,
        spread=spread,
    )
    running = _given(seed=seed, jobs=jobs, cluster=cluster, measure=None if measure else False)

    if isinstance(wanted, ProvedGuarantee):
        if scenario or running:
            raise ValueError(
                f"only the typical guarantee takes {', '.join({**scenario, **running})}: "
                f"{guarantee} is proved for every signal"
            )
        found = proved_plan(p, s, rows, wanted, limits, lost_rows)
        if shuffle is not None:
            found = replace(found, recipe={**found.recipe, "shuffle": [shuffle]})
    else:
        request = typical_request(p, s or 1, limits, normalize, sigma, **scenario)
        if measure:
            found = typical_plan(request, rows, shuffle or 0, progress=progress, **running)
        else:
            found = estimated_plan(request, rows, shuffle or 0)
    size = None if sigma is None else entry_size(p, column_norm(found.degree, normalize), sigma)
    return replace(found, normalize=normalize, entry_size=size)


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}

"""`recover`: from readings to entries, with no λ to choose."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from designs.design import DesignLike, moderately_scaled
from designs.files import Measurements
from designs.guarantees.noise import DEFAULT_ETA, union_quantile
from designs.recovery.answer import Recovery
from designs.recovery.checks.judgement import judge
from designs.recovery.decoders import DECODERS
from designs.recovery.design_facts import design_facts
from designs.recovery.question import Question
from designs.recovery.readings import Readings, with_nan_for_masked
from designs.recovery.report import as_recovery
from expanders._support.arguments import choice, integer, real
from expanders._support.threads import one_blas_thread

# No decoder knows its steps beforehand. Progress counts those done, and expects so many more.
_STEPS_AHEAD = 4


def recover(
    X: DesignLike,
    y: ArrayLike,
    s: int | None = None,
    sigma: float | None = None,
    background: bool | None = None,
    *,
    method: str | None = None,
    lam: float | None = None,
    nonnegative: bool = False,
    eta: float = DEFAULT_ETA,
    progress: Callable[[int, int], None] | None = None,
) -> Recovery:
    """Find the sparse β behind y = Xβ + a background + noise, and say how far to trust it.

    A decoder proposes columns, least squares chooses among them, and the result is checked against
    each reading. A few wrong readings are found and set aside. In a reliable answer, with
    probability 1 − `eta`, every listed entry is non-zero and every entry above the detection limit
    is listed.

    Parameters
    ----------
    X : design, graph, matrix or LinearOperator, of shape (n, p)
    y : array_like of shape (n,)
        The readings. A NaN or masked one is missing, and is left out.
    s : int, optional
        The most non-zeros expected. Finding more is unreliable, and rival explanations keep within
        it. The error bar needs it.
    sigma : float, optional
        The standard deviation of a reading that holds no signal, in the units of `y`. By default
        it is estimated. 0 means exact readings, which may be rounded to single precision.
    background : bool, optional
        Whether the readings hold a constant, or the same amount of every unknown. By default the
        readings decide, unless the design has a constant column of its own.
    method : str, optional
        The decoder that proposes columns: "lasso", "dantzig", "basis-pursuit", "l0", "greedy",
        "message-passing" or "list-recovery". By default, those that suit the readings take turns.
    lam : float, optional
        λ for the Lasso or the Dantzig selector. Only that fit's support is then considered.
    nonnegative : bool, default False
        Whether it is known that no entry is negative.
    eta : float, default 0.01
        The probability that a reliable answer, or its error bar, may be wrong.
    progress : callable, optional
        Called as ``progress(done, total)`` after each step. The total grows while more are needed.

    Returns
    -------
    Recovery

    Raises
    ------
    ValueError
        If an argument is invalid, the method does not serve this design, or `sigma` is 0 and no
        signal has these readings.

    Examples
    --------
    >>> X = designs.plan(1000, 5, "recovery").build("binary")
    >>> y = X.columns([3, 500]) @ [40.0, -25.0] + np.random.default_rng(0).normal(size=X.shape[0])
    >>> y[20] += 50
    >>> y[30] = np.nan
    >>> result = designs.recover(X, y, sigma=1)
    >>> result.reliable, result.support.tolist(), result.outliers.tolist()
    (True, [3, 500], [20])
    >>> result.detection_limit < 3
    True
    """
    design = moderately_scaled(X)
    readings, p = Readings(design, y), design.shape[1]
    s = None if s is None else integer(f"s, with p = {p},", s, 1, p)
    sigma = None if sigma is None else real("sigma", sigma)
    lam = None if lam is None else real("lam", lam, positive=True)
    union_quantile(p, eta)
    if sigma is not None and sigma > 1e100:
        raise ValueError(f"sigma must be at most 1e100, got {sigma:g}")
    if background not in (None, True, False):
        raise ValueError(f"background must be None, True or False, got {background!r}")
    if method is not None:
        decoder = DECODERS[choice("method", method, DECODERS)]
        if lam is not None and not decoder.takes_lam:
            raise ValueError(f"{decoder.title} takes no lam")
        if not decoder.serves(design):
            raise ValueError(f"{decoder.title} needs {decoder.needs}")
    if sigma is None and readings.count < 4:
        raise ValueError(
            f"the noise cannot be estimated from {readings.count} readings: give sigma"
        )
    if background is None and design_facts(design).has_constant_column:
        background = False
    report, steps = _checked_progress(progress), 0

    def tick() -> None:
        nonlocal steps
        steps += 1
        report(steps, steps + _STEPS_AHEAD)

    background = None if background is None else bool(background)
    question = Question(
        design, readings, s, sigma, background, method, lam, bool(nonnegative), eta, tick
    )
    with one_blas_thread():
        judgement = judge(question)
        if readings.clipped[judgement.model.used].any():
            # They belong to an entry whose other readings are missing or cancel.
            judgement = judge(replace(question, readings=Readings(design, y, clip=False)))
        answer = as_recovery(judgement)
    report(steps + _STEPS_AHEAD, steps + _STEPS_AHEAD)
    return answer


def recover_each(
    X: DesignLike,
    Y: ArrayLike | Measurements,
    *arguments: Any,
    progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> list[Recovery]:
    """`recover` for each of many vectors of readings.

    Parameters
    ----------
    X : design, graph, matrix or LinearOperator, of shape (n, p)
    Y : array_like of shape (n, m), or Measurements
        A column for each vector.
    *arguments, **options
        As for `recover`, from `s` on.
    progress : callable, optional
        Called as ``progress(done, total)``, with the vectors or, for a single one, its steps.

    Returns
    -------
    list of Recovery
        One for each column of `Y`.

    Raises
    ------
    ValueError
        As `recover` does, naming the vector at fault.

    Examples
    --------
    >>> X = designs.plan(384, 2, "recovery").build("binary")
    >>> Y = X.columns([17, 200]) @ np.array([[40.0, 0.0], [25.0, 9.0]])
    >>> [result.support.tolist() for result in designs.recover_each(X, Y, s=2, sigma=0)]
    [[17, 200], [200]]
    """
    design = moderately_scaled(X)
    vectors = with_nan_for_masked("Y", Y.values if isinstance(Y, Measurements) else Y)
    if vectors.ndim not in (1, 2) or len(vectors) != design.shape[0]:
        raise ValueError(f"Y must have {design.shape[0]} rows, got shape {vectors.shape}")
    vectors = vectors.reshape(len(vectors), -1)
    count, names = vectors.shape[1], Y.names if isinstance(Y, Measurements) else None
    report = _checked_progress(progress)
    if count == 1:
        return [recover(design, vectors[:, 0], *arguments, progress=progress, **options)]
    results = []
    for name, y in zip(vector_names(names, count), vectors.T, strict=True):
        try:
            results.append(recover(design, y, *arguments, **options))
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error
        report(len(results), count)
    return results


def _checked_progress(progress: Callable[[int, int], None] | None) -> Callable[[int, int], None]:
    if progress is not None and not callable(progress):
        raise ValueError(f"progress must be a function of (done, total), got {progress!r}")
    return progress or (lambda done, total: None)


def vector_names(given: tuple[str, ...] | None, count: int) -> tuple[str, ...]:
    return given or tuple(f"vector {number} of {count}" for number in range(1, count + 1))

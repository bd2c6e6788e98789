"""How often `recover` is right and reliable, and how often reliable and wrong, on spoilt readings.

The manual quotes some of its rows. Each trial is decoded with and without `sigma`, and the trials
take turns with `s` and `nonnegative`. Usage: recover_reliability.py [TRIALS [NUMBER OF A ROW]...]
"""

import sys
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle, product

import joblib
import numpy as np

import designs
import expanders
from designs.simulation.seeds import stream

DESIGNS = {
    "plan": lambda: designs.plan(1000, 5, "recovery").build("binary"),
    "81 pools": lambda: designs.from_graph(expanders.reed_solomon(9, 3, 9, 384), "binary"),
    "48 pools": lambda: designs.from_graph(expanders.reed_solomon(8, 3, 6, 384), "binary"),
    "32 pools": lambda: designs.plan(384, 2, "recovery").build("binary"),
    "RS(29,3)": lambda: designs.from_graph(expanders.reed_solomon(29, 3, 20, 20_000), "binary"),
    "2^20": lambda: designs.plan(2**20, 10, "recovery").build("binary"),
    "twice": lambda: design("48 pools")[np.tile(np.arange(48), 2)],
    "greedy": lambda: designs.from_graph(expanders.greedy(200, 2000, 10), "binary").shuffled(),
    "Gaussian": lambda: designs.gaussian(100, 400),
    "9 pools": lambda: designs.from_graph(expanders.reed_solomon(3, 3, 3, 15), "binary"),
    "blur": lambda: designs.from_matrix(np.exp(-(np.subtract.outer(*[range(100)] * 2) ** 2) / 18)),
    "random": lambda: designs.from_graph(expanders.random_left_regular(100, 2000, 8, 0), "binary"),
}


BUILT = {}


def design(name):
    # A function under functools.cache could not travel to the workers.
    if name not in BUILT:
        BUILT[name] = DESIGNS[name]()
    return BUILT[name]


@dataclass
class Trial:
    """A signal and its readings with unit noise, which a kind of readings goes on to spoil."""

    X: designs.Design
    rng: np.random.Generator
    support: np.ndarray
    values: np.ndarray
    sigma: float = 1.0
    wrong: list = field(default_factory=list)
    """The rows that a right answer names as wrong readings."""
    nonnegative: bool = True
    bar_applies: bool = False
    """Whether an error bar that misses the truth counts as a wrong answer."""

    def __post_init__(self):
        self.s = self.support.size
        self.clean = self.X.columns(self.support) @ self.values
        self.noise = self.rng.standard_normal(self.clean.size)
        self.y = self.clean + self.noise

    def row(self, loud):
        return self.rng.choice(np.flatnonzero((self.clean > 0) == loud))


def scattered(X, rng, count=4, low=20, high=100):
    support = rng.choice(X.shape[1], count, replace=False)
    return Trial(X, rng, support, rng.uniform(low, high, count))


def spoilt(spoil, **signal):
    def draw(X, rng):
        trial = scattered(X, rng, **signal)
        spoil(trial)
        return trial

    return draw


def raised(t):
    t.wrong = [t.rng.integers(t.y.size)]
    t.y[t.wrong] += 50


def zeroed(t):
    t.wrong = [t.row(loud=True)]
    t.y[t.wrong] = 0


def swapped(t):
    t.wrong = [t.row(loud=True), t.row(loud=False)]
    t.y[t.wrong] = t.y[t.wrong[::-1]]


def missing(t):
    t.y[t.rng.integers(t.y.size)] = np.nan


def counts(t):
    t.y = t.rng.poisson(t.clean) + t.noise


def yes_no(t):
    t.y, t.sigma, t.values = 1.0 * (t.clean > 0), 0.2, np.ones(t.s)
    t.y[t.row(loud=True)] = 0


def baseline(t):
    t.y += t.rng.uniform(0.05, 2) * (t.X @ np.ones(t.X.shape[1]))


def stray_pool(t):
    t.y = t.clean * np.exp(0.5 * t.noise)
    t.wrong = [t.row(loud=False)]
    t.y[t.wrong], t.sigma = t.values.min() * t.rng.uniform(0.1, 1), t.values.min() / 10


def readings(change):
    """A kind that replaces the readings by a function of the trial."""
    return lambda t: setattr(t, "y", change(t))


def five_decades(X, rng):
    t = Trial(X, rng, rng.choice(X.shape[1], 4, replace=False), 10 ** rng.uniform(0, 5, 4))
    t.y = t.clean * (1 + 0.1 * t.noise)
    t.sigma = np.median(t.y[t.clean > 0]) / 5
    return t


def consecutive(X, rng, count=30):
    return Trial(
        X, rng, rng.integers(X.shape[1] - count) + np.arange(count), rng.uniform(5, 10, count)
    )


def aligned_run(X, rng):
    t = Trial(X, rng, 32 * rng.integers(2**15) + np.arange(32), np.full(32, rng.uniform(5, 10)))
    t.s = 33
    return t


def two_hits_on_a_baseline(X, rng):
    t = Trial(X, rng, 3 * rng.integers(5) + rng.choice(3, 2, replace=False), np.full(2, 100.0))
    t.y += 100
    return t


def close_together(X, rng):
    return Trial(X, rng, rng.integers(10, 88) + np.array([0, 2]), np.full(2, 10.0))


def closest_columns(X, rng):
    t = Trial(X, rng, np.array([450, 1394]), np.array([3.2, -3.2]))
    t.nonnegative = False
    return t


def rounded(t):
    t.y, t.sigma, t.bar_applies = t.clean.round(2), 0.003, True


def compressible(X, rng):
    p = X.shape[1]
    t = Trial(X, rng, rng.permutation(p), 10 ** rng.uniform(2, 4) / np.arange(1.0, p + 1) ** 2)
    t.s = None
    return t


# (what is wrong, design, how a trial is drawn)
KINDS = [
    ("nothing", "plan", scattered),
    ("one reading raised by 50", "plan", spoilt(raised)),
    ("nothing", "81 pools", scattered),
    ("two readings swapped", "81 pools", spoilt(swapped)),
    ("one reading entered as 0", "81 pools", spoilt(zeroed)),
    ("one reading missing", "81 pools", spoilt(missing)),
    ("Poisson counts", "81 pools", spoilt(counts)),
    ("30 consecutive entries of 5 to 10", "RS(29,3)", consecutive),
    ("an aligned run of 32 equal entries", "2^20", aligned_run),
    ("yes/no results, one false negative", "48 pools", spoilt(yes_no)),
    ("loads over five decades, sigma too large", "48 pools", five_decades),
    ("a baseline from every sample", "32 pools", spoilt(baseline, count=2)),
    ("2 loads with 50% scatter, a stray pool", "48 pools", spoilt(stray_pool, count=2)),
    ("a constant background of 30", "81 pools", spoilt(readings(lambda t: t.y + 30))),
    (
        "a gain error of 10%",
        "48 pools",
        spoilt(readings(lambda t: t.y + t.clean * t.rng.normal(0, 0.1, 48))),
    ),
    ("one reading raised by 50", "48 pools", spoilt(raised)),
    ("entries near the limit", "48 pools", spoilt(lambda t: None, low=1, high=4)),
    ("9 consecutive entries of 5 to 10", "48 pools", partial(consecutive, count=9)),
    (
        "counts over a background of 0.2",
        "48 pools",
        spoilt(readings(lambda t: t.rng.poisson(t.clean + 0.2))),
    ),
    (
        "readings below 3 given as 0",
        "48 pools",
        spoilt(readings(lambda t: t.y * (t.y > 3)), low=1, high=12),
    ),
    ("12 entries", "48 pools", spoilt(lambda t: None, count=12)),
    ("40 entries", "48 pools", spoilt(lambda t: None, count=40)),
    ("noise of 1.3 sigma", "48 pools", spoilt(readings(lambda t: t.clean + 1.3 * t.noise))),
    ("noise of 2 sigma", "81 pools", spoilt(readings(lambda t: t.clean + 2 * t.noise))),
    (
        "Student's noise, 3 degrees of freedom",
        "81 pools",
        spoilt(readings(lambda t: t.clean + t.rng.standard_t(3, 81) / 3**0.5)),
    ),
    (
        "a drift of 4 sigma over the plate",
        "81 pools",
        spoilt(readings(lambda t: t.y + np.linspace(0, 4, 81))),
    ),
    (
        "a detector that saturates at 80",
        "81 pools",
        spoilt(readings(lambda t: np.minimum(t.y, 80))),
    ),
    ("negative readings clipped to 0", "81 pools", spoilt(readings(lambda t: np.maximum(t.y, 0)))),
    (
        "5% spills into the next pool",
        "greedy",
        spoilt(readings(lambda t: t.y + 0.05 * np.roll(t.clean, 1))),
    ),
    ("all readings one pool late", "48 pools", spoilt(readings(lambda t: np.roll(t.y, 1)))),
    (
        "each pool twice, with a shared error",
        "twice",
        spoilt(readings(lambda t: t.clean + np.tile(t.noise[:48], 2))),
    ),
    ("a compressible signal", "greedy", compressible),
    ("one reading raised by 50", "Gaussian", spoilt(raised)),
    ("two equal hits on a baseline", "9 pools", two_hits_on_a_baseline),
    ("two entries of 10, two columns apart", "blur", close_together),
    ("±3.2 on the two closest columns", "random", closest_columns),
    ("no noise, rounded to two decimals", "plan", spoilt(rounded)),
    (
        "10% leaks into the next pool",
        "plan",
        spoilt(readings(lambda t: t.y + 0.1 * np.roll(t.clean, 1))),
    ),
]
OPTIONS = list(product([True, False], repeat=3))


def outcome(t, with_s, with_sigma, nonnegative):
    """(right and reliable, reliable and wrong)."""
    s, sigma = t.s if with_s else None, t.sigma if with_sigma else None
    result = designs.recover(t.X, t.y, s, sigma, nonnegative=nonnegative and t.nonnegative)
    missed = abs(t.values[~np.isin(t.support, result.support)])
    has_false = not np.isin(result.support, t.support).all()
    wrong = has_false or (missed > result.detection_limit).any()
    if result.error_bar is not None and t.bar_applies:
        wrong |= abs(result.coef[t.support] - t.values).max() > result.error_bar
    named = np.isin(t.wrong, result.outliers).all()
    return result.reliable and not wrong and named, result.reliable and wrong


def rates(index, trials):
    """The shares of the two outcomes, with `sigma` and without."""
    kind, name, draw = KINDS[index]
    drawn = [draw(design(name), stream(kind, name, trial)) for trial in range(trials)]
    groups = ([option for option in OPTIONS if option[1] == given] for given in (True, False))
    return [
        np.mean([outcome(t, *option) for t, option in zip(drawn, cycle(group))], axis=0)
        for group in groups
    ]


def main(trials=200, *rows):
    chosen = [i for i in range(len(KINDS)) if not rows or str(i + 1) in rows]
    print("| readings | design | right with `sigma` | right without | reliable and wrong |")
    print("|---|---|---|---|---|")
    pool = joblib.Parallel(-1, return_as="generator")
    for i, table in zip(
        chosen, pool(joblib.delayed(rates)(i, int(trials)) for i in chosen), strict=True
    ):
        right, wrong = np.transpose(table)
        shares = " | ".join(f"{share:.1%}" for share in (*right, wrong.max()))
        print(f"| {KINDS[i][0]} | {KINDS[i][1]} | {shares} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

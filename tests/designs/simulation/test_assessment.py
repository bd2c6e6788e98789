from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import designs
import expanders
from designs.simulation import decoding_trials, intervals
from designs.simulation.decoding_trials import judge
from designs.simulation.signals import Signal

X = designs.from_graph(expanders.reed_solomon(7, 3), "binary")


def test_the_count_is_that_of_decoding_the_same_readings_by_hand():
    supports, readings = [], []

    def signal(rng, p, s):
        supports.append(np.sort(rng.choice(p, s, replace=False)))
        return supports[-1], np.full(s, 2.2)

    def noise(rng, clean):
        readings.append(clean + rng.standard_normal(clean.size))
        return readings[-1]

    measured = designs.assess(X, 2, 1, signal=signal, noise=noise, trials=25, jobs=1)
    answers = [designs.recover(X, y, 2, 1) for y in readings]
    right = sum(
        a.reliable and np.array_equal(a.support, true)
        for a, true in zip(answers, supports, strict=True)
    )
    assert 3 < right == measured.successes < 25 == measured.trials == len(readings)
    assert sum(measured.failures.values()) == 25 - right
    assert measured.lower == pytest.approx(stats.beta.ppf(0.025, right, 26 - right))
    assert measured.upper == pytest.approx(stats.beta.ppf(0.975, right + 1, 25 - right))


@pytest.mark.parametrize(
    ("support", "reliable", "outcome"),
    [
        ([3, 9], True, "success"),
        ([3, 5, 9], True, "success"),
        ([3, 5], True, "missed_entry"),
        ([9], True, "below_limit"),
        ([3, 4, 9], True, "false_entry"),
        ([4], True, "false_entry"),
        ([3, 9], False, "right_but_doubted"),
        ([3], False, "wrong_and_doubted"),
    ],
)
def test_an_answer_needs_the_large_entries_and_no_false_one(support, reliable, outcome):
    signal = Signal(np.array([9, 5, 3]), np.array([-4.0, 0.1, 3.0]))
    answer = SimpleNamespace(reliable=reliable, detection_limit=3.5)
    answer.support, answer.values = np.array(support), np.ones(len(support))
    assert judge(answer, signal, 2) == outcome


def test_the_split_by_signal_counts_each_kind_of_support(monkeypatch):
    def judge_by_shape(answer, signal, s):
        gaps = set(np.diff(np.sort(signal.support)))
        return "missed_entry" if gaps == {1} else "false_entry" if len(gaps) == 1 else "success"

    monkeypatch.setattr(decoding_trials, "judge", judge_by_shape)
    split = designs.assess(X, 4, 0.1, trials=8, jobs=1).by_signal
    assert split["uniform"].successes == split["uniform"].trials == 3
    assert split["runs"].failures["missed_entry"] == split["runs"].trials == 3
    assert split["strided"].failures["false_entry"] == split["strided"].trials == 2


@pytest.mark.parametrize("rates", [(1, 0.85, 1), (0.99, 0.99, 0.2), (0, 0, 0.01), (0.5, 0.5, 0.5)])
@pytest.mark.parametrize("trials", [7, 60])
def test_the_interval_covers_the_mean_of_rates_that_take_turns(rates, trials):
    chances, law = np.resize(rates, trials), np.ones(1)
    for chance in chances:
        law = np.convolve(law, [1 - chance, chance])
    found = [intervals.rate(count, trials) for count in range(trials + 1)]
    assert law @ [each.low <= chances.mean() <= each.high for each in found] >= 0.95


def test_a_run_resumes_from_its_folder_and_refuses_a_changed_function(tmp_path):
    done = []

    def assess(size):
        def signal(rng, p, s):
            return rng.choice(p, s, replace=False), np.full(s, size)

        settings = {"folder": tmp_path, "jobs": 1, "progress": lambda *count: done.append(count)}
        return designs.assess(X, 2, 1, signal=signal, trials=25, **settings)

    whole, journal = assess(2.2), tmp_path / "journal.jsonl"
    done.clear()
    journal.write_bytes(journal.read_bytes()[:-9])
    assert assess(2.2) == whole
    assert done == [(0, 1), (1, 1)]
    with pytest.raises(ValueError, match="other settings"):
        assess(3.0)


def test_the_seed_decides_the_result_and_the_jobs_do_not():
    def assess(seed, jobs):
        return designs.assess(X, 2, 1, 1.7, trials=21, seed=seed, jobs=jobs)

    assert assess(0, 1) == assess(0, 2) != assess(1, 1)


def test_readings_that_no_signal_explains_are_failures_and_not_errors():
    assert designs.assess(X, 2, 0, noise=lambda rng, y: rng.normal(y), trials=3).successes == 0


def test_a_compressible_signal_may_show_its_tail():
    measured = designs.assess(X.normalized("l2"), 1, 0.05, 5, signal="compressible", trials=6)
    assert measured.successes >= 5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"s": 344}, "at most 343"),
        ({"sigma": -1}, "sigma must be at least 0"),
        ({"amplitude": 0}, "amplitude must be above 0"),
        ({"signal": "run"}, "one of uniform, runs"),
        ({"noise": "white"}, "one of gaussian"),
        ({"trials": 0}, "trials must be at least 1"),
        ({"signal": lambda rng, p, s: ([1, 1], [1, 2])}, "distinct columns"),
    ],
)
def test_bad_requests(change, message):
    with pytest.raises(ValueError, match=message):
        designs.assess(X, **{"s": 2, "sigma": 1, **change})


def test_the_command_prints_what_the_library_measures(cli, cli_json):
    designs.save(X, "x.npz")
    request = [
        "assess",
        "x.npz",
        "-s2",
        "--sigma=1",
        "--amplitude=1.7",
        "--nonnegative",
        "--trials=12",
    ]
    measured = designs.assess(X, 2, 1, 1.7, True, trials=12)
    found = cli_json(*request)
    assert [found[key] for key in ("successes", "lower", "failures")] == [
        measured.successes,
        measured.lower,
        measured.failures,
    ]
    text = cli(*request).stdout
    assert measured.statement in " ".join(text.split())
    assert max(map(len, text.splitlines())) <= 100
    assert "uniform, runs, strided" in cli("assess", "--help").stdout

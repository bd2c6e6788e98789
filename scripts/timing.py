"""The stopwatch that the benchmarks share."""

from time import perf_counter


def best_time(call, repeats=3):
    """The shortest of several runs, in seconds, and the last result."""
    times, result = [], None
    for _ in range(repeats):
        del result  # Every run must get fresh memory.
        start = perf_counter()
        result = call()
        times.append(perf_counter() - start)
    return min(times), result

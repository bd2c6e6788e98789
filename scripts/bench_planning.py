"""Time the `plan` command beside a bare start of Python with numpy, and `greedy` beside a draw."""

import subprocess
import sys
from functools import partial
from timeit import repeat

import expanders

REQUESTS = ["-p 384 -s 2", "-p 1000000000 -s 20", f"-p {2**63 - 1} --rows {10**18}"]
SHAPES = [(384, 2048, 6), (5000, 100_000, 12)]


def seconds(task):
    return min(repeat(task, number=1, repeat=4))


def run(*arguments):
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def main():
    start = seconds(partial(run, "-c", "import numpy"))
    for request in REQUESTS:
        time = seconds(partial(run, "-m", "designs", "plan", *request.split()))
        print(f"plan {request}: {time:.2f} s, {time / start:.1f} times importing numpy")
    for shape in SHAPES:
        time = seconds(partial(expanders.greedy, *shape))
        draw = seconds(partial(expanders.random_left_regular, *shape))
        print(f"greedy{shape}: {time:.2f} s, {time / draw:.0f} times a random graph")


if __name__ == "__main__":
    main()

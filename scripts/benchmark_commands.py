"""Whole commands beside a bare start of Python with numpy, and `greedy` beside a random draw."""

import subprocess
import sys
from functools import partial
from tempfile import TemporaryDirectory

from timing import best_time

import expanders

COMMANDS = [
    "--help",
    "plan -p 384 -s 2",
    "plan -p 1000000000 -s 20",
    f"plan -p {2**63 - 1} --rows {10**18}",
    "build -p 2000 -s 3 -o x.npz",
    "build --family guv --q 16 --k 4 --m 2 --h 2 -o x.npz",
    "build --family reed-solomon --q 9 --k 3 -o x.npz",
]
SHAPES = [(384, 2048, 6), (5000, 100_000, 12)]


def python_seconds(*arguments):
    with TemporaryDirectory() as folder:
        options = {"check": True, "capture_output": True, "cwd": folder}
        return best_time(partial(subprocess.run, [sys.executable, *arguments], **options))[0]


start = python_seconds("-c", "import numpy")
for command in COMMANDS:
    seconds = python_seconds("-m", "designs", *command.split())
    print(f"{command}: {seconds:.2f} s, {seconds / start:.1f} times importing numpy")
for shape in SHAPES:
    seconds = best_time(partial(expanders.greedy, *shape))[0]
    draw = best_time(partial(expanders.random_left_regular, *shape))[0]
    print(f"greedy{shape}: {seconds:.2f} s, {seconds / draw:.0f} times a random graph")

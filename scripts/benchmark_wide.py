"""Time the commands and main functions at a usual size, and at ten times each of p, n and s.

Each cell runs in a process of its own, after one untimed run at a small size that loads the
kernels. A command's time is that of the whole process. Name tasks to run only those.
"""

import argparse
import os
import subprocess
import sys
from contextlib import chdir
from dataclasses import asdict, astuple, dataclass, replace
from functools import cached_property
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

import designs
import expanders

SCRIPT = os.path.abspath(__file__)
DEGREE, SIGMA, AMPLITUDE = 8, 1.0, 5.0
LAM = 13.0  # About the noise level of binary columns of this degree.


@dataclass(frozen=True)
class Size:
    """A random binary graph, and noisy readings of one signal."""

    p: int
    n: int
    s: int

    @cached_property
    def X(self):
        return designs.from_graph(expanders.random_left_regular(self.n, self.p, DEGREE), "binary")

    @cached_property
    def beta(self):
        rng, beta = np.random.default_rng(0), np.zeros(self.p)
        sizes = rng.choice([-1, 1], self.s) * rng.uniform(AMPLITUDE, 2 * AMPLITUDE, self.s)
        beta[rng.choice(self.p, self.s, replace=False)] = sizes
        return beta

    @cached_property
    def y(self):
        return self.X @ self.beta + np.random.default_rng(1).normal(0, SIGMA, self.n)

    @property
    def samples(self):
        """A pooled batch has a two-hundredth of the columns as its samples, and s/10 positives."""
        return self.p // 200

    def write_files(self):
        designs.save(self.X, "x.npz")
        designs.save(self.X, "x.mtx")
        np.savetxt("y.csv", self.y)
        pools = designs.from_graph(expanders.greedy(self.n // 50, self.samples, 3), "binary")
        designs.save(pools, "pools.npz")
        positives = np.random.default_rng(2).permutation(self.samples) < self.s // 10
        np.savetxt("pools.csv", pools @ positives.astype(float) > 0, "%d")


SMALL, USUAL = Size(3000, 200, 2), Size(20_000, 1500, 10)
SIZES = {
    "usual": USUAL,
    "10 p": replace(USUAL, p=10 * USUAL.p),
    "10 n": replace(USUAL, n=10 * USUAL.n),
    "10 s": replace(USUAL, s=10 * USUAL.s),
}
FUNCTIONS = {
    "plan": lambda X, y, size: designs.plan(size.p, size.s),
    "greedy": lambda X, y, size: expanders.greedy(size.n, size.p, DEGREE),
    "signed": lambda X, y, size: X.signed(),
    "save": lambda X, y, size: designs.save(X, "saved.npz"),
    "load": lambda X, y, size: designs.load("x.mtx"),
    "expansion": lambda X, y, size: expanders.expansion(X.graph, 2 * size.s),
    "rip1": lambda X, y, size: designs.rip1(X, size.s),
    "udp": lambda X, y, size: designs.udp(X, size.s, 0.4),
    "recovery_threshold": lambda X, y, size: designs.recovery_threshold(X),
    "lasso": lambda X, y, size: designs.lasso(X, y, LAM),
    "lasso_path": lambda X, y, size: designs.lasso_path(X, y, np.geomspace(10 * LAM, LAM, 20)),
    "dantzig": lambda X, y, size: designs.dantzig(X, y, LAM),
    "basis_pursuit": lambda X, y, size: designs.basis_pursuit(X, X @ size.beta),
    "basis_pursuit, ε": lambda X, y, size: designs.basis_pursuit(X, y, epsilon=SIGMA * size.n**0.5),
    "recover": lambda X, y, size: designs.recover(X, y, size.s, SIGMA),
    "recover, no s or σ": lambda X, y, size: designs.recover(X, y),
    "signal_bounds": lambda X, y, size: designs.signal_bounds(X, size.beta, SIGMA, LAM),
}
COMMANDS = [
    "--help",
    "plan -p {p} -s {s}",
    "build -p {p} -s {s} --guarantee recovery -o built.npz",
    "build -p {p} -s {s} --guarantee typical --sigma 1 --amplitude 5 --no-measure -o built.npz",
    "info x.npz",
    "convert x.npz x.alist",
    "diff x.npz x.mtx",
    "verify x.npz -s {s} --certificate proof.json",
    "check x.npz proof.json",
    "recover x.npz y.csv -s {s} --sigma 1",
    "assess x.npz -s {s} --sigma 1 --amplitude 5",
    "oracle x.npz -s {s} --sigma 1 --bounds signal",
    "compare -p {p} -s {s} --rows {n} --no-sweep --jobs 1 -o report",
    "pool plan {samples} --prevalence {prevalence} --readings yes-no -o plan",
    "pool decode pools.npz pools.csv --readings yes-no",
]


def run_in_cell(name, size):
    if name == "files":
        return size.write_files()
    for each in (SMALL, size):
        readings = each.y  # Made before the clock starts.
        start = perf_counter()
        FUNCTIONS[name](each.X, readings, each)
    return print(perf_counter() - start)


def cell(arguments, limit):
    """The seconds and the peak memory of one process, which prints its time if it is a function."""
    is_function, start = arguments[0] == SCRIPT, perf_counter()
    command = ["timeout", str(limit), sys.executable, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in ((0,) if is_function else (0, 1, 3)):
        return {124: f"over {limit} s", 2: "refused"}.get(process.returncode, "failed")
    seconds = float(output) if is_function else perf_counter() - start
    return f"{seconds:.3g} s, {usage.ru_maxrss / 1000:,.0f} MB"


def column(size, functions, commands, limit):
    numbers = list(map(str, astuple(size)))
    words = {**asdict(size), "samples": size.samples, "prevalence": size.s / 10 / size.samples}
    with TemporaryDirectory() as folder, chdir(folder):
        subprocess.run([sys.executable, SCRIPT, "--cell", "files", *numbers], check=True)
        tasks = [[SCRIPT, "--cell", name, *numbers] for name in functions]
        tasks += [["-m", "designs", *command.format(**words).split()] for command in commands]
        cells = []
        for task in tasks:
            cells.append(cell(task, limit))
            print(size, *task[2:4], cells[-1], file=sys.stderr)
        return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=[""], help="how their names begin")
    parser.add_argument("--limit", type=int, default=120, help="seconds for one cell")
    parser.add_argument("--size", action="append", choices=SIZES, help="only this column")
    parser.add_argument("--cell", nargs=4, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.cell:
        name, *numbers = arguments.cell
        run_in_cell(name, Size(*map(int, numbers)))
        return
    functions, commands = (
        [name for name in names if name.startswith(tuple(arguments.tasks))]
        for names in (FUNCTIONS, COMMANDS)
    )
    sizes = arguments.size or list(SIZES)
    columns = [column(SIZES[name], functions, commands, arguments.limit) for name in sizes]
    print("| task |", " | ".join(sizes), "|\n" + "|---" * (1 + len(sizes)) + "|")
    for cells in zip([*functions, *(f"`{line}`" for line in commands)], *columns, strict=True):
        print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    main()

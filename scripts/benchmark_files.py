"""Time and memory of saving and loading, beside SciPy's and NumPy's own readers and writers.

    scripts/run python scripts/benchmark_files.py [--stream]

Each measurement has a process of its own, so that its peak memory is its own. Needs Linux or macOS.
"""

import argparse
import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

import numpy as np
from scipy import io, sparse

import designs
import expanders
from designs.cli.output import print_table

PEERS: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "npz": (lambda path, X: sparse.save_npz(path, X.tocsc(), compressed=False), sparse.load_npz),
    "mtx": (lambda path, X: io.mmwrite(path, X.tocsc()), lambda path: io.mmread(path).tocsc()),
    "mat": (lambda path, X: io.savemat(path, {"X": X.tocsc()}), io.loadmat),
    "npy": (lambda path, X: np.save(path, X.toarray()), np.load),
    "csv": (
        lambda path, X: np.savetxt(path, X.toarray(), "%.17g", ","),
        lambda path: np.loadtxt(path, delimiter=","),
    ),
}
OURS = (lambda path, X: designs.save(X, path), lambda path: designs.load(path, transpose=False))
EVERY_CELL = ("npy", "csv")


def design(extension: str, entries: int) -> designs.Design:
    """A graph with so many stored entries: cells of a table, or else non-zeros."""
    degree = 10 if extension in EVERY_CELL else 50
    per_column = 101 * degree if extension in EVERY_CELL else degree
    return designs.from_graph(expanders.reed_solomon(101, 4, degree, -(-entries // per_column)))


def work(path: Path, entries: int, saving: bool, peer: bool) -> tuple[float, float]:
    """Processor seconds over all threads, and the process's peak memory in MB."""
    extension = path.suffix[1:]
    save, load = PEERS[extension] if peer else OURS
    warm_up = path.with_stem("warm-up")
    save(warm_up, design(extension, 10**4))
    load(warm_up)
    start = process_time()
    if saving:
        save(path, design(extension, entries))
    else:
        load(path)
    unit = 1e-6 if sys.platform == "darwin" else 1024e-6
    return process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def measure(path: Path, entries: int, *, saving: bool) -> list[str]:
    def alone(path: Path, peer: bool) -> tuple[float, float]:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            return pool.submit(work, path, entries, saving, peer).result()

    seconds, peak = alone(path, peer=False)
    if path.suffix[1:] not in PEERS:
        return [f"{seconds:.2f}", "", f"{peak:.0f}", ""]
    peer_seconds, peer_peak = alone(path.with_stem("peer") if saving else path, peer=True)
    return [f"{seconds:.2f}", f"{seconds / peer_seconds:.1f}", f"{peak:.0f}", f"{peer_peak:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stream", action="store_true", help="only write 10^8 edges")
    stream = parser.parse_args().stream
    rows = []
    for extension in ("npz", "mtx") if stream else (*PEERS, "alist"):
        for power in (8,) if stream else (6, 7):
            with TemporaryDirectory() as folder:
                path = Path(folder, f"x.{extension}")
                for saving in (True,) if stream else (True, False):
                    figures = measure(path, 10**power, saving=saving)
                    size = f"{path.stat().st_size / 1e6:.0f}"
                    rows.append(
                        [extension, f"10^{power}", size, "save" if saving else "load", *figures]
                    )
    headers = ["format", "entries", "file MB", "step", "CPU s", "× peer", "peak MB", "peer's MB"]
    print_table(headers, rows)


if __name__ == "__main__":
    main()

"""Print the table of docs/choosing.md, and draw its figure."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import designs
from designs.guarantees.transition import gaussian_transition
from designs.planning import context

CASES = [(1000, 5), (10**4, 10), (10**6, 10), (10**6, 50), (10**9, 20)]
COLOURS = {"expander": "#d55e00", "oracle": "#0072b2", "recovery": "#009e73"}
FIGURE = Path(__file__).parent.parent / "docs/figures/rows-against-s.png"


def print_table():
    print("| p | s | best GUV by its theorem | `expander` | `oracle` | `recovery` |")
    print("|---|---|---|---|---|---|")
    for p, s in CASES:
        cells = [f"{p:,}", str(s), f"{context.guv_by_theorem(p, s).n:,}"]
        for guarantee in COLOURS:
            plain = designs.plan(p, s, guarantee, family="reed-solomon")
            cells.append(f"{designs.plan(p, s, guarantee).n:,} ({plain.n:,})")
        print("|", " | ".join(cells), "|")


def draw(axes, p):
    sparsities = np.unique(np.geomspace(1, p**0.5, 120).round().astype(int)).tolist()
    for guarantee, colour in COLOURS.items():
        rows = [designs.plan(p, s, guarantee).n for s in sparsities]
        axes.loglog(sparsities, rows, color=colour, label=f"{guarantee} plan")
    random = [context.random_by_union_bound(p, s).n for s in sparsities]
    axes.loglog(sparsities, random, "--", color=COLOURS["expander"], label="random expander, 99%")
    gaussian = [gaussian_transition(p, s) for s in sparsities]
    axes.loglog(sparsities, gaussian, "--", color=COLOURS["recovery"], label="Gaussian, typical")
    axes.axhline(p, color="0.3", linewidth=1, linestyle=":", label="n = p")
    axes.set(title=f"p = {p:,}", xlabel="non-zeros s", xlim=(1, p**0.5), ylim=(5, 4 * p))
    axes.grid(alpha=0.25)


def main():
    print_table()
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    panels = figure.subplots(1, 2)
    for axes, p in zip(panels, (10**4, 10**9), strict=True):
        draw(axes, p)
    panels[0].set_ylabel("rows n")
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=6, frameon=False, fontsize=9)
    FIGURE.parent.mkdir(exist_ok=True)
    figure.savefig(FIGURE, dpi=110, metadata={"Software": None})


if __name__ == "__main__":
    main()

"""Plot recall against latency. Arguments: the file, and {name: [milliseconds, recall]} as JSON."""

import json
import sys

import matplotlib.pyplot as plt
from matplotlib.ticker import LogLocator, NullFormatter

COLOURS = {"pg_memory": "#0072b2", "LangGraph": "#009e73", "Mem0": "#d55e00"}
MARKERS = "o^s"


def main(path: str, points: dict[str, list[float]]) -> None:
    # Text stays text and ids stay the same, so the file is small and changes only with the data.
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "plot", "font.size": 9})
    figure, axes = plt.subplots(figsize=(7, 3.2), layout="constrained")
    for product, colour in COLOURS.items():
        names = [name for name in points if name.startswith(product)]
        for name, marker in zip(names, MARKERS, strict=False):
            axes.plot(*points[name], marker, color=colour, markersize=8, alpha=0.85, label=name)
    times = [took for took, _ in points.values()]
    axes.set(xscale="log", xlim=(min(times) / 2, max(times) * 2), ylim=(0, 1))
    axes.set(xlabel="search, p50 ms (log scale)", ylabel="evidence recall@10 on LoCoMo")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))

"""The figures as Markdown tables and as a chart."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean

from benchmarks.compiler.contenders import PLAIN_LOOPS
from benchmarks.compiler.kernel_runs import Failure, Row

TITLES = {
    "hooplc": "hooplc",
    "mlir": "hooplc, MLIR",
    "numba checked": "Numba, boundscheck",
    "cpython": "CPython",
}


def table_line(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def _figure(value: float) -> str:
    return f"{value:.2f}" if value < 10 else f"{value:,.0f}"


def _ratios(row: Row) -> dict[str, float]:
    ratios = {
        title: row.run[key] / row.run["numba"] for key, title in TITLES.items() if key in row.run
    }
    ratios["Compile time"] = row.first_call["hooplc"] / row.first_call["numba"]
    return ratios


def heading(*titles: str) -> str:
    return f"{table_line(*titles)}\n{table_line('---', *['---:'] * (len(titles) - 1))}"


def setting(*, avx2: bool) -> str:
    """A sentence on the machine and the versions."""
    facts = Path("/proc/cpuinfo").read_text() if platform.system() == "Linux" else ""
    name = next(iter(re.findall(r"model name\s*: (.*)", facts)), platform.machine())
    vectors = " with AVX2" if " avx2" in facts else ""
    if " avx512f" in facts:
        vectors = " limited to AVX2" if avx2 else " with AVX-512"
    versions = ", ".join(f"{each} {version(each)}" for each in ("NumPy", "llvmlite", "Numba"))
    return (
        f"The figures are from {os.cpu_count()} cores of an {name}{vectors}, under "
        f"{platform.system()},\nCPython {platform.python_version()}, {versions}."
    )


def line(row: Row | Failure) -> str:
    if isinstance(row, Failure) and row.of_cpython:
        return table_line(f"`{row.kernel.name}`", f"{row.of_cpython:.3f}")
    if isinstance(row, Failure):
        return f"- `{row.kernel.name}` fails under {row.contender}: {row.reason}"
    name = f"`{row.kernel.name}`{' (set aside)' if row.kernel.is_set_aside else ''}"
    return table_line(name, *map(_figure, [row.run["numba"] * 1000, *_ratios(row).values()]))


def _by_kind(rows: list[Row]) -> dict[str, list[Row]]:
    kinds = dict.fromkeys(row.kernel.module for row in rows)
    return {kind: [row for row in rows if row.kernel.module == kind] for kind in kinds}


def details(rows: list[Row]) -> str:
    """A table for each kind of kernel."""
    top = heading("Kernel", "Numba, ms", *_ratios(rows[0]))
    return "\n\n".join(
        "\n".join([f"### `{kind}`\n", top, *map(line, chosen)])
        for kind, chosen in _by_kind(rows).items()
    )


def summary(rows: list[Row]) -> str:
    """A table of the geometric means of each kind of kernel, and of the plain loops' two parts."""
    plain = [row for row in rows if row.kernel.module in PLAIN_LOOPS]
    others = _by_kind([row for row in rows if row.kernel.module not in PLAIN_LOOPS])
    groups = {
        "Plain loops, tuned on": [row for row in plain if not row.kernel.is_set_aside],
        "Plain loops, set aside": [row for row in plain if row.kernel.is_set_aside],
        **{f"`{kind}`": chosen for kind, chosen in others.items()},
        "**All**": rows,
    }
    lines = [heading("Kind", "Kernels", *_ratios(rows[0]), "Worst run", "Peak MB", "Numba's")]
    for title, chosen in groups.items():
        if chosen:
            columns = zip(*(_ratios(row).values() for row in chosen), strict=True)
            worst = max(_ratios(row)["hooplc"] for row in chosen)
            peaks = (max(r.peak_bytes[key] for r in chosen) / 1e6 for key in ("hooplc", "numba"))
            figures = *map(geometric_mean, columns), worst, *peaks
            lines.append(table_line(title, len(chosen), *map(_figure, figures)))
    return "\n".join(lines)


def draw(rows: list[Row], path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 1.3 + 0.15 * len(rows)), layout="constrained")
    axes = figure.subplots()
    rows = sorted(rows, key=lambda row: -row.run["hooplc"] / row.run["numba"])
    names = [row.kernel.name for row in rows]
    axes.axvline(1, color="black", linewidth=1, label="Numba")
    for key, marker in [("hooplc", "o"), ("numba checked", "x"), ("cpython", "s")]:
        if key in rows[0].run:
            ratios = [row.run[key] / row.run["numba"] for row in rows]
            axes.scatter(ratios, names, marker=marker, s=22, label=TITLES[key], zorder=3)
    axes.set(xscale="log", xlabel="run time as a multiple of Numba's (less is better)")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.tick_params(axis="y", labelsize=8)
    axes.margins(y=0.02)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(path, dpi=100, metadata={"Software": None})

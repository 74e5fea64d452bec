"""The figures as Markdown tables and as a chart."""

from statistics import geometric_mean

from benchmarks.compiler.kernel_runs import Row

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
    if row.peak_bytes:
        ratios["Peak memory"] = row.peak_bytes["hooplc"] / row.peak_bytes["numba"]
    return ratios


def heading(row: Row) -> str:
    titles = ["Kernel", "Numba, ms", *_ratios(row)]
    return f"{table_line(*titles)}\n{table_line('---', *['---:'] * (len(titles) - 1))}"


def line(row: Row) -> str:
    return table_line(
        f"`{row.name}`", *map(_figure, [row.run["numba"] * 1000, *_ratios(row).values()])
    )


def summary(rows: list[Row]) -> str:
    """The geometric mean of each kind of kernel, and then the mean and the worst of all."""
    kinds = {f"Mean of `{row.module}`": row.module for row in rows}
    groups = [
        *((t, geometric_mean, [r for r in rows if r.module == kind]) for t, kind in kinds.items()),
        ("Geometric mean", geometric_mean, rows),
        ("Worst", max, rows),
    ]
    lines = []
    for title, combine, chosen in groups:
        columns = zip(*(_ratios(row).values() for row in chosen), strict=True)
        cells = (f"**{_figure(combine(column))}**" for column in columns)
        lines.append(table_line(f"**{title}**", "", *cells))
    return "\n".join(lines)


def draw(rows: list[Row], path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 1.3 + 0.2 * len(rows)), layout="constrained")
    axes = figure.subplots()
    rows = sorted(rows, key=lambda row: -row.run["hooplc"] / row.run["numba"])
    names = [row.name for row in rows]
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

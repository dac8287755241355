"""Draws word error against CPU time from the rows that `benchmark.py --json` wrote."""

import json
from pathlib import Path

import click

from fixvox.lab.report import new_figure, svg


@click.command(help=__doc__)
@click.argument("rows_path", type=click.Path(exists=True, path_type=Path))
@click.argument("picture", type=click.Path(path_type=Path))
def main(rows_path: Path, picture: Path) -> None:
    rows = sorted(json.loads(rows_path.read_text()), key=lambda row: row["cpu_per_second"])
    figure = new_figure(6.4, 3.6)
    axes = figure.subplots()
    for decoder in dict.fromkeys(row["decoder"] for row in rows):
        own = [row for row in rows if row["decoder"] == decoder]
        points = [(row["cpu_per_second"], row["figures"]["wer"]) for row in own]
        axes.plot(*zip(*points, strict=True), marker="o", label=decoder)
        for row, point in zip(own, points, strict=True):
            if "=" not in row["setting"]:
                name = row["setting"].split(",")[0]
                axes.annotate(name, point, xytext=(3, 6), textcoords="offset points")
    axes.set(xscale="log", xlabel="CPU seconds per second of audio", ylabel="word error, %")
    axes.grid(alpha=0.3)
    axes.legend()
    picture.write_bytes(svg(figure))


if __name__ == "__main__":
    main()

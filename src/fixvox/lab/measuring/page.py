"""Shows a measurement of bits as terminal tables and as a page."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from fixvox.evaluation.figures import title_of
from fixvox.lab.cost import Cost
from fixvox.lab.measuring.findings import Findings
from fixvox.lab.measuring.tally import Entry
from fixvox.lab.report import Chart, Decision, Section, Table, new_figure
from fixvox.lab.report.formats import formats_section, formats_table
from fixvox.lab.tracing.traces import NETWORK_ROWS
from fixvox.plan import STAGES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TITLE = "Bits stored and bits kept"
_UNKNOWN = "-"
_INCHES_A_STAGE, _INCHES_AROUND = 0.26, 1.1
_INK, _STORED, _ENTROPY, _KEPT, _LOCAL = "#7d8590", "#8b949e55", "#58a6ff80", "#1f6feb", "#db6d28"
_LEGEND = (
    "Bits are for one value. Kept is the mutual information between the integer and the float64 "
    "value. Local figures give both the same input and the same stored Gaussians and weights, so "
    "they show this stage's own error; the others run from the audio on."
)
_BEST = (
    " The chart above shows stages 5 to 7 for the best Gaussians. Over all Gaussians, the SNR is "
    "that of far ones, which are clamped on purpose and reach no score."
)
_BLAME = (
    "The float64 scorer is made integer one part after another, and each part is charged with what "
    "it changes in the cost of a likely senone, in a typical block of frames. "
    "What the model loses by rounding or compression stands under the stored Gaussians and "
    "weights, and not under the stages that read them."
)
_TOO_FEW = f"{_UNKNOWN} marks a figure for which the data are too few, or never vary."


def as_text(bits: Findings) -> str:
    summary = summary_table(bits)
    notes = "\n".join([_scope(bits), *_scores(bits), *_caveats(summary)]) + "\n"
    opening = ["\n".join(bits.decision) + "\n", formats_table(bits.formats).render()]
    closing = [
        *([_blame_table(bits)] if bits.errors else []),
        *([Cost(bits.cost).table()] if bits.cost else []),
        *([_accuracy_table(bits)] if bits.accuracy else []),
    ]
    parts = [summary.render(), notes, *(table.render() for table in closing)]
    return "\n".join(opening * bool(bits.decision) + parts)


def sections(bits: Findings) -> list[Section]:
    summary, entropies = summary_table(bits), _entropy_table(bits)
    plan = ", ".join(f"{key} = {value}" for key, value in bits.plan.items())
    opening: list[Decision | str] = [Decision(bits.decision)] if bits.decision else []
    charts = [
        Chart(pipeline_figure(bits), f"{TITLE} in each stage"),
        Chart(_snr_figure(bits), "Local and cumulative SNR of each stage"),
    ]
    return [
        Section("", [*opening, _scope(bits)]),
        *([formats_section(bits.formats)] if bits.formats else []),
        *([Section("Accuracy", [_accuracy_table(bits)])] if bits.accuracy else []),
        *([Section("Where the error arises", [_BLAME, _blame_table(bits)])] if bits.errors else []),
        *([Cost(bits.cost).section()] if bits.cost else []),
        Section("Each stage", [_LEGEND, *charts, summary, *_caveats(summary)]),
        Section(
            "Where errors cascade",
            [
                "A stage whose cumulative SNR lies well below its local one inherits its error."
                + _BEST * (len(bits.stages) == len(STAGES)),
                _error_table(bits),
                *_scores(bits),
            ],
        ),
        Section(
            "Ranges",
            [
                "Used is log2 of the range of the codes. Span is log2 of the range of the float64 "
                "values, counted in the unit beside it, and bound is what the data-path plan "
                "allows for that.",
                _range_table(bits),
            ],
        ),
        Section(
            "Entropy",
            [
                "h is the differential entropy of the float64 values, and h - log2(step) the "
                "entropy that an unclamped quantiser with this step would give. The rate allows "
                "for a stream's past; ≤ marks codes too varied for the past to show. Taylor's "
                "exponent is 0.5 for independent symbols, and nears 1 where they come in bursts.",
                entropies,
                *_caveats(entropies),
            ],
        ),
        Section("Plan", [plan]),
    ]


def _scope(bits: Findings) -> str:
    files = f"{bits.files} file{'s' * (bits.files > 1)}"
    mode = "live" if bits.live else "whole"
    text = f"{bits.audio_seconds:.1f} s of audio in {files}; {bits.task}, {mode}"
    if not bits.network:
        return f"{text}; no network."
    weights, activations = (bits.network[0][key] for key in ("weight_bits", "activation_bits"))
    return f"{text}; a network with {weights}-bit weights and {activations}-bit activations."


def _scores(bits: Findings) -> list[str]:
    if len(bits.stages) < len(STAGES):  # a front end alone
        return []
    scores, shared = bits["acoustic"], bits["path"]["shared_hypotheses"]
    text = (
        f"Senone posteriors: cross-entropy {scores['cross_entropy_bits']:.3f} bits, "
        f"KL divergence {scores['kl_bits']:.4f} (local {scores['local']['kl_bits']:.4f})."
    )
    return [text if shared is None else f"{text} The searches share {shared:.0%} of their paths."]


def source_title(name: str) -> str:
    if name in STAGES:
        return f"stage {STAGES.index(name) + 1}, {name}"
    return "the features: all that comes before stage 5" if name == "features" else f"the {name}"


def _blame_table(bits: Findings) -> Table:
    rows = [
        [source_title(each["name"]), f"{each['nats']:.3f}", f"{100 * each['share']:.1f}"]
        for each in bits.errors
    ]
    return Table(["source", "error, nats", "share %"], rows)


def _caveats(table: Table) -> list[str]:
    return [_TOO_FEW] if any(_UNKNOWN in row for row in table.rows) else []


def _stages(bits: Findings) -> dict[str, Entry]:
    """By label, in the order of the data path."""
    stages = {}
    for number, stage in enumerate(bits.stages, 1):
        stages[f"{number} {stage['name']}"] = stage
        for row in bits.network:
            if NETWORK_ROWS[row["name"]] == stage["name"]:
                stages[row["name"].replace(".", " ")] = row
    return stages


def _rows(bits: Findings) -> Iterator[tuple[str, Entry]]:
    """Each stage, and after it any part that is measured apart."""
    for label, stage in _stages(bits).items():
        yield label, stage
        if "best" in stage:
            yield f"{label}, best {bits.plan['top_n']}", stage["best"]
        if "used" in stage:
            yield f"{label}, in use", stage["used"]


def _cells(figures: Entry | None, *keys: str, digits: int = 1) -> list[str]:
    known = figures or {}  # a stage that saw no values has no local figures

    def cell(key: str) -> str:
        if known.get(key) is not None:
            return f"{known[key]:z.{digits}f}"
        return "exact" if known.get("exact") and key in ("snr_db", "effective_bits") else _UNKNOWN

    return [cell(key) for key in keys]


def _percent(share: float | None) -> str:
    if share is None:
        return _UNKNOWN
    return "0" if share == 0 else "<0.01" if share < 1e-4 else f"{100 * share:.2f}"


def summary_table(bits: Findings) -> Table:
    header = ["stage", "stored", "used", "entropy", "kept", "local kept", "SNR dB", "local SNR"]
    rows = [
        [
            *(label, str(stage["stored_bits"])),
            *_cells(stage, "used_bits", "entropy_bits", "kept_bits"),
            *_cells(stage["local"], "kept_bits"),
            *_cells(stage, "snr_db"),
            *_cells(stage["local"], "snr_db"),
            _percent(stage["saturated"]),
        ]
        for label, stage in _rows(bits)
    ]
    return Table([*header, "saturated %"], rows)


def _error_table(bits: Findings) -> Table:
    keys, titles = ("kept_bits", "snr_db", "effective_bits"), ("kept", "SNR dB", "effective bits")
    rows = [
        [label, *_cells(stage, *keys), *_cells(stage["local"], *keys)]
        for label, stage in _rows(bits)
    ]
    return Table(["stage", *titles, *(f"local {title}" for title in titles)], rows)


def _range_table(bits: Findings) -> Table:
    rows = [
        [
            *(label, str(stage["stored_bits"])),
            *_cells(stage, "used_bits", "headroom_bits", "span_bits", "bound_bits"),
            *(stage["span_unit"], f"{stage['saturated_count'] or 0:,}", f"{stage['values']:,}"),
        ]
        for label, stage in _stages(bits).items()
    ]
    header = ["stage", "stored", "used", "headroom", "span", "bound", "unit", "saturated", "of"]
    return Table(header, rows, "lrrrrrl")


def _entropy_table(bits: Findings) -> Table:
    rows = [
        [
            label,
            *_cells(stage, "entropy_bits", "differential_entropy_bits", "predicted_entropy_bits"),
            "≤ " * bool(stage["entropy_rate_is_bound"]) + _cells(stage, "entropy_rate_bits")[0],
            *_cells(stage, "taylor_exponent", digits=2),
        ]
        for label, stage in _stages(bits).items()
    ]
    return Table(["stage", "entropy", "h", "h - log2(step)", "rate", "Taylor's exponent"], rows)


def _accuracy_table(bits: Findings) -> Table:
    rows = [
        [
            f"{title_of(figure['name'])}, {figure['unit']}",
            *_cells(figure, "integer", "float64"),
            f"{figure['delta']:+z.1f}",
            f"{figure['delta_low']:+z.1f} to {figure['delta_high']:+z.1f}",
        ]
        for figure in bits.accuracy
    ]
    return Table(["accuracy", "integer", "float64", "change", "95 % interval"], rows)


def pipeline_figure(bits: Findings) -> "Figure":
    """In colours that show on a light page and on a dark one."""
    stages = _stages(bits)
    figure = new_figure(height=_INCHES_AROUND + _INCHES_A_STAGE * len(stages))
    axes, places = figure.subplots(), np.arange(len(stages))
    for key, label, colour in (
        ("stored_bits", "stored", _STORED),
        ("entropy_bits", "entropy", _ENTROPY),
        ("kept_bits", "kept", _KEPT),
    ):
        axes.barh(places, _numbers(stages.values(), key), 0.75, color=colour, label=label)
    for place, length in enumerate(_numbers(stages.values(), "kept_bits")):
        if length >= 2.2:
            axes.text(0.25, place, f"{length:.1f}", va="center", color="white", fontsize=9)
    axes.set_xticks(range(0, max(16, *(row["stored_bits"] for row in stages.values())) + 1, 4))
    _dress(axes, list(stages), "bits for one value")
    return figure


def _snr_figure(bits: Findings) -> "Figure":
    stages = _stages(bits)
    figure = new_figure(height=_INCHES_AROUND + _INCHES_A_STAGE * len(stages))
    axes, places = figure.subplots(), np.arange(len(stages))
    shown = [stage.get("best", stage) for stage in stages.values()]
    for shift, label, colour, rows in (
        (-0.19, "local", _LOCAL, [stage["local"] for stage in shown]),
        (0.19, "cumulative", _KEPT, shown),
    ):
        axes.barh(places + shift, _numbers(rows, "snr_db"), 0.38, color=colour, label=label)
    for place, stage in enumerate(shown):
        if stage["local"] and stage["local"].get("exact"):
            colour, shift = (_INK, 0) if stage["exact"] else (_LOCAL, -0.25)
            axes.text(0, place + shift, " exact", va="center", color=colour, fontsize=9)
    _dress(axes, list(stages), "SNR, dB")
    return figure


def _numbers(stages: Iterable[Entry], key: str) -> Any:
    return np.array([stage.get(key) if stage else None for stage in stages], np.float64)


def _dress(axes: Any, names: list[str], quantity: str) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.set_xlabel(quantity, color=_INK)
    axes.tick_params(colors=_INK, labelsize=9)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(_INK)
    axes.figure.legend(loc="outside upper right", ncols=3, frameon=False, labelcolor=_INK)

"""The cost model: what each counted event takes under a plan. docs/reference/cost.md states it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from fixvox.compiler.frontend.tables import Widths
from fixvox.frontend import Frontend
from fixvox.frontend.resolving import widths_of
from fixvox.lab.report import Section, Table, abbreviated
from fixvox.lab.report.decision import change_in_words
from fixvox.plan import Plan

Work = Counter[str]
"""How often each event happened."""

NETWORK, FEATURES, NETWORK_COSTS = "network", "features", "network costs"
WORD_BITS = 32

_LEGEND = (
    "This is the work that the core did on these recordings, for a second of audio. Multiplying a "
    "bits by b bits takes a times b bit operations, and an add or a comparison takes its width. "
    "Table bytes are read from the image, and memory bytes are read and written."
)

_Product = tuple[int, int]


class Price(NamedTuple):
    """Of one event in one stage."""

    event: str
    multiplies: Sequence[_Product] = ()  # the two operands' widths; a division counts as one
    adds: Sequence[int] = ()  # widths; so does a subtraction or a comparison
    table_bits: int = 0  # read from the image
    memory_bits: int = 0  # read and written
    spare: int = 0  # further multiplies of the portable C, for which a circuit has wires or a table


def _front_end(plan: Widths) -> dict[str, list[Price]]:
    audio, fft, logspec = plan.audio, plan.fft, plan.logspec
    emphasised, turned, power = audio + 16, fft + 16, 2 * fft
    twiddle = [(fft, 16)] * 4
    return {
        "audio": [Price("samples", memory_bits=16 + audio)],
        "fft": [
            Price(
                "windowed_samples",
                [(audio, 16), (emphasised, 16)],
                [emphasised],
                table_bits=16,
                memory_bits=audio + 2 * emphasised + fft,
            ),
            Price("centred_samples", [(emphasised, 16)], [audio + 9, emphasised], 0, audio),
            Price("plain_samples", spare=1),
            Price("butterflies", twiddle, [turned] * 6, 32, 8 * fft),
            Price("split_pairs", twiddle, [fft + 1] * 4 + [turned] * 6, 32, 8 * fft),
            Price("levels", [(fft, fft)] * 2, [power]),
            Price("narrowed_points", spare=2),
            Price("summed_samples", [(audio, audio)], [audio + 14, 2 * audio + 14], 0, audio),
            Price(
                "wide_samples",
                [(audio, 16), (emphasised, 32), (32, 32)],
                [emphasised, 32],
                table_bits=32,
                memory_bits=audio + fft,
                spare=1,
            ),
            Price("wide_turns", [(fft, 32)] * 4, [fft] * 2, 64),
            Price("wide_terms", [(fft, 32)] * 4, [fft] * 4, 64, 4 * fft),
            Price("wide_sums", [], [fft] * 2),
            Price("wide_points", memory_bits=4 * fft),
        ],
        "logspec": [
            Price("filter_bins", [(fft, fft)] * 2 + [(power, 16)], [power, power + 21], 16, power),
            Price("wide_bins", spare=1),
            Price("bands", [(12, 11), (23, 32)], [64, 16, 23, 23], 32, 128 + logspec),
            Price("suppressed_bands", [(32, 32)] * 17 + [(40, 21)], [64] * 22, 0, 512),
        ],
    }


def _cepstra(plan: Widths) -> list[Price]:
    return [
        Price("dct_products", [(plan.logspec, 16)], [plan.logspec + 16], 16, plan.logspec),
        Price("dct_rows", [], [plan.logspec + 17], 64, plan.mfcc),
    ]


def _network_and_features(plan: Plan) -> dict[str, list[Price]]:
    weight, activation = plan.network_weight, plan.network_activation
    dense = weight + activation + 10
    return {
        NETWORK: [
            Price("enhanced_bands", [(plan.logspec, 32), (16, 32)], [16] * 5, 0, 96, spare=1),
            Price("dense_products", [(weight, activation)], [dense], weight, activation),
            Price("sparse_products", [(weight, activation)], [dense], weight),
            Price("depthwise_products", [(weight, 16)], [weight + 19], weight, 16),
            Price("activations", [(weight + 19, 16)], [32], 48, 64 + activation, spare=1),
            Price("residuals", [(dense, 16)], [32, 16], 48, 64 + 32, spare=1),
        ],
        "mfcc": _cepstra(plan),
        FEATURES: [
            Price("cepstra", [(plan.mfcc, 32)] + [(24, 24)] * 3, [24] * 4, 32, plan.mfcc + 80),
            Price("class_products", [(16, 16)], [32], 16, 16),
            Price("class_rows", [], [32, 32], 32),
            Price("adaptation_products", [(16, 16)], [32], 0, 32),
            Price("differences", [], [16] * 5, 0, 160),
            Price("lda_products", [(16, 16)], [40], 16, 16),
        ],
    }


def _scorer(plan: Plan) -> dict[str, list[Price]]:
    euclid, distance, density = plan.euclid, plan.mahalanobis, plan.density
    weight, activation = plan.network_weight, plan.network_activation
    dense = weight + activation + 10
    return {
        "euclid": [
            Price("points", [(16, 32)], [32], 64, 32),
            Price("distances", [], [8], plan.mean),
            Price("scaled_distances", spare=1),
            Price("log_distances", [], [8], plan.mean + euclid),
        ],
        "mahalanobis": [
            Price("distances", [(euclid, 8)], [], plan.variance),
            Price("scaled_distances", spare=2),
            Price("log_distances", [], [max(euclid, distance) + 1], plan.variance, spare=1),
        ],
        "density": [
            Price("distances", [(distance, distance)], [16]),
            Price("scaled_distances", spare=1),
            Price("log_distances", [], [16], 16),
            Price("constants", table_bits=16),
            Price("table_entries", [], [16], 8, 16),
            Price("gaussians", [], [16], 0, 32),
            Price("picks", [(16, 16)], [16] + [density] * plan.top_n, 0, density + 8),
            Price("displaced_picks", memory_bits=(density + 8) * plan.top_n, spare=1),
        ],
        "normalized": [
            Price("picks", [(plan.normalized, 16)], [density], 0, density + 8, spare=1),
        ],
        "acoustic": [
            Price("weights", [], [8], plan.weight),
            Price("log_adds", [], [8] * 4, spare=1),
            Price("stream_scores", [], [16]),
            Price("senones", memory_bits=plan.acoustic),
            Price("narrowed_senones", [], [16, 16], 0, 32, spare=2),
        ],
        NETWORK_COSTS: [
            Price("head_products", [(weight, activation)], [dense], weight, activation),
            Price("sparse_head_products", [(weight, activation)], [dense], weight),
            Price("head_outputs", [(dense, 16)], [32], 48, 64 + 16, spare=1),
            Price("joined_senones", [(plan.acoustic, 9)], [16], 0, plan.acoustic),
            Price("joined_columns", memory_bits=16),
        ],
    }


def _search(plan: Plan) -> dict[str, list[Price]]:
    path, token = plan.path, plan.path + 16
    row = 4 * (token + 32)  # an HMM's paths and states, which pruning moves
    return {
        "lm": [
            Price("expanded_arcs", [], [plan.lm] * 2, 80 + plan.lm, 128 + plan.lm),
            Price("tried_arcs", [], [path] * 3, 0, path + token + 32),
            Price("stored_arcs", table_bits=16 + plan.lm),
            Price("cached_arcs", memory_bits=16 + plan.lm),
        ],
        "path": [
            Price("hmms", [], [path] * 3, 0, 2 * row + 2 * token + 2 * path + 112),
            Price("hmm_states", [], [path] * 8, 0, 32 + token + 2 * path),
            Price("searched_columns", memory_bits=4 * path),
            Price("looked_back", [], [path] * 4, 0, 3 * path),
        ],
    }


def prices(plan: Plan) -> dict[str, list[Price]]:
    """By stage, in the order of the data path."""
    return _front_end(plan) | _network_and_features(plan) | _scorer(plan) | _search(plan)


@dataclass(frozen=True)
class Cost:
    """For one second of audio. `stages` is as bits.json holds it."""

    stages: list[dict[str, Any]]

    def total(self, key: str) -> int:
        return sum(_amount(stage[key]) for stage in self.stages)

    @property
    def bit_operations(self) -> int:
        return self.total("bit_operations")

    @property
    def in_words(self) -> int:
        """The bit operations of the same work, with no operand narrower than 32 bits."""
        return sum(_bit_operations(s["multiplies"], s["adds"], WORD_BITS) for s in self.stages)

    def in_brief(self) -> str:
        """For a plan that has no other beside it."""
        saving = change_in_words(self.bit_operations, self.in_words)
        return (
            f"It takes {abbreviated(self.bit_operations)} bit operations for a second of audio, "
            f"{saving} the same work in {WORD_BITS}-bit words."
        )

    def section(self) -> Section:
        return Section("What it costs", [self.table(), _LEGEND, self.operands_table()])

    def table(self) -> Table:
        keys = "bit_operations", "multiplies", "adds", "table_bytes", "memory_bytes"
        counts = {stage["name"]: [_amount(stage[key]) for key in keys] for stage in self.stages}
        counts["all"] = list(map(self.total, keys))
        rows = [
            [
                name,
                abbreviated(own),
                f"{100 * own / (self.bit_operations or 1):.1f}",
                *map(abbreviated, parts),
            ]
            for name, (own, *parts) in counts.items()
        ]
        header = ["bit operations", "%", "multiplies", "adds", "table bytes", "memory bytes"]
        return Table(["each second", *header], rows)

    def operands_table(self) -> Table:
        def listed(counts: Mapping[str, int]) -> str:
            common = Counter(counts).most_common()
            return ", ".join(
                f"{abbreviated(n)} of {bits}".replace(" ", "\xa0") for bits, n in common
            )

        rows = [[s["name"], listed(s["multiplies"]), listed(s["adds"])] for s in self.stages]
        header = ["each second", "multiplies, by bits of the operands", "adds, by bits"]
        return Table(header, [row for row in rows if any(row[1:])], "lll")


def _amount(entry: int | Mapping[str, int]) -> int:
    return entry if isinstance(entry, int) else sum(entry.values())


def price(work: Mapping[str, int], plan: Plan | Frontend, seconds: float) -> Cost:
    """Of the work for so many seconds of audio."""
    if isinstance(plan, Plan):
        listed = prices(plan)
    else:
        widths = widths_of(plan.as_dict())
        listed = _front_end(widths) | {"mfcc": _cepstra(widths)}
    each_second = {event: count / seconds for event, count in work.items() if count and seconds}
    done = {name: [p for p in own if p.event in each_second] for name, own in listed.items()}
    return Cost([_stage(name, own, each_second) for name, own in done.items() if own])


def _stage(name: str, own: list[Price], work: Mapping[str, float]) -> dict[str, Any]:
    multiplies, adds = Counter[str](), Counter[str]()
    for each in own:
        for operands in each.multiplies:
            multiplies["{}x{}".format(*operands)] += round(work[each.event])
        for width in each.adds:
            adds[str(width)] += round(work[each.event])
    return {
        "name": name,
        "multiplies": dict(multiplies),
        "adds": dict(adds),
        "bit_operations": _bit_operations(multiplies, adds),
        "table_bytes": round(sum(work[each.event] * each.table_bits for each in own) / 8),
        "memory_bytes": round(sum(work[each.event] * each.memory_bits for each in own) / 8),
        "spare_multiplies": round(sum(work[each.event] * each.spare for each in own)),
    }


def _bit_operations(multiplies: Mapping[str, int], adds: Mapping[str, int], least: int = 0) -> int:
    """Full adders: an array multiplier has one for each pair of bits, and an adder one a bit."""
    total = sum(count * max(int(width), least) for width, count in adds.items())
    for operands, count in multiplies.items():
        left, right = (max(int(width), least) for width in operands.split("x"))
        total += count * left * right
    return total

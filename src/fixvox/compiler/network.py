"""Compiles a network into the sections that csrc/network/ reads."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.base.bundled import MODELS
from fixvox.compiler.frontend.cepstra import CompiledFrontend
from fixvox.compiler.image import Sections, c_struct
from fixvox.core.native import ffi, lib
from fixvox.errors import FixvoxError
from fixvox.formats import network as contract
from fixvox.formats.network import Layer, Network, check_model, model_mismatch, read_network
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.plan import Plan
from fixvox.recipe import Task

Floats = NDArray[np.float64]

NETWORKS = MODELS / "networks"
_NAT, _RESIDUAL_ONE = 2**lib.FV_NAT_BITS, 2**15
_NEVER = 2**15 - 1


def chosen_network(model: AcousticModel, plan: Plan) -> Network | None:
    """A network that comes with fixvox serves its own model, and any other goes without."""
    if plan.network == "none":
        return None
    if plan.network_file:
        check_model(network := read_network(plan.network_file), model, plan.network)
        return network
    network = read_network(NETWORKS / f"{'small' if plan.network == 'small' else 'large'}.npz")
    return None if model_mismatch(network, model) else network


def is_default_model(model: AcousticModel) -> bool:
    return not model_mismatch(read_network(NETWORKS / "small.npz"), model)


def hybrid_tuning(network: Network, tasks: Sequence[Task] = ()) -> tuning.Hybrid:
    """The tasks decide only which codebooks are scored. Alignment has none."""
    if not network.senones:
        return tuning.STATE_HYBRID
    grammars = {task.kind for task in tasks} == {"grammar"}
    return tuning.GRAMMAR_HYBRID if grammars else tuning.SENONE_HYBRID


def batch_steps(network: Network) -> int:
    return lib.FV_MAX_BATCH_STEPS if network.width >= tuning.BATCHED_WIDTH else 1


def cost_layers(network: Network, model: AcousticModel) -> tuple[Layer, Layer | None]:
    """The states' and the senones' layers, made to give weighted costs in nats."""
    weights = hybrid_tuning(network)

    def as_costs(layer: Layer, priors: NDArray[np.float32], weight: float) -> Layer:
        biases = layer.biases - weights.prior_exponent * priors
        return Layer(layer.weights, -weight * layer.scales, (-weight * biases).astype(np.float32))

    states = as_costs(network.states, network.state_priors, weights.states)
    if not network.senones or network.senone_priors is None:
        return states, None
    within = network.senone_priors - network.state_priors[contract.senone_states(model)]
    return states, as_costs(network.senones, within, weights.senones)


class _Rows(NamedTuple):
    """A layer from integers to integers: ratios * (weights @ codes) + biases."""

    weights: NDArray[np.int8]
    ratios: Floats
    biases: Floats
    block: contract.Block | None = None  # of a depthwise layer
    reads_body: bool = False  # the body's activations, of which most are zero


def compile_network(
    network: Network, plan: Plan, frontend: CompiledFrontend, heads: list[_Rows] | None = None
) -> Sections:
    """The body, the gains and presence, and then any `heads` of `compile_hybrid`."""
    top = _top(plan)
    layers = [_rows(network.input, plan, contract.MAX_CODE, _RESIDUAL_ONE)]
    for block in network.blocks:
        layers.append(_activation_rows(block.depthwise, plan, _RESIDUAL_ONE)._replace(block=block))
        if block.dense:
            layers.append(_rows(block.dense, plan, top, _RESIDUAL_ONE)._replace(reads_body=True))
    gains = _rows(network.gains, plan, top, _NAT * hybrid_tuning(network).gain_exponent)
    presence = _rows(network.presence, plan, top, _NAT)
    weights = np.vstack([gains.weights, presence.weights])
    layers.append(
        _Rows(weights, np.r_[gains.ratios, presence.ratios], np.r_[gains.biases, presence.biases])
    )
    parameters = c_struct(
        "fv_network_params",
        to_nats=round(frontend.log_step * _NAT * 2**16),
        to_codes=round(2**16 / (frontend.log_step * _NAT)),
        nats_offset=round(frontend.log_centre * _NAT),
        input_floor=round(contract.INPUT_FLOOR * _NAT),
        mean_centre=round(contract.MEAN_CENTRE * _NAT),
        mean_steps=contract.MEAN_STEPS,
        width=network.width,
        input_shift=(_NAT // contract.CODES_PER_NAT).bit_length() - 1,
        input_zero=contract.ZERO_CODE,
        top=top,
        blocks=len(network.blocks),
        batch=batch_steps(network),
    )
    shapes, tiles, scalings, biases = zip(*map(_stored, layers + (heads or [])), strict=True)
    return {
        "epar": parameters,
        "elay": np.frombuffer(ffi.buffer(ffi.new("fv_layer[]", shapes)), np.uint8),
        "ewei": np.concatenate(tiles, axis=None),
        "egai": np.concatenate(scalings),
        "ebia": np.concatenate(biases),
    }


def compile_hybrid(
    network: Network,
    model: AcousticModel,
    plan: Plan,
    frontend: CompiledFrontend,
    senones: NDArray[np.intp],
    unit: float,
    tasks: Sequence[Task],
) -> Sections:
    """The whole network, for scores of these senones in this order, in steps of `unit` nats."""
    top, weights = _top(plan), hybrid_tuning(network, tasks)
    states, within = cost_layers(network, model)
    heads = [_rows(states, plan, top, 1 / unit)]
    spare = -len(states.weights) % lib.FV_TILE  # rows that fill the last tile must never win
    heads[0] = heads[0]._replace(
        biases=np.append(heads[0].biases, [_NEVER] * spare), reads_body=True
    )
    if network.bottleneck and within:
        heads.append(_activation_rows(network.bottleneck, plan, top)._replace(reads_body=True))
        own = Layer(within.weights[senones], within.scales[senones], within.biases[senones])
        heads.append(_rows(own, plan, top, 1 / unit))
    parameters = c_struct(
        "fv_hybrid_params",
        gaussian_gain=round(weights.gaussians * 256),
        most=round(weights.most_nats / unit),
        plausible=round(weights.plausible_nats / unit),
        unscored=round(weights.unscored_nats / unit),
        offset=round(tuning.HYBRID_OFFSET_NATS / unit) if within else 0,
        quiet_state=quiet_state(model),
    )
    runs = _runs(contract.senone_states(model)[senones], model.senone_codebook[senones])
    return compile_network(network, plan, frontend, heads) | {"ehyb": parameters, "erun": runs}


def quiet_state(model: AcousticModel) -> int:
    """The middle state of silence."""
    states: int = model.hmm_senones.shape[1]
    return model.silence * states + states // 2


def _top(plan: Plan) -> int:
    """Narrow values lie in a byte's top bits, or the gains that scale their sums would overflow."""
    return 128 - (128 >> plan.network_activation)


def _rows(layer: Layer, plan: Plan, input_one: float, output_one: float) -> _Rows:
    narrowing = ((1 << plan.network_weight - 1) - 1) / contract.MAX_CODE
    step = 1 << 8 - plan.network_weight
    ratios = layer.scales.astype(np.float64) * output_one / (input_one * narrowing * step)
    biases = layer.biases.astype(np.float64) * output_one
    return _Rows((np.rint(layer.weights * narrowing) * step).astype(np.int8), ratios, biases)


def _activation_rows(layer: Layer, plan: Plan, input_one: float) -> _Rows:
    """The core drops a narrow activation's low bits, so half of their range is added first."""
    rows = _rows(layer, plan, input_one, _top(plan))
    return rows._replace(biases=rows.biases + (contract.MAX_CODE - _top(plan)) / 2)


def _stored(layer: _Rows) -> tuple[dict[str, int], NDArray[np.int8], NDArray[Any], NDArray[Any]]:
    """Its fv_layer, weights, gains and biases. The shift is as long as gains and biases allow."""
    tile, block = lib.FV_TILE, layer.block
    rows, columns = layer.weights.shape
    rows, columns = rows + -rows % tile, columns + (0 if block else -columns % tile)
    weights = np.zeros((rows, columns), np.int8)
    weights[: len(layer.weights), : layer.weights.shape[1]] = layer.weights
    gains = np.pad(layer.ratios * 2 ** (16 - lib.FV_SUM_SHIFT), (0, rows - len(layer.ratios)))
    biases = np.pad(layer.biases + 0.5, (0, rows - len(layer.biases)))
    fullness = max(np.abs(gains).max() / (2**15 - 1), np.abs(biases).max() / (2**29 - 1), 2.0**-30)
    if fullness > 1:
        raise FixvoxError("the network has a layer whose weights are too large for the core")
    shift = int(np.floor(-np.log2(fullness)))
    sparse = layer.reads_body and rows % lib.FV_SPARSE_ROWS == 0 and columns >= lib.FV_SPARSE_ROWS
    sparse &= rows <= lib.FV_MAX_CHANNELS
    shape = {"rows": rows, "columns": columns, "shift": shift + sparse * lib.FV_SPARSE_LAYER}
    tiles = weights.T if block or sparse else _in_tiles(weights)
    return (
        shape | ({"dilation": block.dilation, "skip": block.skip} if block else {}),
        tiles,
        np.rint(gains * 2**shift).astype("<i2"),
        np.rint(biases * 2**shift).astype("<i4"),
    )


def _in_tiles(weights: NDArray[np.int8]) -> NDArray[np.int8]:
    tile = lib.FV_TILE
    return weights.reshape(len(weights) // tile, tile, -1, tile).swapaxes(1, 2)


def _runs(states: NDArray[np.intp], codebooks: NDArray[np.int32]) -> NDArray[np.uint16]:
    """fv_run: adjacent columns of one state and one codebook."""
    changes = np.flatnonzero((np.diff(states) != 0) | (np.diff(codebooks) != 0)) + 1
    spans = zip([0, *changes], [*changes, len(states)], strict=True)
    firsts = np.concatenate([np.arange(*span, lib.FV_LONGEST_RUN) for span in spans])
    return np.asarray(np.c_[firsts, np.diff(firsts, append=len(states)), states[firsts]], "<u2")

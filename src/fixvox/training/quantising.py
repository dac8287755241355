"""Between the PyTorch network and the file's, whose activations all lie within fixed bounds."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from fixvox.formats.network import MAX_CODE, Block, Layer, Network, model_identity
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.training import tuning
from fixvox.training.losses import Example, Objective
from fixvox.training.model import INPUT_CENTRE, INPUT_SCALE, TorchBlock, TorchNetwork

_LEAST = 1e-3  # stands for the range of a channel that never fires
_UNUSED_NATS = 15  # puts a state that is never a label out of the running
_PEAK_DEVIATIONS = 8  # about how far out the largest of many activations lies


@torch.no_grad()
def quantised(
    network: TorchNetwork,
    examples: Sequence[Example],
    objective: Objective,
    model: AcousticModel,
    credit: str,
) -> Network:
    """Folds normalisation, and ranges measured on `examples`, into the weights."""
    seen = _Activations(network, examples)
    reach = tuning.RESIDUAL_HEADROOM * seen.residual_peaks
    ceilings = [_quantile(hidden).clamp(min=_LEAST) for hidden in seen.hidden]
    weights = network.input.weight * INPUT_SCALE
    first = _layer(weights, network.input.bias - weights.sum(dim=1) * INPUT_CENTRE, reach)
    blocks = [
        _block(b, reach, ceiling) for b, ceiling in zip(network.blocks, ceilings, strict=True)
    ]

    heads = torch.cat([network.heads.weight * ceilings[-1], network.heads.bias[:, None]], dim=1)
    gains, presence, states, narrow = torch.split(heads, network.rows)
    # The fillers' states all take the one trained row, and share its probability evenly.
    tied = objective.filler_states
    states[tied] = states[objective.states[objective.silence]].clone()
    states[tied, -1] -= tied.sum().log()
    state_priors = _state_priors(objective, examples)

    bottleneck = senones = senone_priors = None
    if network.senones:
        low, high = -_quantile(-seen.bottleneck), _quantile(seen.bottleneck)
        span = (high - low).clamp(min=_LEAST)
        bottleneck = _layer(narrow[:, :-1], narrow[:, -1] - low, span)
        weights, biases = network.senones.weight * span, network.senones(low)
        of_filler = tied[objective.states]
        weights[of_filler] = weights[objective.silence].clone()
        shares = objective.shares.log()
        biases[of_filler] = biases[objective.silence] + shares[of_filler]
        senones = _layer(weights, biases)
        senone_priors = (state_priors[objective.states] + shares).numpy()
    gains_layer, presence_layer, states_layer = (
        _layer(head[:, :-1], head[:, -1]) for head in (gains, presence, states)
    )
    return Network(
        input=first,
        blocks=tuple(blocks),
        gains=gains_layer,
        presence=presence_layer,
        states=states_layer,
        bottleneck=bottleneck,
        senones=senones,
        state_priors=state_priors.numpy(),
        senone_priors=senone_priors,
        model=model_identity(model),
        credit=credit,
    )


class _Activations:
    """What a network computes on some examples, as [step, channel]."""

    def __init__(self, network: TorchNetwork, examples: Sequence[Example]) -> None:
        residuals: list[Tensor] = []
        self.hidden: list[Tensor] = []
        self.moments: list[tuple[Tensor, Tensor]] = []  # before normalisation

        def note(block: nn.Module, given: tuple[Tensor], made: tuple[Tensor, Tensor]) -> None:
            residuals.append(given[0].abs().amax(dim=(0, 1)))
            self.hidden.append(made[1].flatten(0, 1))

        def note_sums(norm: nn.Module, given: tuple[Tensor]) -> None:
            self.moments.append(torch.var_mean(given[0], dim=0))

        hooks = [block.register_forward_hook(note) for block in network.blocks]
        hooks += [block.norm.register_forward_pre_hook(note_sums) for block in network.blocks]
        joined = Example(*(torch.cat(parts, dim=1) for parts in zip(*examples, strict=True)))
        heads = joined.run(network.eval())
        for hook in hooks:
            hook.remove()
        self.residual_peaks = torch.stack(residuals).amax(dim=0).clamp(min=_LEAST)
        self.bottleneck = (heads.states if heads.bottleneck is None else heads.bottleneck).flatten(
            0, 1
        )


def _quantile(values: Tensor) -> Tensor:
    beyond = 1 + int((1 - tuning.CEILING_QUANTILE) * len(values))
    return values.topk(beyond, dim=0).values[-1]


def _block(block: TorchBlock, reach: Tensor, ceiling: Tensor) -> Block:
    norm = block.norm
    mean, variance = norm.get_buffer("running_mean"), norm.get_buffer("running_var")
    gain = norm.weight / (variance + norm.eps).sqrt()
    weights = block.depthwise * (gain * reach)[:, None]
    depthwise = _layer(weights, norm.bias - gain * mean, ceiling)
    dense = _layer(block.dense.weight * ceiling, block.dense.bias, reach) if block.dense else None
    return Block(depthwise, block.dilation, block.skip, dense)


def _layer(weights: Tensor, biases: Tensor, unit: Tensor | float = 1) -> Layer:
    """`unit` is, for each row, the output that becomes 1."""
    steps = weights.abs().amax(dim=1).clamp(min=1e-12) / MAX_CODE
    codes = (weights / steps[:, None]).round().to(torch.int8)
    return Layer(codes.numpy(), (steps / unit).numpy(), (biases / unit).numpy())


def _state_priors(objective: Objective, examples: Sequence[Example]) -> Tensor:
    """Phones are as common as in the corpus, and pauses as in the scenes."""
    pauses = torch.stack([e.senones == objective.silence for e in examples]).float().mean()
    pauses, tied = pauses.clamp(0.05, 0.95), objective.filler_states
    counts = objective.by_state(objective.counts).clamp(min=tuning.PRIOR_FRAMES)
    return torch.where(tied, pauses / tied.sum(), (1 - pauses) * counts / counts[~tied].sum()).log()


@torch.no_grad()
def restored(stored: Network, examples: Sequence[Example], objective: Objective) -> TorchNetwork:
    """A network that computes what `stored` does, in the units that training suits."""
    shapes = tuple((block.taps, block.dilation, block.skip) for block in stored.blocks)
    narrow = len(stored.bottleneck.weights) if stored.bottleneck else 0
    size = tuning.Size(
        stored.width, shapes, narrow, tuning.FINE_TUNING_RATE, tuning.FINE_TUNING_DECAY
    )
    senones = len(stored.senones.weights) if stored.senones else 0
    network = TorchNetwork(size, stored.bands, len(stored.states.weights), senones)
    heads = [stored.gains, stored.presence, stored.states, stored.bottleneck]
    _load(network.heads, *filter(None, heads))
    # Silence takes back what quantising shared among the fillers.
    biases, tied = torch.split(network.heads.bias, network.rows)[2], objective.filler_states
    biases[tied] -= _UNUSED_NATS
    biases[objective.states[objective.silence]] += _UNUSED_NATS + tied.sum().log()
    _load(network.input, stored.input)
    network.input.bias.add_(network.input.weight.sum(dim=1) * INPUT_CENTRE)
    network.input.weight.div_(INPUT_SCALE)
    for block, source in zip(network.blocks, stored.blocks, strict=True):
        weights, biases = _floats(source.depthwise)
        block.depthwise.copy_(weights)
        block.norm.bias.copy_(biases)
        block.norm.get_buffer("running_var").fill_(1 - block.norm.eps)
        if block.dense and source.dense:
            _load(block.dense, source.dense)
    if network.senones and stored.senones:
        _load(network.senones, stored.senones)
    _standardise(network, _Activations(network, examples))
    return network


def _standardise(network: TorchNetwork, seen: "_Activations") -> None:
    """Gives every channel about unit variance, without changing the outputs."""
    spread = seen.residual_peaks / _PEAK_DEVIATIONS
    for writer in (network.input, *(block.dense for block in network.blocks if block.dense)):
        writer.weight.div_(spread[:, None])
        writer.bias.div_(spread)
    for block, (variance, mean) in zip(network.blocks, seen.moments, strict=True):
        deviation = variance.sqrt().clamp(min=_LEAST)
        block.depthwise.mul_((spread / deviation)[:, None])
        block.norm.get_buffer("running_mean").copy_(mean / deviation)
        block.norm.bias.add_(mean).div_(deviation)
        (block.dense or network.heads).weight.mul_(deviation)
    if network.senones:
        deviation, mean = torch.std_mean(seen.bottleneck, dim=0)
        deviation, rows = deviation.clamp(min=_LEAST), slice(-len(mean), None)
        network.heads.weight[rows] /= deviation[:, None]
        network.heads.bias[rows] = (network.heads.bias[rows] - mean) / deviation
        network.senones.bias.add_(network.senones.weight @ mean)
        network.senones.weight.mul_(deviation)


def _load(linear: nn.Linear, *layers: Layer) -> None:
    weights, biases = zip(*map(_floats, layers), strict=True)
    linear.weight.copy_(torch.cat(weights))
    linear.bias.copy_(torch.cat(biases))


def _floats(layer: Layer) -> tuple[Tensor, Tensor]:
    return torch.tensor(layer.weights * layer.scales[:, None]), torch.tensor(layer.biases)

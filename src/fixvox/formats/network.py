"""The front-end network's file: a NumPy .npz of int8 layers, which holds no pickles.

`fixvox.reference.network` says what the layers compute.
"""

import os
import re
import zipfile
import zlib
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fixvox.base.files import write_atomically
from fixvox.errors import FormatError
from fixvox.formats.sphinx.acoustic_model import AcousticModel

FORMAT_VERSION = 1

STEP_FRAMES = 2
"""The network runs once for this many frames."""
INPUT_FLOOR = 0.0
"""Nats. A log energy below this is read as this."""
MEAN_STEPS = 50
"""The time constant of each band's running mean."""
MEAN_CENTRE = 12.0
"""Nats, taken from the running mean where it is itself an input."""
CODES_PER_NAT = 4
ZERO_CODE = 64
MAX_CODE = 127
"""Inputs and activations are 0 to this, and stand for 0 to 1. Weights are within plus or minus."""

WIDTH_MULTIPLE = 16
MAX_WIDTH = 1024
MAX_BLOCKS = 32
MAX_TAPS = 9
MAX_DILATION = 16
MAX_DELAY = 8
"""Steps."""

_MAX_BYTES = 64 << 20
_MAX_MAGNITUDE = 1e6  # far above any trained scale, bias or log prior
_NPY_HEADER = re.compile(
    rb"\x93NUMPY\x01\x00..{'descr': '(?P<type>\|i1|[<>](i[248]|f[48]|U[1-9]\d{0,5}))', "
    rb"'fortran_order': (?P<fortran>True|False), 'shape': \((?P<shape>(\d{1,8},? ?){0,2})\), } *\n",
    re.DOTALL,
)
_HEADS = ("gains", "presence", "states")
_SENONE_HEADS = ("bottleneck", "senones")
# Those that shape the log energies. The DCT and all that follows it come after the network.
_HEARD_SETTINGS = (
    *("sample_rate", "frame_shift", "window_length", "fft_size", "preemphasis", "filters"),
    *("lower_hz", "upper_hz", "round_filters", "unit_area"),
)


@dataclass(frozen=True, eq=False)
class Layer:
    """Stands for scales * (weights @ input) + biases."""

    weights: NDArray[np.int8]  # [row, column]; if depthwise, [channel, tap] with tap 0 the oldest
    scales: NDArray[np.float32]
    biases: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Block:
    """h = clip(depthwise(r), 0, 1), and then r = r of `skip` steps ago + dense(h)."""

    depthwise: Layer
    dilation: int
    skip: int  # the block's look-ahead, in steps
    dense: Layer | None  # None in the last block, whose h feeds the heads

    @property
    def taps(self) -> int:
        return int(self.depthwise.weights.shape[1])

    @property
    def history(self) -> int:
        """How many earlier steps of r the block reads."""
        return (self.taps - 1) * self.dilation


@dataclass(frozen=True, kw_only=True, eq=False)
class Network:
    input: Layer
    blocks: tuple[Block, ...]
    gains: Layer  # ln of power gains: the first frame's bands, then the second's
    presence: Layer  # the logit of speech
    states: Layer  # logits: phone after phone, each with its states in order
    bottleneck: Layer | None = None  # clipped to 0..1, it feeds `senones`
    senones: Layer | None = None  # added to the logit of each senone's state
    state_priors: NDArray[np.float32]  # natural logarithms
    senone_priors: NDArray[np.float32] | None = None
    model: str  # the `model_identity` of the acoustic model that it was trained for
    credit: str = ""  # for the data that it was trained on

    @property
    def bands(self) -> int:
        return len(self.gains.weights) // STEP_FRAMES

    @property
    def width(self) -> int:
        return len(self.input.weights)

    @property
    def delay(self) -> int:
        """The outputs at step s describe step s - delay."""
        return sum(block.skip for block in self.blocks)

    def layers(self) -> dict[str, Layer]:
        """Every layer, by its name in the file."""
        named: dict[str, Layer | None] = {"input": self.input}
        for n, block in enumerate(self.blocks):
            named |= {f"depthwise{n}": block.depthwise, f"dense{n}": block.dense}
        named |= {name: getattr(self, name) for name in _HEADS + _SENONE_HEADS}
        return {name: layer for name, layer in named.items() if layer}


def model_identity(model: AcousticModel) -> str:
    """A digest of what a network depends on. It leaves out the Gaussians, so that an adapted
    model keeps its network."""
    settings = [f"{float(getattr(model.settings, name)):.6g}" for name in _HEARD_SETTINGS]
    digest = blake2b(" ".join([*settings, *model.phones]).encode(), digest_size=16)
    digest.update(model.hmm_senones.astype("<i4").tobytes())
    return digest.hexdigest()


def state_count(model: AcousticModel) -> int:
    return len(model.phones) * int(model.hmm_senones.shape[1])


def senone_states(model: AcousticModel) -> NDArray[np.intp]:
    """For each senone, the row of `states` to which its own row is added."""
    per_phone = model.hmm_senones.shape[1]
    states = np.zeros(len(model.senone_codebook), np.intp)
    states[model.hmm_senones] = model.hmm_phone[:, None] * per_phone + np.arange(per_phone)
    return states


def model_mismatch(network: Network, model: AcousticModel) -> str | None:
    """Why the network does not fit the model, or None if it does."""
    counts = {
        "mel bands": (network.bands, model.settings.filters),
        "phone states": (len(network.states.weights), state_count(model)),
    }
    if network.senones:
        counts["senones"] = len(network.senones.weights), len(model.senone_codebook)
    for what, (own, wanted) in counts.items():
        if own != wanted:
            return f"it has {own} {what}, and the model has {wanted}"
    if network.model != model_identity(model):
        return "the front end's settings, the phones or their senones differ"
    return None


def check_model(network: Network, model: AcousticModel, name: object) -> None:
    """`name` is what the message calls the network."""
    if cause := model_mismatch(network, model):
        raise FormatError(
            f"{name}: was trained for another acoustic model: {cause}; "
            "`fixvox train` makes a network for this one"
        )


def write_network(network: Network, path: str | os.PathLike[str]) -> None:
    arrays: dict[str, Any] = {
        "fixvox_network": FORMAT_VERSION,
        "model": network.model,
        "credit": network.credit,
        "dilations": [block.dilation for block in network.blocks],
        "skips": [block.skip for block in network.blocks],
        "state_priors": network.state_priors,
    }
    if network.senone_priors is not None:
        arrays["senone_priors"] = network.senone_priors
    for name, layer in network.layers().items():
        arrays |= {f"{name}.{part}": array for part, array in vars(layer).items()}
    # What could not be read back is never written.
    _Reader(path, {name: np.asarray(value) for name, value in arrays.items()}).network()
    with write_atomically(path) as file:
        np.savez_compressed(file, **arrays)


def read_network(path: str | os.PathLike[str]) -> Network:
    try:
        with zipfile.ZipFile(Path(path)) as archive:
            members = archive.infolist()
            if sum(member.file_size for member in members) > _MAX_BYTES:
                raise FormatError(f"{path}: is too large to be a network")
            arrays = {m.filename.removesuffix(".npy"): _array(archive.read(m)) for m in members}
    except OSError as error:
        raise FormatError(f"{path}: cannot be read: {error.strerror or error}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        raise FormatError(f"{path}: is not a network from `fixvox train`, or is damaged") from error
    return _Reader(path, arrays).network()


def _array(data: bytes) -> NDArray[Any]:
    """`np.load` would allocate on the word of a header, and fails in many ways on a damaged one."""
    if not (header := _NPY_HEADER.match(data)):
        raise ValueError("not a plain array")
    values = np.frombuffer(data, header["type"].decode(), offset=header.end())
    shape = [int(length) for length in re.findall(rb"\d+", header["shape"])]
    return values.reshape(shape, order="F" if header["fortran"] == b"True" else "C")


class _Reader:
    def __init__(self, path: object, arrays: dict[str, NDArray[Any]]) -> None:
        self.path, self.arrays = path, arrays

    def network(self) -> Network:
        self.require("fixvox_network" in self.arrays, "is not a network from `fixvox train`")
        version = int(self.array("fixvox_network", "i"))
        self.require(
            version == FORMAT_VERSION,
            f"has format version {version}, and this fixvox reads {FORMAT_VERSION}",
        )
        first = self.layer("input", None, None)
        width, inputs = first.weights.shape
        bands, spare = divmod(inputs, STEP_FRAMES + 1)
        self.require(not spare, f"its {inputs} inputs are not {STEP_FRAMES + 1} for each band")
        self.check_width("width", width)
        states = self.layer("states", None, width)
        bottleneck = senones = senone_priors = None
        if "senones.weights" in self.arrays:
            bottleneck = self.layer("bottleneck", None, width)
            self.check_width("bottleneck", len(bottleneck.weights))
            senones = self.layer("senones", None, len(bottleneck.weights))
            senone_priors = self.priors("senone_priors", senones)
        return Network(
            input=first,
            blocks=self.blocks(width),
            gains=self.layer("gains", STEP_FRAMES * bands, width),
            presence=self.layer("presence", 1, width),
            states=states,
            bottleneck=bottleneck,
            senones=senones,
            state_priors=self.priors("state_priors", states),
            senone_priors=senone_priors,
            model=str(self.array("model", "U")),
            credit=str(self.array("credit", "U")),
        )

    def blocks(self, width: int) -> tuple[Block, ...]:
        dilations = self.array("dilations", "i", None).tolist()
        skips = self.array("skips", "i", len(dilations)).tolist()
        self.require(len(skips) <= MAX_BLOCKS, f"has more than {MAX_BLOCKS} blocks")
        blocks = []
        for n, (dilation, skip) in enumerate(zip(dilations, skips, strict=True)):
            dense = self.layer(f"dense{n}", width, width) if n + 1 < len(skips) else None
            block = Block(self.layer(f"depthwise{n}", width, None), dilation, skip, dense)
            self.require(block.taps <= MAX_TAPS, f"block {n} has more than {MAX_TAPS} taps")
            self.require(
                1 <= dilation <= MAX_DILATION, f"block {n}'s dilation is not 1 to {MAX_DILATION}"
            )
            self.require(
                0 <= skip <= block.history and skip % dilation == 0,
                f"block {n}'s skip of {skip} steps does not fall on a tap",
            )
            blocks.append(block)
        self.require(sum(skips) <= MAX_DELAY, f"looks more than {MAX_DELAY} steps ahead")
        return tuple(blocks)

    def layer(self, name: str, rows: int | None, columns: int | None) -> Layer:
        weights = self.array(f"{name}.weights", "i", rows, columns)
        self.require(
            weights.min() >= -MAX_CODE and weights.max() <= MAX_CODE,
            f"{name}.weights are not within -{MAX_CODE} to {MAX_CODE}",
        )
        scales, biases = (self.floats(f"{name}.{p}", len(weights)) for p in ("scales", "biases"))
        self.require((scales > 0).all(), f"{name}.scales are not all positive")
        return Layer(weights.astype(np.int8, order="C"), scales, biases)

    def priors(self, name: str, head: Layer) -> NDArray[np.float32]:
        priors = self.floats(name, len(head.weights))
        self.require((priors <= 0).all(), f"{name} are not logarithms of probabilities")
        return priors

    def floats(self, name: str, count: int) -> NDArray[np.float32]:
        values = self.array(name, "f", count)
        self.require(
            (np.abs(values) < _MAX_MAGNITUDE).all(), f"{name} holds NaN or an absurd value"
        )
        return values.astype(np.float32)

    def array(self, name: str, kind: str, *shape: int | None) -> NDArray[Any]:
        """In `shape`, None is any length but zero."""
        self.require(name in self.arrays, f"lacks {name}")
        array = self.arrays[name]
        self.require(array.dtype.kind == kind, f"{name} has the wrong type, {array.dtype}")
        fits = array.ndim == len(shape) and all(
            wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
        )
        self.require(fits and array.size, f"{name} has the wrong shape, {array.shape}")
        return array

    def check_width(self, what: str, width: int) -> None:
        self.require(
            width % WIDTH_MULTIPLE == 0 and width <= MAX_WIDTH,
            f"its {what} of {width} is not a multiple of {WIDTH_MULTIPLE} up to {MAX_WIDTH}",
        )

    def require(self, condition: object, cause: str) -> None:
        if not condition:
            raise FormatError(f"{self.path}: {cause}")

"""Networks of random weights, in the file's form."""

import numpy as np

from fixvox.formats.network import Block, Layer, Network, model_identity, state_count

SHAPES = ((3, 1, 1), (3, 2, 2), (2, 1, 0))  # taps, dilation, skip


def random_network(model, width=16, shapes=SHAPES, bottleneck=16, seed=0):
    """Scaled so that activations are neither all clipped nor all alike."""
    rng = np.random.default_rng(seed)

    def layer(rows, columns, gain=1.0, bias=0.0):
        weights = rng.integers(-127, 128, (rows, columns), np.int8)
        scales = gain * rng.uniform(0.5, 1.5, rows) / (73 * columns**0.5)
        return Layer(weights, scales.astype("f4"), rng.normal(bias, 0.05, rows).astype("f4"))

    bands, states, senones = model.settings.filters, state_count(model), len(model.senone_codebook)
    blocks = tuple(
        Block(
            layer(width, taps, 1, 0.3), dilation, skip, layer(width, width, 0.2) if left else None
        )
        for left, (taps, dilation, skip) in zip(range(len(shapes))[::-1], shapes, strict=True)
    )
    return Network(
        input=layer(width, 3 * bands, 0.3),
        blocks=blocks,
        gains=layer(2 * bands, width),
        presence=layer(1, width, 4),
        states=layer(states, width, 4),
        bottleneck=layer(bottleneck, width, 0.5, 0.5) if bottleneck else None,
        senones=layer(senones, bottleneck) if bottleneck else None,
        state_priors=np.full(states, -np.log(states), "f4"),
        senone_priors=np.full(senones, -np.log(senones), "f4") if bottleneck else None,
        model=model_identity(model),
        credit="random numbers",
    )

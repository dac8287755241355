"""`Frontend`: a preset, with any settings changed."""

import itertools
import json
import math
import os
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from fixvox.audio import AudioSource, read_blocks
from fixvox.audio.recording import checked_rate
from fixvox.compiler.frontend.design import FrontendSettings
from fixvox.core.stages import Features
from fixvox.errors import FixvoxWarning, PlanError
from fixvox.frontend.extractor import Extractor, FeatureStream, extractor_for
from fixvox.frontend.keys import PRESETS, WIDTHS, as_text, changes, checked
from fixvox.frontend.resolving import check_filters, check_sizes, resolved, widths_of
from fixvox.plan import Plan, PlanSource, load_plan, read_table

FORMAT = 1
OUTPUTS = ("logmel", "mfcc")
_FIELDS = {"window": "window_length", "hop": "frame_shift", "bands": "filters"}
_NUMBERS = (*_FIELDS, "fft_size", "cepstra", "upper_hz")


class Frontend:
    """Log-mel spectra or MFCCs from the integer core, with no acoustic model.

    `preset` is "kaldi", "librosa" or "sphinx", a file from `to_toml`, or another Frontend. A `plan`
    narrows the stages that it narrows in a recogniser. docs/reference/frontend-settings.md
    describes the settings, which are also attributes, but for the width `mfcc`.
    """

    def __init__(
        self, preset: "FrontendSource" = "kaldi", *, plan: PlanSource = None, **settings: Any
    ) -> None:
        name, keys = _read_source(preset)
        narrowed = _asked_of(plan)
        keys |= {key: narrowed[key] for key in (*WIDTHS, "fft_scaling") if key in narrowed}
        keys = PRESETS[name] | {key: checked(key, each) for key, each in (keys | settings).items()}
        vars(self).update(preset=name, _keys=keys, _widths=widths_of(keys), _at_rates={})
        if self.sample_rate:
            self.at_rate(None)
        elif not any(isinstance(keys[key], str) for key in ("window", "hop")):
            check_sizes(resolved(name, keys, 1), self._widths)

    def __getattr__(self, name: str) -> Any:
        """Lengths are in samples, and what is None follows the rest, once the rate is known."""
        if name not in PRESETS["kaldi"]:
            raise AttributeError(f"a Frontend has no attribute {name!r}")
        value, rate = self._keys[name], self._keys["sample_rate"]
        if name in _NUMBERS and rate:
            return getattr(self.at_rate(rate), _FIELDS.get(name, name))
        if name in ("window", "cepstra") and value is None:
            return getattr(resolved(self.preset, self._keys, 1), _FIELDS.get(name, name))
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"a Frontend does not change; make another with replace({name}=...)")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Frontend) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return Frontend, (str(self),)

    def __str__(self) -> str:
        """As `--frontend` takes it."""
        return ",".join([self.preset, *(f"{k}={as_text(v)}" for k, v in self._changes().items())])

    def __repr__(self) -> str:
        own = (f", {key}={value!r}" for key, value in self._changes().items())
        return f"Frontend({self.preset!r}{''.join(own)})"

    def logmel(
        self, source: AudioSource, sample_rate: int | None = None, *, channel: int | None = None
    ) -> Features:
        """[frame, band] of a file or an array, whose rate is `sample_rate`."""
        return self._whole("logmel", source, sample_rate, channel)

    def mfcc(
        self, source: AudioSource, sample_rate: int | None = None, *, channel: int | None = None
    ) -> Features:
        """[frame, coefficient] of a file or an array, whose rate is `sample_rate`."""
        return self._whole("mfcc", source, sample_rate, channel)

    def stream(self, output: str = "logmel", sample_rate: int | None = None) -> FeatureStream:
        """For "logmel" or "mfcc" of audio that arrives in chunks."""
        rate = sample_rate and checked_rate(sample_rate, "the stream")
        return FeatureStream(self.causal().extractor(output, rate), sample_rate)

    def replace(self, /, **settings: Any) -> "Frontend":
        return Frontend(self.preset, **self._keys | settings)

    def as_dict(self) -> dict[str, Any]:
        """Every setting, as it was given."""
        return dict(self._keys)

    def to_toml(self) -> str:
        """Every setting, so that the file keeps its meaning if a preset changes."""
        values = {"format": FORMAT, "preset": self.preset} | self._keys
        return "".join(
            f"{key} = {json.dumps('none' if value is None else value)}\n"
            for key, value in values.items()
        )

    def causal(self) -> "Frontend":
        """As a stream or a device can run it."""
        if self.top_db is None:
            return self
        message = (
            "top_db needs the peak of a whole recording, so streams and devices leave it out; "
            "with top_db=None, whole recordings get the same values as they do"
        )
        warnings.warn(message, FixvoxWarning, stacklevel=3)
        return self.replace(top_db=None)

    def at_rate(self, audio_rate: int | None) -> FrontendSettings:
        """Its settings in numbers: at its own rate or, if it has none, at the audio's."""
        if not (rate := self.sample_rate or audio_rate):
            raise PlanError(
                f"front end: {self.preset} takes its rate from the audio, and here there is none; "
                "give sample_rate"
            )
        if rate not in self._at_rates:
            settings = resolved(self.preset, self._keys, rate)
            check_sizes(settings, self._widths)
            check_filters(settings)
            self._at_rates[rate] = settings
        found: FrontendSettings = self._at_rates[rate]
        return found

    def extractor(self, output: str, audio_rate: int | None, gain: float = 1) -> Extractor:
        """For samples that were scaled by `gain`, a power of two, which it takes out again."""
        if output not in OUTPUTS:
            raise PlanError(f"a front end's output is {' or '.join(OUTPUTS)}, not {output!r}")
        settings = self.at_rate(audio_rate)
        return extractor_for(settings, self._widths, output == "mfcc", round(math.log2(gain)))

    def _whole(
        self, output: str, source: AudioSource, sample_rate: int | None, channel: int | None
    ) -> Features:
        audio = read_blocks(source, self.sample_rate, sample_rate=sample_rate, channel=channel)
        if audio.rate == audio.source_rate:
            audio.headroom = 1
        blocks = iter(audio)
        first = next(blocks, np.empty(0, np.int16))
        extractor = self.extractor(output, audio.rate, audio.gain)
        return extractor.whole(itertools.chain([first], blocks))

    def _changes(self) -> dict[str, Any]:
        return changes(self._keys, PRESETS[self.preset])


FrontendSource = Frontend | str | os.PathLike[str]


def _asked_of(plan: PlanSource) -> dict[str, Any]:
    """The keys that differ from the default plan, or that a text such as "fft=16" names."""
    keys = load_plan(plan).as_dict()
    named = re.findall(r"(?:^|,)\s*(\w+)\s*=", plan) if isinstance(plan, str) else []
    return changes(keys, Plan().as_dict()) | {key: keys[key] for key in named if key in keys}


def _read_source(source: object) -> tuple[str, dict[str, Any]]:
    """A preset or a file, which settings may follow, as in "kaldi,bands=40"."""
    if isinstance(source, Frontend):
        return source.preset, source.as_dict()
    if not isinstance(source, str | os.PathLike):
        raise PlanError(f"a front end starts from {', '.join(PRESETS)} or a file, not {source!r}")
    base, pairs = os.fspath(source), list[str]()
    if not os.path.exists(base):
        base, *pairs = re.split(r",\s*(\w+)\s*=", base)
    keys = dict(zip(map(str.lower, pairs[::2]), pairs[1::2], strict=True))
    if (name := base.strip().lower()) in PRESETS:
        return name, keys
    if not os.path.exists(base):
        raise PlanError(f"{base}: no such front end; give {', '.join(PRESETS)}, or a TOML file")
    try:
        table = read_table(Path(base))
        if str(table.pop("format", FORMAT)) != str(FORMAT) and "preset" in table:
            raise PlanError("its format is not known to this fixvox")
        if (name := str(table.pop("preset", "")).strip().lower()) not in PRESETS:
            raise PlanError(f"a front end's file names a preset: {', '.join(PRESETS)}")
        return name, {key: checked(key, value) for key, value in table.items()} | keys
    except PlanError as error:
        raise PlanError(f"{base}: {error}") from None

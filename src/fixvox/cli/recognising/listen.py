"""fixvox listen"""

from collections.abc import Iterator
from typing import Any

import click

import fixvox
from fixvox import tuning
from fixvox.cli.console import say
from fixvox.cli.options import recognizer_options
from fixvox.cli.output import Output
from fixvox.errors import AudioError
from fixvox.results import Result
from fixvox.writers import FORMATS, Origin

_ALTERNATIVE = "or pipe audio into `fixvox decode --live -`"


@click.command("listen")
@click.option("--device", help="Number or part of the name of an input device.")
@click.option(
    "-f",
    "--format",
    type=click.Choice([name for name, format in FORMATS.items() if format.appendable]),
    default="text",
    show_default=True,
)
@recognizer_options()
def command(device: str | None, format: str, settings: dict[str, Any]) -> None:
    """Transcribe the microphone, an utterance a line, until Ctrl-C."""
    try:
        import sounddevice  # noqa: PLC0415 (fails without PortAudio)
    except OSError as error:
        raise AudioError(
            f"no microphone: {error}; install PortAudio (Debian's libportaudio2), {_ALTERNATIVE}"
        ) from error
    chosen = int(device) if device and device.isdecimal() else device
    sink = Output(format, format, None, overwrite=False, several=False)
    try:
        # Many devices offer only their own rate.
        rate = round(sounddevice.query_devices(chosen, "input")["default_samplerate"])
        stream = fixvox.Recognizer(**settings).stream(sample_rate=rate)
        with sounddevice.RawInputStream(
            samplerate=rate,
            device=chosen,
            channels=1,
            dtype="int16",
            latency=tuning.LISTEN_BUFFER_SECONDS,
        ) as microphone:
            say("listening; Ctrl-C stops")
            origin = Origin("microphone", english="model" not in settings)
            sink.write_utterances(_utterances(microphone, rate, stream), origin)
    except (sounddevice.PortAudioError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise AudioError(
            f"no microphone ({cause}); choose one with --device, {_ALTERNATIVE}"
        ) from error


def _utterances(microphone: Any, rate: int, stream: Any) -> Iterator[Result]:
    try:
        while True:
            chunk, overflowed = microphone.read(rate // tuning.LISTEN_CHUNKS_A_SECOND)
            if overflowed:
                say("warning: some audio was lost, as decoding fell behind; try --plan fast")
            was_awake = stream.awake
            yield from stream.feed(chunk)
            if stream.awake and not was_awake:
                say("awake")
    except KeyboardInterrupt:
        yield stream.finish()

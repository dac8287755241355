"""Synthesises the clips in models/samples/ and tests/recognizer/clips/ with eSpeak NG."""

import io
import subprocess
from pathlib import Path

import numpy as np
import soundfile

from fixvox.audio import read_blocks

ROOT = Path(__file__).parents[1]
FOLDER, TEST_FOLDER = ROOT / "models/samples", ROOT / "tests/recognizer/clips"
RATE = 16000
VOICE = "en-us"
WORDS_A_MINUTE = 150
CLIPS = {
    "sentence": "we will see you in the morning",
    "command": "stop",
    "order": "i'd like a medium coffee with soy milk",
    "wake": "smart mirror",
}
TEST_CLIPS = {
    "dim": "set the bedroom lights to forty five percent",
    "go": "go left",
    "turn": "turn right now",
}


def synthesise(text: str, voice: str = VOICE, speed: int = WORDS_A_MINUTE) -> np.ndarray:
    """Speech between pauses, over faint noise, as no microphone gives digital silence."""
    command = ["espeak-ng", "-v", voice, "-s", str(speed), "-a", "70", "--stdout", text]
    wav = subprocess.run(command, capture_output=True, check=True).stdout
    speech = np.pad(read_blocks(io.BytesIO(wav), RATE).samples(), RATE * 3 // 10)
    noise = np.random.default_rng(0).normal(0, 30, len(speech))
    return np.clip(np.rint(speech + noise), -32768, 32767).astype(np.int16)


if __name__ == "__main__":
    for name, text in CLIPS.items():
        soundfile.write(FOLDER / f"{name}.wav", synthesise(text), RATE)
        (FOLDER / f"{name}.txt").write_text(text + "\n")
    for name, text in TEST_CLIPS.items():
        soundfile.write(TEST_FOLDER / f"{name}.flac", synthesise(text), RATE)

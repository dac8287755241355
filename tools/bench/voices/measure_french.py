"""Tries the French model of the soundswallower wheel on speech that espeak-ng synthesises.

python tools/bench/voices/measure_french.py [--hiss]
"""

import argparse
import subprocess
import tempfile
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import soundfile

import fixvox

MODEL = Path(find_spec("soundswallower").origin).parent / "model/fr-fr"
VOICES = ["fr", "fr+m3", "fr+f2", "fr-be+m1"]  # after "fr-fr", a variant would be ignored
LOW = 0.03  # a threshold
COMMANDS = [
    *("allume la lumière", "éteins la lumière", "ouvre la porte", "ferme la fenêtre"),
    *("monte le son", "baisse le chauffage", "quelle heure est-il", "joue de la musique"),
    *("tourne à gauche", "tourne à droite"),
]
NUMBERS = [str(n) for n in (3, 12, 21, 45, 58, 71, 80, 96, 100, 250)]
SENTENCES = [
    "Mon ordinateur ne fonctionne plus depuis hier soir.",
    "L'eau du lac est à 21 degrés aujourd'hui.",
    "Elle a acheté un ordinateur pour 1 250 euros.",
    "Le train de 14h30 n'arrivera qu'après la pluie.",
    "Nous avons marché jusqu'au village en 1984.",
    "Les zorglubiens préfèrent le fromage au chocolat.",
]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--hiss", action="store_true", help="add white noise at -67 dBFS")
    hiss, chance = parser.parse_args().hiss, np.random.default_rng(0)
    warnings.simplefilter("ignore", fixvox.FixvoxWarning)
    with tempfile.TemporaryDirectory() as folder:

        def spoken(texts):
            for voice in VOICES:
                for text in texts:
                    path = Path(folder, "said.wav")
                    command = ["espeak-ng", "-v", voice, "-s", "140", "-w", path, text]
                    subprocess.run(command, check=True)
                    if hiss:
                        samples, rate = soundfile.read(path)
                        samples += chance.normal(0, 10 ** (-67 / 20), len(samples))
                        soundfile.write(path, samples, rate)
                    yield text, path

        for name, texts in ("commands", COMMANDS), ("numerals", NUMBERS):
            rec = fixvox.Recognizer(model=MODEL, phrases=texts)
            heard = [(text, rec.decode(path)) for text, path in spoken(texts)]
            right = sum(result.text == text for text, result in heard)
            nearest = sum((result.best or result).text == text for text, result in heard)
            print(f"{name}: {right} of {len(heard)} right; {nearest} before rejection")
        rec = fixvox.Recognizer(model=MODEL, keywords=COMMANDS, threshold=LOW)
        carriers = {f"alors {text} et merci": text for text in COMMANDS}
        heard = [(carriers.get(t), rec.decode(p).words) for t, p in spoken([*carriers, *SENTENCES])]
        for threshold in 0.3, LOW:
            hits = [w.text == said for said, own in heard for w in own if w.confidence >= threshold]
            found = f"{sum(hits)} of {len(carriers) * len(VOICES)} found"
            print(f"keywords at {threshold}: {found}; {hits.count(False)} false alarms")
        rec, count = fixvox.Recognizer(model=MODEL), len(SENTENCES) * len(VOICES)
        clean = caught = 0
        for text, path in spoken(SENTENCES):
            clean += not rec.align(path, text).mismatches
            caught += bool(rec.align(path, SENTENCES[SENTENCES.index(text) - 1]).mismatches)
        print(f"alignment: of {count}, {clean} have no mismatch; {caught} wrong texts noticed")


if __name__ == "__main__":
    main()

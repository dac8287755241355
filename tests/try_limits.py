"""Tries inputs near and past the limits of docs/reference/limits.md, each in a process with
capped memory and CPU time. Usage: python -m tests.try_limits [PART_OF_A_NAME...]
"""

import itertools
import os
import resource
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import soundfile

import fixvox
from fixvox.base.bundled import MODELS
from fixvox.formats.default_model import default_file
from fixvox.formats.dictionary import read_dictionary
from tests.support import synthetic_model

MEMORY_BYTES, CPU_SECONDS = 4 << 30, 120
SENTENCE = MODELS / "samples/sentence.wav"


def vocabulary(count):
    words = list(filter(str.isalpha, read_dictionary(default_file("dictionary")).entries()))
    return words[:: len(words) // count][:count]


def written(name, text):
    Path(name).write_text(text)
    return name


def sparse(name, size):
    os.truncate(written(name, ""), size)
    return name


def decode(**options):
    fixvox.Recognizer(**options).decode(SENTENCE)


def phrases(count, length=2):
    words = np.random.default_rng(0).choice(vocabulary(5000), (count, length))
    return [" ".join(row) for row in words.tolist()]


def jsgf(body):
    decode(grammar=written("big.gram", f"#JSGF V1.0; grammar big; {body}"))


def nested(depth):
    rules = "".join(f"<r{n}> = go <r{n + 1}> stop;" for n in range(depth))
    jsgf(f"public {rules} <r{depth}> = yes;")


def tagged(count):
    jsgf(f"public <a> = {'|'.join(f'{word} {{{word}}}' for word in vocabulary(count))};")


def trigrams(millions):
    """Every trigram's prefix is listed, and half of all n-grams are bigrams."""
    words, half = vocabulary(20_000), int(millions * 500_000)
    rng = np.random.default_rng(0)
    pairs = rng.choice(len(words) ** 2, half, replace=False)
    triples = np.unique(rng.choice(pairs, half) * len(words) + rng.integers(len(words), size=half))
    with Path("big.arpa").open("w") as file:
        file.write(f"\\data\\\nngram 1={len(words)}\nngram 2={half}\nngram 3={len(triples)}\n")
        for order, keys in enumerate([np.arange(len(words)), pairs, triples], 1):
            file.write(f"\n\\{order}-grams:\n")
            cost, backoff = -6 + 1.5 * order, " -0.3" * (order < 3)
            for part in np.array_split(keys, 100):
                columns = np.array(words, object)[[*np.unravel_index(part, [len(words)] * order)],]
                file.writelines(f"{cost} {' '.join(row)}{backoff}\n" for row in columns.T.tolist())
        file.write("\n\\end\\\n")
    return lambda: decode(lm="big.arpa")


def homophones(count):
    words = {f"w{n}": "G OW" for n in range(count)}
    lm = synthetic_model.arpa_text({(word,): (-2, None) for word in words})
    decode(lm=written("same.arpa", lm), words=words)


def made_up_model(task, phones=6, **options):
    more = tuple(f"P{n:03}" for n in range(phones - len(synthetic_model.PHONES)))
    synthetic_model.PHONES = tuple(sorted(synthetic_model.PHONES + more))
    model = synthetic_model.write_model("model", **options)
    tasks = {"phrases": ["see"], "lm": written("lm", synthetic_model.arpa_text({("see",): (0, 0)}))}
    decode(model=model.folder, dictionary=model.dictionary, **{task: tasks[task]})


def audio(rate, channels):
    soundfile.write("odd.wav", np.ones((rate, channels), np.int16), rate)
    fixvox.Recognizer(phrases=["go"]).decode("odd.wav")


def align(text):
    fixvox.Recognizer(phrases=["go"]).align(SENTENCE, text)


def front_end(**settings):
    made_up_model("phrases", settings=settings)


# A case that returns a function has only prepared its input; that function is the trial.
CASES = {
    "10,000 two-word phrases": lambda: decode(phrases=phrases(10_000)),
    "250,000 two-word phrases": lambda: decode(phrases=phrases(250_000)),
    "170,000 three-word phrases": lambda: decode(phrases=phrases(170_000, 3)),
    "10,000 two-word keywords": lambda: decode(keywords=phrases(10_000)),
    "170,000 three-word keywords": lambda: decode(keywords=phrases(170_000, 3)),
    "a loop of 20,000 words": lambda: jsgf(f"public <a> = ({'|'.join(vocabulary(20_000))})+;"),
    "25,000 tagged words": lambda: tagged(25_000),
    "9,000 optional words": lambda: jsgf(f"public <a> = [{'] ['.join(vocabulary(9000))}];"),
    "30,000 optional words": lambda: jsgf(f"public <a> = [{'] ['.join(vocabulary(30_000))}];"),
    "rules 99 deep": lambda: nested(99),
    "rules 101 deep": lambda: nested(101),
    "a grammar of 9 MiB": lambda: decode(grammar=sparse("big.gram", 9 << 20)),
    "1 million n-grams": lambda: trigrams(1),
    "4 million n-grams": lambda: trigrams(4),
    "101 million n-grams": lambda: decode(
        lm=written("lm", "\\data\\\nngram 1=1\nngram 2=101000000\n\n\\1-grams:\n")
    ),
    "a language model of 5 GiB": lambda: decode(lm=sparse("lm", 5 << 30)),
    "254 homophones": lambda: homophones(254),
    "255 homophones": lambda: homophones(255),
    "a dictionary of 257 MiB": lambda: decode(dictionary=sparse("d", 257 << 20), phrases=["go"]),
    "a word of 200 letters": lambda: decode(phrases=["ab" * 100]),
    "a word of 202 letters": lambda: decode(phrases=["ab" * 101]),
    "127 phones, dictation": lambda: made_up_model("lm", 127),
    "128 phones, dictation": lambda: made_up_model("lm", 128),
    "255 phones, phrases": lambda: made_up_model("phrases", 255),
    "256 phones, phrases": lambda: made_up_model("phrases", 256),
    "4,096 Gaussians": lambda: made_up_model("phrases", gaussians=4096),
    "4,097 Gaussians": lambda: made_up_model("phrases", gaussians=4097),
    "FFT of 4,096, 128 filters": lambda: front_end(nfft=4096, nfilt=128),
    "FFT of 8,192": lambda: front_end(nfft=8192),
    "widest search": lambda: decode(plan=fixvox.Plan(max_hmms=20_000, beam=10_000, top_n=32)),
    "768 kHz, 64 channels": lambda: audio(768_000, 64),
    "65 channels": lambda: audio(16_000, 65),
    "10 million characters to align": lambda: align("good morning " * 769_230),
    "11 million characters to align": lambda: align("go " * 3_700_000),
    "a plan of 8 KiB": lambda: decode(plan=written("plan.toml", "a." * 4090 + "a = 1")),
    "a plan of 9 KiB": lambda: decode(plan=sparse("plan.toml", 9 << 10)),
    "an image of 4 GiB": lambda: decode(model=sparse("big.fvx", 4 << 30)),
}


def attempt(name, trial):
    """In a child process. What the case prepared is not counted."""
    before = resource.getrusage(resource.RUSAGE_SELF)
    try:
        outcome = "works"
        if rest := trial():
            Path("/proc/self/clear_refs").write_text("5")  # forgets the peak
            before = resource.getrusage(resource.RUSAGE_SELF)
            rest()
    except fixvox.FixvoxError as error:
        outcome = f"refused: {error}"
    except Exception as error:
        outcome = f"FAILS: {error!r}"
    after = resource.getrusage(resource.RUSAGE_SELF)
    seconds = sum(after[:2]) - sum(before[:2])
    print(f"{name:32} {seconds:5.1f} s {after.ru_maxrss / 1000:5.0f} MB  {outcome}", flush=True)


def main(parts):
    warnings.simplefilter("ignore")
    for (name, trial), part in itertools.product(CASES.items(), parts or [""]):
        if part not in name:
            continue
        with tempfile.TemporaryDirectory() as folder:
            if not (child := os.fork()):
                os.chdir(folder)
                resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
                resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
                attempt(name, trial)
                os._exit(0)
            if status := os.waitpid(child, 0)[1]:
                print(f"{name:32} FAILS: killed by signal {os.WTERMSIG(status)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

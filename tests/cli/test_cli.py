"""The commands, run as a user runs them."""

import json
import os
import select
import shutil
import signal
import subprocess
import sys
import types
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
import soundfile
import srt
from click.testing import CliRunner

import fixvox
from fixvox.cli import main
from fixvox.cli.inputs import distinct_labels
from tests.support.commands import run

MODELS = Path(__file__).parents[2] / "models"
SAMPLES = MODELS / "samples"
COMMAND, SENTENCE = SAMPLES / "command.wav", SAMPLES / "sentence.wav"
SAID = {path.stem: path.read_text().strip() for path in SAMPLES.glob("*.txt")}
PHRASES = ("--phrases", f"yes, no,{SAID['command']}")
PROCESS = (sys.executable, "-m", "fixvox")
PCM = soundfile.read(COMMAND, dtype="int16")[0]

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def copies(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(COMMAND, name)


@pytest.mark.parametrize("option", ["--phrases", "--keywords"])
def test_a_list_is_read_from_a_file_of_any_name(option):
    Path("mine").write_text(f"1. computer\n2. {SAID['sentence']}\n")
    assert run("decode", SENTENCE, option, "mine").stdout == SAID["sentence"] + "\n"


def test_dictation():
    assert run("decode", SENTENCE).stdout == SAID["sentence"] + "\n"


@pytest.mark.parametrize("options", [(), ("--jobs", 2), ("--live",)])
def test_a_batch_goes_on_past_bad_files(options):
    copies("in/a.wav", "in/c.wav")
    Path("in/b.wav").write_text("not audio")
    outcome = run("decode", "no\nsuch.wav", "in", *PHRASES, *options, status=1)
    assert outcome.stdout == f"in/a.wav\t{SAID['command']}\nin/c.wav\t{SAID['command']}\n"
    missing, unreadable = outcome.stderr.splitlines()
    assert missing.startswith("fixvox: no\\nsuch.wav: ")
    assert unreadable.startswith("fixvox: in/b.wav: ")


def test_a_warning_is_one_line():
    Path("cut.wav").write_bytes(COMMAND.read_bytes()[:-2000])
    outcome = run("decode", "cut.wav", *PHRASES)
    assert outcome.stdout.strip() == SAID["command"]
    [line] = outcome.stderr.splitlines()
    assert line.startswith("fixvox: warning: cut.wav: is cut off")


@pytest.mark.parametrize("live", [(), ("--live",)])
@pytest.mark.parametrize("raw", [False, True])
def test_standard_input(live, raw):
    data, rate = (PCM.tobytes(), ("--rate", 16000)) if raw else (COMMAND.read_bytes(), ())
    fields = json.loads(run("decode", "-", "-f", "json", *PHRASES, *rate, *live, stdin=data).stdout)
    assert (fields["file"], fields["text"]) == ("-", SAID["command"])


def test_channel():
    soundfile.write("call.wav", np.stack([0 * PCM, PCM], axis=1), 16000)
    run("decode", "call.wav", "--channel", 0, "-o", "out", *PHRASES)
    run("decode", "call.wav", "--channel", 1, "-o", "out", *PHRASES)
    texts = [Path(f"out/call.channel{n}.txt").read_text().strip() for n in (0, 1)]
    assert texts == ["", SAID["command"]]


def test_no_two_inputs_share_a_label():
    paths = tuple(
        map(Path, ["a/x.wav", "b/x.wav", "b/x.mp3", "b/X.wav", "b/x.wav.ogg", "../y.wav"])
    )
    assert distinct_labels(list(paths[:3]), paths[:3]) == ["a/x", "b/x.wav", "b/x.mp3"]
    labels = distinct_labels(list(paths), paths)
    assert len({label.casefold() for label in labels}) == len(paths)
    assert not any(".." in label or label.startswith("/") for label in labels)


def test_no_two_inputs_share_a_name_in_ctm():
    copies("in/a b.wav", "in/a/b.wav", "in/a_b.wav")
    lines = run("decode", "in", "-f", "ctm", *PHRASES).stdout.splitlines()
    assert {line.split()[0] for line in lines} == {"a_b", "a_b-2", "a_b-3"}


def test_an_output_folder_replaces_nothing_unasked():
    copies("in/a/x.wav", "in/b/x.wav")
    Path("out/a").mkdir(parents=True)
    Path("out/a/x.txt").write_text("mine")
    assert "--overwrite" in run("decode", "in", "-o", "out", *PHRASES, status=1).stderr
    assert Path("out/a/x.txt").read_text() == "mine"
    assert Path("out/b/x.txt").read_text().strip() == SAID["command"]
    run("decode", "in", "-o", "out", "--overwrite", *PHRASES)
    assert Path("out/a/x.txt").read_text().strip() == SAID["command"]


def test_a_recording_is_never_replaced_by_text():
    copies("a.wav")
    run("decode", "a.wav", "-o", "a.wav", "--overwrite", status=1)
    assert Path("a.wav").read_bytes() == COMMAND.read_bytes()


def test_progress_counts_the_seconds_of_all_files(monkeypatch):
    seen = []
    monkeypatch.setattr("fixvox.cli.recognising.decode.progress_shows", lambda: True)
    monkeypatch.setattr(
        "fixvox.cli.recognising.decode.progress_bar",
        lambda label, total, unit: nullcontext(lambda done: seen.append(done / total)),
    )
    run("decode", SENTENCE, SENTENCE, "--jobs", 2, *PHRASES)
    assert seen == pytest.approx([0.5, 1], abs=0.01)


def test_the_suffix_of_an_output_file_sets_the_format():
    run("decode", COMMAND, "-o", "a.srt", *PHRASES)
    assert [cue.content for cue in srt.parse(Path("a.srt").read_text())] == [SAID["command"]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("decode", COMMAND, COMMAND, "-f", "srt"), "name a folder"),
        (("decode", COMMAND, COMMAND, "-o", "a.txt"), "need a folder"),
        (("decode", "."), "no audio files"),
        (("decode", COMMAND, "--phrases", "missing.txt"), "missing.txt"),
        (("decode", COMMAND, "--grammar", "missing.gram"), "missing.gram"),
        (("features", COMMAND, "-o", "a.wav"), ".npy"),
        (("align", COMMAND, os.devnull), f"{os.devnull}: holds no words"),
        (("eval", COMMAND), "not a list"),
        (("info", COMMAND), "command.wav"),
    ],
)
def test_bad_input_is_one_line(arguments, cause):
    [line] = run(*arguments, status=1).stderr.splitlines()
    assert cause in line


SWEEP = ("sweep", SAMPLES, "--vary", "mfcc=8", "--plan", "tiny", "--jobs", 1, *PHRASES, "-o", "out")
BITS = ("bits", COMMAND, "--plan", "tiny", *PHRASES, "-o", "out")


@pytest.mark.parametrize(
    ("arguments", "name", "knows_its_own"),
    [
        (("decode", COMMAND, *PHRASES, "-o", "out"), "command.txt", False),
        (("align", COMMAND, SAMPLES / "command.txt", "-o", "out/a.ctm"), "a.ctm", False),
        (("features", COMMAND, "-o", "out/a.npy"), "a.npy", True),
        (("compile", *PHRASES, "-o", "out/a.fvx"), "a.fvx", True),
        (("export", *PHRASES, "--plan", "tiny", "-o", "out"), "fixvox.c", True),
        (BITS, "report.html", True),
        (BITS, "bits.json", True),
        (SWEEP, "report.html", True),
        (SWEEP, "plans/mfcc-8.toml", True),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else None,
)
def test_only_overwrite_replaces_a_file_of_the_user(arguments, name, knows_its_own):
    (path := Path("out", name)).parent.mkdir(parents=True)

    def is_refused():
        path.write_text("mine")
        message = run(*arguments, status=1).stderr
        return name in message and "--overwrite" in message and path.read_text() == "mine"

    assert is_refused()
    run(*arguments, "--overwrite")
    assert path.read_bytes() != b"mine"
    run(*arguments, status=0 if knows_its_own else 1)
    assert is_refused()


def test_a_like_file_from_elsewhere_is_not_taken_for_our_own():
    np.save("mine.npy", np.zeros((9, 13), np.float32))
    run("features", COMMAND, "-o", "mine.npy", status=1)
    shutil.copytree(MODELS.parent / "tests/stored/1/sweep", "out")
    assert "report.html" in run(*BITS, status=1).stderr


def test_python_calls_keep_the_same_rule():
    recognizer = fixvox.Recognizer(phrases=["yes", "no"], plan="tiny")
    Path("a.gram").write_text("mine")
    with pytest.raises(fixvox.FixvoxError, match="overwrite=True"):
        recognizer.save("a.gram")
    recognizer.save("a.gram", overwrite=True)
    Path("empty").touch()
    recognizer.save("empty")
    assert Path("empty").read_bytes() == Path("a.gram").read_bytes()


def test_align(monkeypatch):
    monkeypatch.setattr(fixvox.Recognizer, "_compile", None)  # it needs no task's image
    Path("text.txt").write_text(text := SAID["sentence"].capitalize() + ".")
    fields = json.loads(run("align", SENTENCE, "text.txt", "-f", "json").stdout)
    assert fields["text"] == text
    assert all(word["phones"] for word in fields["words"])


def test_features():
    run("features", COMMAND, "-o", "floats.npy")
    run("features", COMMAND, "-o", "codes.npy", "--integers")
    cepstra = fixvox.mfcc(PCM, sample_rate=16000)
    assert np.array_equal(np.load("floats.npy"), cepstra.to_float())
    assert np.array_equal(np.load("codes.npy"), cepstra.values)


@pytest.mark.parametrize("options", [(), ("--live", "--jobs", 2)])
def test_eval(options):
    Path("list.csv").write_text(f"audio,text\n{COMMAND},{SAID['command'].upper()}!\n{COMMAND},no\n")
    fields = json.loads(run("eval", "list.csv", *PHRASES, *options, "-f", "json").stdout)
    assert (fields["right"], fields["audio_seconds"]) == (50, 2 * len(PCM) / 16000)
    assert "50.0 % (1 of 2;" in run("eval", "list.csv", *PHRASES, *options).stdout


def test_eval_of_keywords_on_a_folder():
    fields = json.loads(run("eval", SAMPLES, "--keywords", SAID["wake"], "-f", "json").stdout)
    assert (fields["found"], fields["false_alarms"]) == (100, 0)


def test_compile_then_info_and_decode():
    run("compile", "-o", "task.fvx", *PHRASES)
    info = json.loads(run("info", "task.fvx", "-f", "json").stdout)
    assert (info["task"], info["image_bytes"]) == ("grammar", Path("task.fvx").stat().st_size)
    assert run("decode", COMMAND, "--model", "task.fvx").stdout.strip() == SAID["command"]


class PortAudioError(Exception):
    pass


class Microphone:
    """Hears the command clip, and then Ctrl-C."""

    def __init__(self, **settings):
        self.rest = PCM.tobytes()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        pass

    def read(self, frames):
        if not self.rest:
            raise KeyboardInterrupt
        chunk, self.rest = self.rest[: 2 * frames], self.rest[2 * frames :]
        return chunk, False


def test_listen(monkeypatch):
    def query_devices(device, kind):
        if device != 3:
            raise PortAudioError("Error querying device -1")
        return {"default_samplerate": 16000.0}

    sounddevice = types.SimpleNamespace(
        PortAudioError=PortAudioError, RawInputStream=Microphone, query_devices=query_devices
    )
    monkeypatch.setitem(sys.modules, "sounddevice", sounddevice)
    assert run("listen", "--device", 3, *PHRASES).stdout == SAID["command"] + "\n"
    assert "no microphone" in run("listen", *PHRASES, status=1).stderr


def start(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*PROCESS, *arguments], **pipes)


def test_live_results_come_while_the_pipe_is_open_and_ctrl_c_ends_quietly():
    with start("decode", "-", "--live", "--rate", "16000", *PHRASES) as process:
        process.stdin.write(np.concatenate([PCM, np.tile(PCM[:4000], 12)]).tobytes())
        process.stdin.flush()
        assert select.select([process.stdout], [], [], 60)[0], "nothing was printed"
        assert process.stdout.readline().decode().strip() == SAID["command"]
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (-signal.SIGINT, b"")


def test_a_broken_pipe_ends_quietly():
    with start("decode", COMMAND, COMMAND, *PHRASES) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


def test_a_warm_decode_imports_nothing_heavy():
    run("decode", SENTENCE)
    command = [sys.executable, "-X", "importtime", *PROCESS[1:], "decode", SENTENCE]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "click" in imported
    assert not imported & {"av", "filelock", "lark", "matplotlib", "scipy", "sounddevice", "tqdm"}


def test_a_word_given_twice_keeps_both_pronunciations():
    def image(*words):
        options = [part for word in words for part in ("--words", word)]
        done = CliRunner().invoke(main, ["compile", "-o", "a.fvx", "--phrases", "zorp", *options])
        assert done.exit_code == 0
        return Path("a.fvx").read_bytes()

    assert image("zorp=Y EH S", "zorp=N OW") == image("zorp=Y EH S", "zorp(2)=N OW")


TASKS = (
    *("--task", "wake", "keywords", "smart mirror,computer"),
    *("--task", "commands", "grammar", MODELS / "grammars/commands.gram"),
)


def test_several_tasks_in_one_image():
    assert run("decode", *TASKS, "--select", "commands", COMMAND).stdout == "stop\n"
    run("compile", *TASKS, "-o", "both.fvx")
    assert "wake, commands" in run("info", "both.fvx").stdout
    assert run("decode", "--model", "both.fvx", SAMPLES / "wake.wav").stdout == "smart mirror\n"
    run("compile", "--model", "both.fvx", "--select", "commands", "-o", "both.fvx")
    assert json.loads(run("info", "both.fvx", "-f", "json").stdout)["tasks"] == ["commands", "wake"]
    assert run("decode", "--model", "both.fvx", COMMAND).stdout == "stop\n"
    Path("list.tsv").write_text(f"audio\ttext\n{SAMPLES / 'wake.wav'}\tsmart mirror\n")
    figures = run("eval", "list.tsv", "--model", "both.fvx", "--select", "wake", "-f", "json")
    assert json.loads(figures.stdout)["found"] == 100


def test_a_task_reads_a_file_as_its_option_does():
    Path("p.txt").write_bytes(b"\xef\xbb\xbfgo\r\n\r\nstop\r\n")
    assert run("decode", "--task", "a", "phrases", "p.txt", COMMAND).stdout == "stop\n"


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (("info", *TASKS, "--select", "sleep"), 1, "its tasks are wake, commands"),
        (("info", *PHRASES, "--select", "wake"), 1, "no task 'wake'"),
        (("info", *TASKS, *PHRASES), 1, "tasks or phrases, not both"),
        (("info", *TASKS, *TASKS), 2, "'wake' names two tasks"),
        (("info", "--task", "a", "words", "b"), 2, "'words' is not one of"),
        (("info", "--task", "A b", "phrases", "go"), 1, "cannot name a task"),
        (("info", "--task", "a", "lm", "missing.lm"), 1, "missing.lm"),
        *(((name, COMMAND, *TASKS), 2, "No such option") for name in ("bits", "sweep", "align")),
    ],
)
def test_mistakes_with_tasks_are_named(arguments, status, cause):
    assert cause in run(*arguments, status=status).stderr


def test_spans():
    copies("in/a.wav", "in/c.wav")
    Path("in/b.wav").write_text("not audio")
    ((start, end),) = fixvox.speech_spans(COMMAND, plan="tiny")
    line = f"{start:.3f}\t{end:.3f}\n"
    assert run("spans", "-", "--rate", 16000, "--plan", "tiny", stdin=PCM.tobytes()).stdout == line
    outcome = run("spans", "in", "--plan", "tiny", status=1)
    assert outcome.stdout == f"in/a.wav\t{line}in/c.wav\t{line}"
    assert outcome.stderr.startswith("fixvox: in/b.wav: ")
    assert len(run("spans", "in", "--plan", "quick", status=1).stderr.splitlines()) == 1


def test_the_help_lists_commands_that_exist():
    names = [line.split()[0] for line in run("--help").stdout.split("Commands:\n")[1].splitlines()]
    assert len(names) > 10
    assert all(f" {name} [OPTIONS]" in run(name, "--help").stdout for name in names)

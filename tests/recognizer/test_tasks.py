"""Commands, keywords and streams, on the synthesised samples and on real speech."""

import numpy as np
import pytest
import soundfile

import fixvox
from fixvox.base.bundled import MODELS
from fixvox.core.native import ffi, lib
from fixvox.evaluation import run_list, score
from fixvox.formats.lists import read_list

RATE = 16000
COMMANDS = ["yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go"]
SENTENCE = "we will see you in the morning"


def sample(name):
    return soundfile.read(MODELS / f"samples/{name}.wav", dtype="int16")[0]


def room(seconds, level=30):
    return np.random.default_rng(0).normal(0, level, int(seconds * RATE)).astype(np.int16)


def spaced(*clips, gap=1.0):
    return np.concatenate([part for clip in clips for part in (clip, room(gap))])


def streamed(rec, audio, chunk=None, peek=False):
    stream, results, data = rec.stream(), [], audio.tobytes()
    for at in range(0, len(data), chunk or len(data)):
        results += stream.feed(data[at : at + (chunk or len(data))])
        if peek:
            assert not stream.partial.rejected
    return [r for r in [*results, stream.finish()] if r.words or r.rejected]


@pytest.fixture(scope="module", params=["default", "tiny"])
def plan(request):
    return request.param


@pytest.fixture(scope="module")
def commands(plan):
    return fixvox.Recognizer(phrases=COMMANDS, plan=plan)


@pytest.fixture(scope="module")
def wake(plan):
    return fixvox.Recognizer(keywords=["smart mirror", "hey computer"], plan=plan)


def loop_of(words, folder):
    (folder / "loop.gram").write_text(f"#JSGF V1.0; grammar g; public <a> = ({words})+;")
    return folder / "loop.gram"


@pytest.mark.parametrize("threshold", [None, 0])
@pytest.mark.parametrize("audio", [room(0), room(0.01), room(5, 0), room(5), room(5, 3000)])
def test_steady_noise_is_empty_and_not_rejected(plan, threshold, audio):
    rec = fixvox.Recognizer(phrases=COMMANDS, plan=plan, threshold=threshold)
    result = rec.decode(audio, RATE)
    assert (result.text, result.rejected) == ("", False)
    assert streamed(rec, np.append(audio, np.int16(0))) == []


def test_other_speech_is_rejected_with_its_nearest_match(commands):
    result = commands.decode(sample("sentence"), RATE)
    assert (result.text, result.rejected) == ("", True)
    assert result.best.text in COMMANDS


def test_threshold_zero_takes_any_speech_but_not_half_a_sentence():
    rec = fixvox.Recognizer(phrases=["yes", "no"], threshold=0)
    assert rec.decode(sample("command"), RATE).text in ("yes", "no")
    rec = fixvox.Recognizer(phrases=["stop " + "the washing machine " * 8], threshold=0)
    result = rec.decode(sample("command"), RATE)
    assert (result.text, result.rejected, result.confidence) == ("", True, 0)


def test_every_command_of_a_long_recording_is_found(commands):
    audio = spaced(*[sample("command"), sample("sentence"), sample("command")] * 6)
    assert commands.decode(audio, RATE).text == " ".join(["stop"] * 12)
    assert [r.text for r in streamed(commands, audio) if r.words] == ["stop"] * 12


def test_a_pause_inside_a_sentence_does_not_end_it():
    rec = fixvox.Recognizer(phrases=["stop smart mirror"], threshold=0)
    audio = spaced(sample("command"), sample("wake"), gap=0.5)
    assert [r.text for r in streamed(rec, audio)] == ["stop smart mirror"]


def test_long_waits_leave_no_trace(commands):
    def after(seconds):
        result = streamed(commands, np.append(room(seconds), spaced(sample("command"))))[-1]
        return result.text, result.words[0].start - seconds, result.confidence

    (text, start, confidence), soon = after(400), after(5)
    assert text == soon[0] == "stop"
    assert (start, confidence) == pytest.approx(soon[1:], abs=0.06)


@pytest.mark.parametrize("task", ["commands", "wake"])
def test_chunks_and_partials_change_nothing(request, plan, task):
    rec = request.getfixturevalue(task)
    audio = spaced(*map(sample, ["command", "wake", "sentence", "command", "wake"]))
    expected = streamed(rec, audio)
    assert sum(len(result.words) for result in expected) >= 2
    for chunk in (77, 320, 50_001):
        assert streamed(rec, audio, chunk, peek=True) == expected


def test_no_utterance_is_lost_wherever_the_audio_ends(commands):
    """An endpoint may fall among the last frames, which only `finish` brings out of the network."""
    audio = spaced(sample("command"))
    (word,) = streamed(commands, audio)[0].words
    for end in range(round(word.end * RATE) + 800, len(audio), 330):
        assert [result.text for result in streamed(commands, audio[:end])] == ["stop"], end


def test_partial_results_grow():
    stream, seen, audio = fixvox.Recognizer(phrases=[SENTENCE]).stream(), [], sample("sentence")
    for at in range(0, len(audio), 1600):
        stream.feed(audio[at : at + 1600])
        seen.append(stream.partial.text)
    assert all(SENTENCE.startswith(text) for text in seen)
    assert len(set(seen)) >= 4


def test_an_utterance_may_outgrow_one_result(tmp_path):
    rec = fixvox.Recognizer(grammar=loop_of(SENTENCE, tmp_path), pauses=1.5)
    audio = np.tile(sample("sentence"), 20)
    assert [r.text for r in streamed(rec, audio, 3200, peek=True)] == [" ".join([SENTENCE] * 20)]


def test_keywords_come_one_by_one_and_soon(wake):
    clip, stream, found = spaced(sample("sentence"), sample("wake")), wake.stream(), []
    audio = np.tile(clip, 12)
    for at in range(0, len(audio), 160):
        found += [(w, at / RATE) for r in stream.feed(audio[at : at + 160]) for w in r.words]
    assert [word.text for word, _ in found] == ["smart mirror"] * 12
    assert np.diff([w.end for w, _ in found]) == pytest.approx(len(clip) / RATE, abs=0.15)
    assert max(now - word.end for word, now in found) < 0.8
    assert len(wake.decode(audio, RATE).words) == 12


def test_half_a_key_phrase_does_not_block_the_next():
    rec = fixvox.Recognizer(keywords=[f"{SENTENCE} tomorrow", "smart mirror"])
    audio = spaced(sample("sentence"), room(3), sample("wake"))
    assert [result.text for result in streamed(rec, audio)] == ["smart mirror"]


@pytest.mark.parametrize("task", ["commands", "wake"])
def test_the_frame_counter_passes_32_bits(request, plan, task):
    rec = request.getfixturevalue(task)
    audio = np.append(room(2), spaced(*map(sample, ["command", "wake"] * 2)))

    def words_from(first):
        decoder = rec._new_decoder()
        decoder.reset(None, False, 0)
        lib.fv_trace_start_at(decoder.state, first)
        words = [word for result in decoder.feed(audio) for word in result.words]
        return [
            (w.text, round(w.start * 100) - first, round(w.end * 100) - first, w.confidence)
            for w in words
        ]

    expected = words_from(0)
    assert len(expected) == 2
    for before in (96, expected[0][1] // 8 * 8 + 16):
        assert words_from(2**32 - before) == expected


def test_the_logistic_function():
    for odds in range(-(12 << 10), 12 << 10, 37):
        weights, features = (
            ffi.new("int16_t[]", [x] + [0] * (lib.FV_CONFIDENCE_FEATURES - 1)) for x in (odds, 256)
        )
        exact = 1 / (1 + np.exp(-odds / 1024))
        assert lib.fv_trace_logistic(weights, features) / lib.FV_CERTAIN == pytest.approx(
            exact, abs=0.0035
        )


def figures(rec, path, every=1, live=False):
    items = read_list(path)[::every]
    found = score(rec.task, items, run_list(rec, items, live=live), rec.keywords)
    return {name: figure.value for name, figure in found.items()}


def test_real_commands_are_taken_and_the_rest_refused(speech, commands):
    least = 72 if commands.plan.network == "small" else 87
    assert figures(commands, speech / "commands/list.tsv", 2, live=True)["right"] >= least
    assert figures(commands, speech / "commands/other-words.tsv")["accepted"] <= 16
    assert figures(commands, speech / "commands/noise.tsv")["wrongly_accepted"] <= 4


def test_real_orders_live(speech, plan):
    rec = fixvox.Recognizer(grammar=speech / "orders/orders.gram", plan=plan)
    assert figures(rec, speech / "orders/list.tsv", 2, live=True)["slots_right"] >= 90


def test_a_phrase_does_not_start_in_the_pause_before_it(speech):
    rec = fixvox.Recognizer(keywords=["peculiarly", "computer"], threshold=0)
    for item in read_list(speech / "wake/list.tsv")[:50:10]:
        assert [(w.text, w.start > 0.5) for w in rec.decode(item.audio).words] == [
            ("computer", True)
        ]


def test_real_wake_words(speech, plan):
    rec = fixvox.Recognizer(keywords=["computer", "jarvis", "smart mirror"], plan=plan)
    assert figures(rec, speech / "wake/list.tsv", live=True)["found"] >= 88


def test_dictation_writes_nothing_for_noise(speech):
    assert figures(fixvox.Recognizer(), speech / "commands/noise.tsv")["wrongly_accepted"] <= 7


@pytest.mark.parametrize("keys", [{}, {"path": 8}, {"acoustic": 6}, {"gaussians": 16}])
def test_confidence_is_the_share_that_is_right(speech, keys):
    rec = fixvox.Recognizer(phrases=COMMANDS, plan=fixvox.Plan(**keys), threshold=0)
    lists = [read_list(speech / f"commands/{name}.tsv") for name in ("list", "other-words")]
    items = [item for part in lists for item in part if int(item.speaker, 16) % 2]  # never fitted
    results = run_list(rec, items).results
    right = np.array(
        [result.text == item.text for result, item in zip(results, items, strict=True)]
    )
    confidence = np.array([result.confidence for result in results])
    assert np.abs(np.bincount((confidence * 4).astype(int), confidence - right)).sum() < 0.09 * len(
        items
    )

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import fixvox
from fixvox.align import aligner as alignment
from fixvox.align.placement import Heard
from fixvox.audio import read_blocks
from fixvox.core.decoder import IntegerDecoder
from fixvox.formats.lists import read_list
from fixvox.writers import to_json, to_textgrid
from tests.support.clips import CLIPS, RATE, SAID, SOUNDS, noise

ORDER = Path(__file__).parents[2] / "models/samples/order.wav"
TEXT = "I\u2019d like a medium coffee, with “soy milk”."

pytestmark = pytest.mark.filterwarnings("ignore:guessed how to say")


@pytest.fixture(scope="module")
def recognizer():
    return fixvox.Recognizer(phrases=["unused"])


@pytest.fixture(scope="module")
def joined(speech, recognizer):
    """Sentences of ten speakers as one recording, their words, and when each starts alone."""
    items = read_list(speech / "read-test/list.tsv")[::16]
    clips = [read_blocks(item.audio, RATE).samples() for item in items]
    starts, offset = [], 0
    for item, clip in zip(items, clips, strict=True):
        starts += [offset + word.start for word in recognizer.align(clip, item.text, RATE).words]
        offset += len(clip) / RATE
    return np.concatenate(clips), " ".join(item.text for item in items).split(), np.array(starts)


def starts_of(words):
    return np.array([word.start for word in words])


def test_words_keep_their_spelling_and_phones_fill_them(recognizer):
    result = recognizer.align(ORDER, TEXT)
    assert (result.text, result.mismatches) == (TEXT, ())
    assert [phone.text for phone in result.words[1].phones] == ["L", "AY", "K"]
    assert all(a.end <= b.start for a, b in pairwise(result.words))
    for word in result.words:
        assert (word.phones[0].start, word.phones[-1].end) == (word.start, word.end)
        assert all(a.end == b.start for a, b in pairwise(word.phones))


def test_the_reference_agrees(recognizer):
    exact = fixvox.reference.Recognizer(phrases=["unused"]).align(ORDER, TEXT)
    ours = recognizer.align(ORDER, TEXT)
    assert np.abs(starts_of(exact.words) - starts_of(ours.words)).max() <= 0.05


def test_guesses_are_told_and_words_override_them(recognizer):
    text = TEXT.replace("coffee", "koffy")
    with pytest.warns(fixvox.FixvoxWarning, match="guessed how to say koffy"):
        recognizer.align(ORDER, text)
    own = fixvox.Recognizer(phrases=["unused"], words={"koffy": "K AO F IY"}, plan="fast")
    assert [p.text for p in own.align(ORDER, text).words[4].phones] == ["K", "AO", "F", "IY"]


def test_threads_and_pickles_give_the_same(recognizer):
    wanted, copy = recognizer.align(ORDER, TEXT), pickle.loads(pickle.dumps(recognizer))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(copy.align, [ORDER] * 8, [TEXT] * 8)) == [wanted] * 8


@pytest.mark.parametrize("seconds", [0, 3])
def test_silence_has_none_of_the_words(recognizer, seconds):
    with pytest.warns(fixvox.FixvoxWarning, match="at word 1, 'I.d'"):
        result = recognizer.align(np.zeros(seconds * RATE, np.int16), TEXT, RATE)
    assert (result.text, result.confidence) == (TEXT, 0)
    assert [mismatch.kind for mismatch in result.mismatches] == ["not in audio"]


@pytest.mark.parametrize(("text", "cause"), [(" ... ", "no words"), (ORDER, "the text itself")])
def test_bad_text(recognizer, text, cause):
    with pytest.raises(fixvox.FixvoxError, match=cause):
        recognizer.align(ORDER, text)


def test_a_compiled_image_cannot_align(recognizer, tmp_path):
    recognizer.save(tmp_path / "task.fvx")
    with pytest.raises(fixvox.FixvoxError, match=r"task\.fvx: .* cannot align"):
        fixvox.Recognizer(model=tmp_path / "task.fvx").align(ORDER, TEXT)


@pytest.mark.filterwarnings("ignore:.*disagree")
@pytest.mark.parametrize("rate", [RATE, 8000])
def test_long_audio_does_not_drift(recognizer, joined, rate):
    import soxr

    samples, words, starts = joined
    result = recognizer.align(soxr.resample(samples, RATE, rate), " ".join(words), rate)
    assert np.mean(np.abs(starts_of(result.words) - starts) < 0.1) > 0.95


@pytest.mark.parametrize(
    ("at", "gone", "come"),
    [(60, 2, 2), (60, 25, 0), (60, 0, 20), (60, 0, 1000), (0, 30, 0), (-30, 30, 0), (None, 0, 500)],
)
def test_a_disagreement_is_located_and_spoils_nothing_else(recognizer, joined, at, gone, come):
    samples, words, starts = joined
    at = len(words) if at is None else at % len(words)
    text = words[:at] + ["photosynthesis"] * come + words[at + gone :]
    with pytest.warns(fixvox.FixvoxWarning, match="disagree .* word"):
        result = recognizer.align(samples, " ".join(text), RATE)
    assert [word.text for word in result.words] == text
    assert any(abs(mismatch.index - at) <= 2 for mismatch in result.mismatches)
    kept = starts_of(result.words[:at] + result.words[at + come :])
    assert np.mean(np.abs(kept - np.delete(starts, range(at, at + gone))) < 0.1) > 0.93


def test_a_quotation_of_later_text_is_no_reason_to_stay_there(recognizer, joined):
    samples, words, starts = joined
    text = words[:40] + words[90:] + ["photosynthesis"] * 500 + words[40:90]
    with pytest.warns(fixvox.FixvoxWarning, match="disagree"):
        result = recognizer.align(samples, " ".join(text), RATE)
    after = starts_of(result.words[40 : len(words) - 50])
    assert np.mean(np.abs(after - starts[90:]) < 0.1) > 0.9


def test_a_jump_too_far_is_undone_even_past_extra_words(recognizer, joined):
    samples, words, starts = joined
    extra = ["photosynthesis"] * 500
    text = words[:40] + extra + words[90:] + extra + words[40:90]
    with pytest.warns(fixvox.FixvoxWarning, match="disagree"):
        result = recognizer.align(samples, " ".join(text), RATE)
    after = starts_of(result.words[540 : len(words) + 450])
    assert np.mean(np.abs(after - starts[90:]) < 0.1) > 0.9


def test_an_endless_step_is_not_held_back(recognizer, monkeypatch):
    held = []

    def one_long_word(self, first, careful, ends):
        held.append(len(self._held) / RATE)
        start = self._first_frame / 100
        return [Heard(None, fixvox.Word("", start, start + held[-1], 0))], 0

    monkeypatch.setattr(alignment._Alignment, "_pass", one_long_word)
    with pytest.warns(fixvox.FixvoxWarning, match="from 0.00 to 300.00 s"):
        recognizer.align(np.zeros(300 * RATE, np.int16), "hello", RATE)
    assert max(held) < 40


@pytest.mark.parametrize(
    ("model", "dictionary", "audio", "text"),
    [
        (
            "tidigits/hmm",
            "tidigits/lm/tidigits.dic",
            "tidigits/dhd.2934z.raw",
            "two nine three four zero",
        ),
        ("an4_ci_cont", "turtle.dic", "goforward.raw", "go forward ten meters"),
    ],
)
def test_other_models(sphinx_testdata, model, dictionary, audio, text):
    rec = fixvox.Recognizer(
        model=sphinx_testdata / model, dictionary=sphinx_testdata / dictionary, phrases=["two"]
    )
    samples = np.fromfile(sphinx_testdata / audio, "<i2")
    result = rec.align(samples, text, RATE)
    assert (result.text, result.mismatches) == (text, ())
    assert all(word.end - word.start > 0.1 for word in result.words)
    with pytest.warns(fixvox.FixvoxWarning, match="disagree"):
        rec.align(samples, " ".join(text.split()[::-1]), RATE)


def test_one_wrong_word_gives_one_report(recognizer, speech):
    for item in read_list(speech / "read-tune/list.tsv")[:56:14]:
        words = item.text.split()
        with pytest.warns(fixvox.FixvoxWarning, match="at word 4, 'photosynthesis'"):
            result = recognizer.align(
                item.audio, " ".join([*words[:3], "photosynthesis", *words[4:]])
            )
        assert [mismatch.words for mismatch in result.mismatches] == [("photosynthesis",)]


def test_a_wholly_wrong_text_is_not_found(recognizer, joined):
    samples, words, _ = joined
    with pytest.warns(fixvox.FixvoxWarning, match="disagree"):
        result = recognizer.align(samples, " ".join(reversed(words)), RATE)
    assert sum(len(mismatch.words) for mismatch in result.mismatches) > 0.9 * len(words)


@pytest.mark.filterwarnings("ignore:.*disagree")
def test_a_word_that_was_not_found_has_no_phones_in_any_format(recognizer):
    result = recognizer.align(ORDER, TEXT.replace("medium", "photosynthesis"))
    ((mismatch,), word) = result.mismatches, result.words[3]
    assert (mismatch.kind, mismatch.words) == ("different", ("photosynthesis",))
    assert (word.start, word.end, word.phones) == (mismatch.start, mismatch.end, ())
    assert [bool(w.phones) for w in result.words].count(False) == 1
    assert "phones" not in json.loads(to_json(result, "a"))["words"][3]
    assert '"F"' in (grid := to_textgrid(result)) and '"TH"' not in grid


@pytest.mark.parametrize(
    ("text", "kind", "index"),
    [
        ("we will see you in in the morning", "not in audio", (4, 5)),
        ("we will see to you in the morning", "not in audio", (3,)),
        ("we will the see you in the morning", "not in audio", (2,)),
        ("we will you in the morning", "not in text", (2,)),
    ],
)
def test_one_short_word_too_many_or_too_few_is_reported(recognizer, text, kind, index):
    with pytest.warns(fixvox.FixvoxWarning, match="disagree"):
        result = recognizer.align(ORDER.with_stem("sentence"), text)
    (mismatch,) = result.mismatches
    assert mismatch.kind == kind and mismatch.index in index


@pytest.mark.parametrize("plan", ["default", "tiny"])
def test_noise_neither_moves_words_nor_is_reported(plan):
    recognizer = fixvox.Recognizer(phrases=["unused"], plan=plan)
    samples = np.pad(CLIPS["order"], RATE) // 2
    noisy = samples + noise(len(samples) / RATE + 1, samples.std() / 4)[: len(samples)]
    noisy[: RATE // 2] += SOUNDS["tune"][: RATE // 2]
    clean, result = (recognizer.align(audio, TEXT, RATE) for audio in (samples, noisy))
    assert clean.mismatches == result.mismatches == ()
    assert np.abs(starts_of(result.words) - starts_of(clean.words)).max() <= 0.1


def test_scoring_only_the_active_codebooks_moves_no_word(recognizer, monkeypatch):
    def plain(aligner):
        return IntegerDecoder(aligner._image, aligner.sources.model.phones)

    narrowed = recognizer.align(CLIPS["sentence"], SAID["sentence"], RATE)
    monkeypatch.setattr(alignment.Aligner, "_new_decoder", plain)
    whole = fixvox.Recognizer(phrases=["unused"]).align(CLIPS["sentence"], SAID["sentence"], RATE)
    assert narrowed.score < whole.score  # densities count from the best of those scored
    for ours, theirs in zip(narrowed.words, whole.words, strict=True):
        assert (ours.start, ours.end, ours.confidence) == pytest.approx(
            (theirs.start, theirs.end, theirs.confidence), abs=0.021
        )

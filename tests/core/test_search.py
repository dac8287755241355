"""The n-gram search, in integers and in float64, against a plain Viterbi over every sentence."""

import itertools

import numpy as np
import pytest

import fixvox
from fixvox import tuning
from fixvox.compiler.build import Compiler
from fixvox.compiler.image import pack
from fixvox.core.decoder import ScoreDecoder
from fixvox.core.exits import ExitLog
from fixvox.core.native import Image, float_core
from fixvox.core.stages import Stages
from fixvox.formats.sphinx.acoustic_model import ALONE, FIRST, INSIDE, LAST
from fixvox.lattices import tuning as lattice_tuning
from fixvox.lattices.lattice import Scales
from fixvox.lattices.sentences import best_sentences
from fixvox.plan import COST_UNIT
from fixvox.recipe import make_recipe
from fixvox.results import merge_results
from tests.support.clips import CLIPS, RATE, loud_span, noise
from tests.support.synthetic_model import arpa_text, write_model

WORDS = ["ah", "bee", "boss", "see"]
MOST_PHONES = 4
FRAMES = 3 * MOST_PHONES + 2  # a phone takes three frames at least
UNPRUNED = fixvox.Plan(beam=10_000, word_beam=10_000)


def random_ngrams(rng, order):
    """Some prefixes and suffixes are missing, as in a pruned model."""
    ngrams = {}
    for length in range(1, order + 1):
        for words in itertools.product(["<s>", *WORDS, "</s>"], repeat=length):
            sayable = "<s>" not in words[1:] and "</s>" not in words[:-1]
            if sayable and (length == 1 or rng.random() < 0.4):
                backoff = round(rng.uniform(-0.2, 0), 3) if length < order else None
                ngrams[words] = (round(rng.uniform(-0.6, -0.1), 3), backoff)
    return ngrams


class Oracle:
    """Tries every sequence of words, pauses and sentence breaks that fits the frames."""

    def __init__(self, compiler, ngrams):
        self.model, self.lexicon = compiler.sources.model, compiler.sources.lexicon
        self.ngrams, self.order = ngrams, max(map(len, ngrams))

    def moves(self, history, word):
        """Backing off is a path of its own, so it may be taken even past a listed n-gram."""
        spent = 0.0
        for cut in range(len(history) + 1):
            words = (*history[cut:], word)
            if words in self.ngrams or any(g[: len(words)] == words for g in self.ngrams):
                nats = -(spent + self.log10(words)) * np.log(10) * tuning.LANGUAGE_WEIGHT
                yield (
                    nats + tuning.DICTATION_WORD_NATS,
                    words[max(0, len(words) - self.order + 1) :],
                )
            spent += self.backoff(history[cut:])

    def backoff(self, history):
        return self.ngrams.get(history, (0, 0))[1] or 0

    def log10(self, words):
        if words in self.ngrams:
            return self.ngrams[words][0]
        return self.backoff(words[:-1]) + self.log10(words[1:])

    def sentences(self, history=("<s>",), said=(), nats=0.0):
        """Yields ([(word or None, phones)], nats)."""
        history = history[: self.order - 1] if not said else history
        room, silence = MOST_PHONES - sum(len(p) for _, p in said), self.model.silence
        ending = min(cost for cost, _ in self.moves(history, "</s>"))
        if said:
            yield said, nats + ending
        if room:
            start = ("<s>",)[: self.order - 1]
            pause = (*said, (None, (silence,)))
            yield from self.sentences(start, pause, nats + ending + tuning.DICTATION_SILENCE_NATS)
            for phone in self.model.fillers:
                cost = (
                    tuning.DICTATION_SILENCE_NATS
                    if phone == silence
                    else tuning.DICTATION_NOISE_NATS
                )
                yield from self.sentences(history, (*said, (None, (phone,))), nats + cost)
        for word in WORDS:
            for variant, phones in enumerate(self.lexicon.known(word)):
                for cost, after in self.moves(history, word) if len(phones) <= room else ():
                    cost += tuning.ALTERNATE_PRONUNCIATION_NATS * bool(variant)
                    yield from self.sentences(after, (*said, (word, phones)), nats + cost)

    def hmms(self, said):
        phones = [self.model.silence, *(p for _, own in said for p in own), self.model.silence]
        places = [
            place
            for _, own in said
            for place in ([ALONE] if len(own) == 1 else [FIRST, *[INSIDE] * (len(own) - 2), LAST])
        ]
        return tuple(
            phone
            if phone in self.model.fillers
            else self.model.triphones[place, phone, left, right]
            for place, left, phone, right in zip(
                places, phones, phones[1:], phones[2:], strict=False
            )
        )

    def viterbi(self, hmms, senone_nats):
        states = self.model.hmm_senones.shape[1]
        size = len(hmms) * states
        steps = np.zeros((size, size + 1))
        for at, hmm in zip(range(0, size, states), hmms, strict=True):
            matrix = self.model.transitions[self.model.hmm_matrix[hmm]]
            steps[at : at + states, at : at + states + 1] = matrix
        with np.errstate(divide="ignore"):
            steps = -np.log(steps)
        costs = np.r_[0, np.full(size, np.inf)]
        for frame in senone_nats[:, self.model.hmm_senones[list(hmms)].ravel()]:
            costs = ((costs[:-1] + frame)[:, None] + steps).min(axis=0)
        return costs[-1]

    def costs_by_text(self, senone_nats):
        acoustic, best = {}, {}
        for said, nats in self.sentences():
            hmms, text = self.hmms(said), " ".join(word for word, _ in said if word)
            if hmms not in acoustic:
                acoustic[hmms] = self.viterbi(hmms, senone_nats)
            best[text] = min(best.get(text, np.inf), (nats + acoustic[hmms]) / COST_UNIT)
        return best


SPEECH = 20  # its presence


def search(image, scores):
    decoder = ScoreDecoder(image, (), 0.01)
    decoder.hold_utterance()
    return decoder.finish(decoder.feed_scores(scores, np.full(len(scores), SPEECH)))


@pytest.mark.parametrize("order", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("topology", [{}, {"states": 5, "skips": True}], ids=["plain", "skips"])
def test_both_searches_find_the_best_sentence(tmp_path, order, topology):
    rng = np.random.default_rng(order)
    written, ngrams = write_model(tmp_path, **topology), random_ngrams(rng, order)
    (tmp_path / "lm").write_text(arpa_text(ngrams))
    compiler = Compiler(
        make_recipe(model=tmp_path, dictionary=written.dictionary, lm=tmp_path / "lm")
    )
    exact = Image(pack(compiler.float_sections(UNPRUNED)), core=float_core)
    rounded = Image(pack(compiler.sections(UNPRUNED)))
    senones = compiler.senones(UNPRUNED)
    oracle, texts = Oracle(compiler, ngrams), set()
    for _ in range(4):
        steps = rng.integers(0, 300, (FRAMES, written.senones.size))
        spoken = rng.choice(len(written.senones), MOST_PHONES)  # favours a few HMMs in turn
        for frame in range(FRAMES):
            steps[frame, written.senones[spoken[frame * MOST_PHONES // FRAMES]]] //= 20
        costs = oracle.costs_by_text(steps * COST_UNIT)
        scores = np.c_[steps[:, senones], np.tile([1000, 1100], (FRAMES, 1))]  # the garbage model
        best = search(exact, np.ascontiguousarray(scores, np.float64))
        assert costs[best.text] == pytest.approx(min(costs.values()))
        assert best.score == pytest.approx(costs[best.text], abs=1.01)
        near = search(rounded, np.ascontiguousarray(scores, np.uint16))
        assert costs[near.text] == pytest.approx(min(costs.values()), abs=FRAMES)
        assert near.score == pytest.approx(costs[near.text], abs=FRAMES)
        texts.add(best.text)
    assert len(texts) > 1


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_a_lattice_has_true_sentences_at_their_true_costs(tmp_path, monkeypatch, order):
    """With no word after another phone than it was heard after, no cost is an estimate."""
    monkeypatch.setattr(lattice_tuning, "MISFIT_NATS", 1e4)
    rng = np.random.default_rng(order)
    written, ngrams = write_model(tmp_path), random_ngrams(rng, order)
    (tmp_path / "lm").write_text(arpa_text(ngrams))
    recipe = make_recipe(model=tmp_path, dictionary=written.dictionary, lm=tmp_path / "lm")
    compiler, excesses = Compiler(recipe), []
    image = Image(pack(compiler.float_sections(UNPRUNED)), core=float_core)
    for _ in range(3):
        steps = rng.integers(0, 100, (FRAMES, written.senones.size))
        costs = Oracle(compiler, ngrams).costs_by_text(steps * COST_UNIT)
        scores = np.c_[steps[:, compiler.senones(UNPRUNED)], np.tile([1000, 1100], (FRAMES, 1))]
        decoder = ScoreDecoder(image, (), 0.01)
        log = ExitLog(image, decoder.state, Scales(COST_UNIT, 1, 0), 1 << 20)
        decoder.hold_utterance()
        best = decoder.finish(decoder.feed_scores(scores.astype(float), np.full(FRAMES, SPEECH)))
        lattice = log.lattice([fixvox.Word("", 0, FRAMES / 100, 1)], 0, 0.01)
        for loss, words in best_sentences(lattice, -1, 1):
            excesses.append(best.score + loss - costs[" ".join(word[0].text for word in words)])
    rounding = 2 * MOST_PHONES
    assert len(excesses) > 20 and min(excesses) > -rounding
    assert np.mean(np.abs(excesses) < rounding) > 0.5  # the rest have other word boundaries


@pytest.mark.parametrize("network", ["small", "large"])
def test_scores_that_are_fed_end_utterances_where_the_decoder_does(network):
    rec = fixvox.Recognizer(phrases=["stop", "go"], plan=fixvox.Plan(network=network), threshold=0)
    stages, fed = Stages(rec.image), ScoreDecoder(rec.image, (), 0.01)
    delay = rec.image.struct("ffea", "fv_features_parameters").delay
    spoken, held = CLIPS["command"][: int(loud_span("command")[1] * RATE)], 0

    def results(heard, early):
        fed.reset(0)
        return [*fed.feed_scores(heard.scores, heard.presence, early), fed.finish()]

    for seconds in np.arange(0, 1, 0.05):
        audio, stream = np.append(spoken, noise(seconds)), rec.stream()
        heard = stages.listen(stages.analyse(audio), live=True, scored=True)
        expected = merge_results([*stream.feed(audio), stream.finish()])
        assert merge_results(results(heard, len(heard.scores) - delay)) == expected
        held += merge_results(results(heard, None)) != expected
    assert 0 < held < 20


def test_the_reference_needs_as_long_a_pause_at_the_end_as_the_core():
    """Without the hold, it would need less by the features' delay of 0.2 s."""
    spoken = CLIPS["command"][: int(loud_span("command")[1] * RATE)]

    def shortest_pause(kind):
        decoder = kind(phrases=["stop", "go"], threshold=0)._borrow(RATE)
        for hundredths in range(0, 100, 5):
            decoder.reset(0)
            ended = decoder.feed(np.append(spoken, noise(hundredths / 100)))
            if len([*ended, *decoder.flush()]) > 1:
                return hundredths
        pytest.fail("no pause ends the utterance")

    assert abs(shortest_pause(fixvox.reference.Recognizer) - shortest_pause(fixvox.Recognizer)) <= 5

"""Intents, entities, lists and wildcards."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from click.testing import CliRunner

import fixvox
from fixvox.base.bundled import MODELS
from fixvox.cli import main
from fixvox.compiler.image import split_tasks
from fixvox.core.native import Image, carve, ffi, lib, pointer
from tests.support.clips import CLIPS, RATE, hear, loud_span, noise
from tests.support.grammars import understood, values

HOME = fixvox.Grammar.parse(
    """public <dim> = set the <room> lights to <level> percent;
    public <move> = (go | turn) <side> [now];
    public <halt> = stop;"""
)
LISTS = {"side": {"left": -1, "right": 1}, "room": ["hall", "bedroom"], "level": range(101)}


def made(text, **settings):
    return fixvox.Recognizer(grammar=fixvox.Grammar.parse(text), **{"plan": "tiny", **settings})


def meaning(result):
    return result.intent, [(entity.name, entity.text, entity.value) for entity in result.entities]


@pytest.fixture(scope="module")
def home():
    return fixvox.Recognizer(grammar=HOME, lists=LISTS)


@pytest.mark.parametrize("live", [False, True])
def test_a_sentence_has_its_rule_and_its_values(home, live):
    (dim,), (go,), (stop,) = (hear(home, CLIPS[name], live) for name in ("dim", "go", "command"))
    assert meaning(dim) == ("dim", [("room", "bedroom", "bedroom"), ("level", "forty five", 45)])
    assert meaning(go) == ("move", [("side", "left", -1)])
    assert meaning(stop) == ("halt", [])
    assert dim.slots == {"room": "bedroom", "level": "forty five"}
    level, words = dim.entities[1], dim.words[5:7]
    assert (level.start, level.end) == (words[0].start, words[1].end)
    assert level.confidence == min(word.confidence for word in words)


def test_meaning_is_that_of_the_last_accepted_utterance(home):
    clips = [CLIPS["dim"], CLIPS["go"], CLIPS["sentence"]]
    result = home.decode(np.concatenate([x for clip in clips for x in (clip, noise(2))]), RATE)
    assert [own.intent for own in result.utterances][:2] == ["dim", "move"]
    assert result.utterances[-1].rejected
    assert meaning(result) == ("move", [("side", "left", -1)])


def test_rejected_speech_has_no_meaning_but_its_nearest_match_does():
    result = fixvox.Recognizer(grammar=HOME, lists=LISTS, threshold=1).decode(CLIPS["go"], RATE)
    assert meaning(result) == (None, [])
    assert meaning(result.best) == ("move", [("side", "left", -1)])


@pytest.mark.parametrize("task", [{"phrases": ["stop"]}, {"keywords": ["stop"], "threshold": 0}])
def test_other_tasks_have_no_intent(task):
    result = fixvox.Recognizer(**task).decode(CLIPS["command"], RATE)
    assert (result.text, result.intent, result.entities) == ("stop", None, [])


def test_intents_share_words_at_both_ends():
    rec = made(
        "public <on> = turn on the light; public <off> = turn off the light | turn on;"
        "public <same> = turn on the light | turn on the light now;"
    )
    texts = "turn on the light", "turn off the light", "turn on", "turn on the light now"
    assert [understood(rec, text).intent for text in texts] == ["on", "off", "off", "same"]


@pytest.mark.parametrize(
    ("body", "text", "expected"),
    [
        ("(a | b) {x} +", "a b a", [("x", "a"), ("x", "b"), ("x", "a")]),
        ("(a | b)+ {x}", "a b a", [("x", "a b a")]),
        ("(a [b]) {x} +", "a b a a", [("x", "a b"), ("x", "a"), ("x", "a")]),
        ("a {x} [b] {x} c {y}", "a c", [("x", "a"), ("y", "c")]),
        ("((a b) {in} c) {out}", "a b c", [("out", "a b c"), ("in", "a b")]),
        ("<n>+", "two one", [("n", 2), ("n", 1)]),
        ("<n> {from} to <n> {to}", "one to two", [("from", 1), ("to", 2)]),
        ("(<n> percent | off) {level}", "two percent", [("level", 2)]),
        ("(<n> percent | off) {level}", "off", [("level", "off")]),
        ("(<n> <n>) {pair}", "one two", [("pair", "one two"), ("n", 1), ("n", 2)]),
        ("(1..30) (1..30)", "twenty one five", [("number", 21), ("number", 5)]),
        ("play <WILDCARD> by <WILDCARD> {who}", "play * by *", [("wildcard", None), ("who", None)]),
    ],
)
def test_entities_come_in_order_with_repeats_apart(body, text, expected):
    lists = {"n": range(3)} if "<n>" in body else None
    assert values(made(f"public <a> = {body};", lists=lists), text) == expected


def test_values_come_back_as_they_were_given():
    given = [
        "hall",
        'a "quote"\\',
        "",
        0,
        -(2**31),
        2**70,
        2.0,
        -0.125,
        1e-30,
        0.1 + 0.2,
        True,
        None,
    ]
    given += [[1, "b"], {"é": [None]}]
    words = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n"]
    rec = made("public <a> = <x>;", lists={"x": dict(zip(words, given, strict=True))})
    found = [values(rec, word)[0][1] for word in words]
    assert [(type(value), value) for value in found] == [(type(value), value) for value in given]


def test_one_entry_may_begin_another_and_keeps_its_spelling():
    names = ["kitchen", "Kitchen Light", "kitchen light", "TV  2", "Mom ❤️"]
    rec = made("public <a> = <name> [light] off;", lists={"name": names})
    assert values(rec, "kitchen off") == [("name", "kitchen")]
    assert values(rec, "kitchen light light off") == [("name", "Kitchen Light")]
    assert values(rec, "mom off") == [("name", "Mom ❤️")]
    assert values(rec, "tv 2 off") == [("name", "TV  2")]


def test_a_list_stands_in_for_a_rule_of_its_name():
    rec = fixvox.Recognizer(grammar=MODELS / "grammars/lights.gram", lists={"room": {"bedroom": 7}})
    assert meaning(rec.decode(CLIPS["dim"], RATE))[1][0] == ("room", "bedroom", 7)


def test_a_top_rule_is_the_only_one_spoken():
    rec = fixvox.Recognizer(grammar=HOME, rule="move", lists={"side": ["left"]})
    assert rec.decode(CLIPS["go"], RATE).intent == "move"
    assert rec.decode(CLIPS["command"], RATE).text == ""
    assert understood(made("public <a> = x <b>; <b> = y;", rule="<b>"), "y").intent == "b"


@pytest.mark.parametrize("live", [False, True])
def test_a_number_is_never_cut_where_an_utterance_outgrows_a_result(live):
    start, end = (round(second * RATE) for second in loud_span("dim"))
    rec = made(
        "public <a> = (set the bedroom lights to <n> percent)+;",
        lists={"n": range(99)},
        threshold=0,
    )
    (result,) = hear(rec, np.tile(CLIPS["dim"][start - 800 : end + 800], 12), live)
    assert [entity.value for entity in result.entities] == [45] * 12


def test_firmware_gets_those_numbers_whole_too():
    start, end = (round(second * RATE) for second in loud_span("dim"))
    rec = made(
        "public <a> = ((set the bedroom lights to) {what} <n> percent {unit})+; public <b> = stop;",
        lists={"n": range(99)},
        threshold=0,
    )
    (decoder, _arena), entity, used = (
        rec.image.create("decoder"),
        ffi.new("fv_entity *"),
        ffi.new("size_t *"),
    )
    audio, numbers, intents = np.tile(CLIPS["dim"][start - 800 : end + 800], 12), [], []

    def read():
        intents.append(ffi.string(name) if (name := lib.fv_intent(decoder)) else None)
        for index in range(99):
            if not lib.fv_get_entity(decoder, index, entity) and entity.kind == lib.FV_VALUE_NUMBER:
                numbers.append(entity.number)

    lib.fv_set_threshold(decoder, 0)
    while lib.fv_feed(decoder, pointer(audio), len(audio), used):
        audio = audio[used[0] :]
        read()
    while lib.fv_finish(decoder):
        read()
    read()
    assert numbers == [45] * 12
    assert len(intents) > 2 and intents == [None] * (len(intents) - 1) + [b"a"]


WILD = "public <order> = i'd like a <WILDCARD> {what} with soy milk; public <go> = go <WILDCARD>;"


@pytest.mark.parametrize("live", [False, True])
def test_a_wildcard_takes_any_speech_and_has_its_times(live):
    exact = made("public <a> = i'd like a (medium coffee) {what} with soy milk;", plan=None)
    (known,) = exact.decode(CLIPS["order"], RATE).entities
    (result,) = hear(made(WILD, plan=None), CLIPS["order"], live)
    assert result.text == "i'd like a * with soy milk"
    (wild,) = result.entities
    assert (wild.name, wild.value) == ("what", None)
    assert (wild.start, wild.end) == pytest.approx((known.start, known.end), abs=0.1)


def test_a_wildcard_needs_speech_and_yields_to_words():
    assert made("public <a> = stop <WILDCARD>;", plan=None).decode(CLIPS["command"], RATE).rejected
    rec = made("public <wild> = go <WILDCARD>; public <said> = go left;", plan=None)
    assert rec.decode(CLIPS["go"], RATE).intent == "said"


def test_a_wildcard_goes_on_past_a_pause_and_may_be_the_whole_sentence():
    talk = np.concatenate([CLIPS["sentence"][:-4000], CLIPS["order"][4000:], noise(2)])
    (result,) = hear(made("public <a> = <WILDCARD>;", plan=None), talk, live=True)
    assert result.text == "*"
    assert result.words[0].end - result.words[0].start > len(talk) / RATE - 3


def test_words_found_after_much_talk_are_less_sure_than_after_little():
    recognizer = made("public <a> = <WILDCARD> go left;", plan=None)
    talk = CLIPS["sentence"][4000:-4000]
    short, long = (
        recognizer.decode(np.append(np.tile(talk, n), CLIPS["go"][4000:]), RATE) for n in (1, 8)
    )
    assert short.text == (long.best or long).text == "* go left"
    short_odds, long_odds = (own.confidence / (1 - own.confidence) for own in (short, long))
    assert short_odds > 4 * long_odds


def test_new_lists_make_a_new_recognizer_with_the_same_model(home):
    before = home.image.data[:]
    attic = home.with_lists({"room": {"bedroom": "up", "attic": "top"}})
    narrow = attic.with_lists({"level": range(40, 50, 5), "side": {"left": "port"}})
    assert home.image.data[:] == before
    assert [own.decode(CLIPS["dim"], RATE).entities[0].value for own in (home, attic, narrow)] == [
        "bedroom",
        "up",
        "up",
    ]
    assert narrow.decode(CLIPS["go"], RATE).entities[0].value == "port"
    models = [split_tasks(own.image)[0] for own in (home, narrow)]
    assert all(np.array_equal(models[0][key], models[1][key]) for key in models[0] if key != "meta")


@pytest.mark.parametrize("plan", ["default", "tiny"])
def test_they_give_what_compiling_with_them_gives(plan):
    lists = {"room": ["bedroom", "living room", "zorbeck"], "level": range(30, 60)}
    with pytest.warns(fixvox.FixvoxWarning, match="guessed how to say zorbeck"):
        changed = fixvox.Recognizer(grammar=HOME, lists=LISTS, plan=plan).with_lists(lists)
        compiled = fixvox.Recognizer(grammar=HOME, lists=LISTS | lists, plan=plan)
    assert changed.image.data[:] == compiled.image.data[:]
    copy = pickle.loads(pickle.dumps(changed)).with_lists({"room": ["bedroom"]})
    assert copy.decode(CLIPS["dim"], RATE).entities[1].value == 45


def test_a_grammar_that_was_edited_since_is_not_read_in_silence(tmp_path):
    (path := tmp_path / "call.gram").write_text("public <call> = call <name>;")
    rec = fixvox.Recognizer(grammar=path, lists={"name": ["ann"]}, plan="tiny")
    copy = pickle.loads(pickle.dumps(rec))
    path.write_text("public <text> = text <name>;")
    assert "call" in bytes(rec.with_lists({"name": ["bo"]}).image.sections["wtxt"]).decode()
    with pytest.raises(fixvox.FixvoxError, match=r"call\.gram: has changed"):
        copy.with_lists({"name": ["bo"]})


def test_lists_change_on_many_threads_and_the_model_is_not_compiled(home, monkeypatch):
    monkeypatch.setattr("fixvox.compiler.build.compile_acoustics", None)
    with ThreadPoolExecutor(4) as pool:
        changed = list(pool.map(lambda n: home.with_lists({"side": {"left": n}}), range(8)))
    assert [own.decode(CLIPS["go"], RATE).entities[0].value for own in changed] == list(range(8))


def test_lists_reach_each_grammar_of_several_tasks_and_keep_the_wake_phrase():
    tasks = {"other": {"phrases": ["stop"]}, "home": {"grammar": HOME}}
    rec = fixvox.Recognizer(tasks=tasks, lists=LISTS, select="home", wake=["smart mirror"])
    audio = np.append(CLIPS["wake"], CLIPS["go"])
    assert rec.with_lists({"side": {"left": 5}}).decode(audio, RATE).entities[0].value == 5


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ({"room": None}, r"line 1, rule <dim>: <room> is not defined"),
        ({"side": []}, r"line 2, rule <move>: the list <side> is empty"),
        ({"level": range(0)}, r"line 1, rule <dim>: the list <level> is empty"),
        ({"level": range(10**30)}, r"line 1, .*<level> goes past the limit of 999,999,999"),
        ({"level": range(0, 10**6, 3)}, r"line 1, .*<level> has a step, and more than .* 10,000"),
        ({"room": ["hall", "?!"]}, r"line 1, .*<room> has the entry '\?!', with nothing to say"),
        ({"room": ["{hall}"]}, r"line 1, .*<room>: '{hall}' looks like syntax"),
        ({"room": {"hall": object()}}, r"<room> gives 'hall' a value that an image cannot hold"),
        ({"room": {"hall": float("nan")}}, r"<room> gives 'hall' a value"),
        ({"room": [None]}, r"<room> has None where the words to say belong"),
        ({"room": 5}, r"<room> must be a list"),
    ],
)
def test_bad_lists_are_refused_by_name_and_line(home, lists, message):
    given = {name: own for name, own in (LISTS | lists).items() if own is not None}
    with pytest.raises(fixvox.FixvoxError, match=message):
        fixvox.Recognizer(grammar=HOME, lists=given)
    if given.keys() == LISTS.keys():
        with pytest.raises(fixvox.FixvoxError, match=message):
            home.with_lists(lists)
        assert home.with_lists({"side": ["left"]}).decode(CLIPS["go"], RATE).text == "go left"


def test_other_mistakes_are_named(home, tmp_path):
    home.save(tmp_path / "home.fvx")
    for attempt, message in [
        (lambda: home.with_lists({"rooms": ["hall"]}), "no list <rooms>"),
        (lambda: fixvox.Recognizer(model=tmp_path / "home.fvx").with_lists({}), "no dictionary"),
        (lambda: fixvox.Recognizer(grammar=HOME, rule="fly"), "no rule <fly>, only <dim>, <move>"),
        (lambda: fixvox.Recognizer(phrases=["a"], lists=LISTS), "lists is for a grammar"),
        (lambda: fixvox.Recognizer(grammar=HOME.text), "give fixvox.Grammar.parse"),
        (lambda: fixvox.Grammar.parse("public <a> = (x;"), "grammar, line 1, rule <a>"),
        (lambda: made("public <a> = <duration>;"), r"write import <fixvox.duration>;"),
    ]:
        with pytest.raises(fixvox.FixvoxError, match=message):
            attempt()
    cut = fixvox.Recognizer(grammar=HOME, lists=LISTS, plan=fixvox.Plan(senones="used"))
    with pytest.raises(fixvox.FixvoxError, match="senones to all"):
        cut.with_lists({"room": ["garage"]})
    with pytest.warns(fixvox.FixvoxWarning, match="no sentence uses the list <rooms>"):
        fixvox.Recognizer(grammar=HOME, lists=LISTS | {"rooms": ["hall"]})


def run(*arguments):
    outcome = CliRunner().invoke(main, list(map(str, arguments)))
    assert outcome.exit_code == 0, outcome.output
    return outcome.stdout


@pytest.mark.usefixtures("in_an_empty_folder")
def test_the_command_line_takes_lists_in_every_form(tmp_path):
    (tmp_path / "order.gram").write_text(
        "public <order> = i'd like a <size> <drink> with <milk> [<n>];"
    )
    (tmp_path / "drinks.txt").write_bytes("Drinks:\r\n- tea\r\n- coffee\r\n".encode("utf-8-sig"))
    (tmp_path / "milks.JSON").write_text('{"soy milk": {"vegan": true}, "cream": null}')
    lists = "size=small:0.2, medium: 0.35", "drink=drinks.txt", "milk=milks.JSON", "n=1..9"
    options = [part for own in lists for part in ("--list", own)]
    printed = run(
        "decode",
        MODELS / "samples/order.wav",
        "--grammar",
        "order.gram",
        "--rule",
        "order",
        *options,
        "-f",
        "json",
    )
    fields = json.loads(printed)
    assert fields["intent"] == fields["utterances"][0]["intent"] == "order"
    assert [entity["value"] for entity in fields["entities"]] == [0.35, "coffee", {"vegan": True}]


def test_a_device_loads_a_task_beside_its_model(tmp_path):
    (path := tmp_path / "go.gram").write_text("public <move> = go <side>;")
    task = "--grammar", path, "--plan", "tiny", "--wake", "smart mirror"
    run("compile", *task, "--list", "side=right", "-o", tmp_path / "device.fvx")
    sides = "side=left:7," + ",".join(f"{a} {b}" for a in "abcdefg" for b in "hijklmn")
    run("compile", *task, "--list", sides, "--task-only", "-o", tmp_path / "new.fvx")
    fixvox.Recognizer(grammar=path, lists={"side": ["left"]}).save_task(tmp_path / "alien.fvx")
    device, new, alien = (
        Image((tmp_path / f"{n}.fvx").read_bytes()) for n in ("device", "new", "alien")
    )
    assert new.size < device.size / 4

    def opened(size):
        out = ffi.new("fv_decoder **")
        arena = carve(device, lambda _, wanted: wanted.__setitem__(0, size) or 0)
        assert lib.fv_decoder_init(out, arena, size, device.address, device.size) == lib.FV_OK
        return out[0], arena

    def said(decoder):
        audio, entity = (
            np.concatenate([CLIPS["wake"], CLIPS["go"], noise(1)]),
            ffi.new("fv_entity *"),
        )
        lib.fv_reset(decoder)
        used = ffi.new("size_t *")
        while lib.fv_feed(decoder, pointer(audio), len(audio), used) and not lib.fv_intent(decoder):
            audio = audio[used[0] :]
        return (
            lib.fv_intent(decoder) and not lib.fv_get_entity(decoder, 0, entity) and entity.number
        )

    decoder, _arena = opened(lib.fv_decoder_size(device.address, device.size))
    needed = lib.fv_task_size(decoder, new.address, new.size)
    assert lib.fv_load_task(decoder, new.address, new.size) == lib.FV_ERROR_ARENA
    decoder, _arena = opened(needed)
    assert lib.fv_load_task(decoder, alien.address, alien.size) == lib.FV_ERROR_MODEL
    assert lib.fv_load_task(decoder, new.address, new.size - 8) == lib.FV_ERROR_IMAGE
    assert lib.fv_task_size(decoder, alien.address, alien.size) == 0
    assert not said(decoder)
    assert lib.fv_load_task(decoder, new.address, new.size) == lib.FV_OK
    assert said(decoder) == 7
    assert lib.fv_select_task(decoder, 0) == lib.FV_OK
    assert not said(decoder)


@pytest.mark.parametrize("live", [False, True])
def test_a_number_past_the_range_is_not_taken_for_its_first_words(live):
    rec = made("public <a> = set the bedroom lights to (0..40);", plan=None)
    assert [result.rejected for result in hear(rec, CLIPS["dim"], live)] == [True]


def test_a_file_named_as_the_shipped_rules_is_read_again_when_it_changes(tmp_path):
    (path := tmp_path / "a.gram").write_text("public <a> = <fixvox.digit>;")
    for word in "left", "right":
        (tmp_path / "fixvox.gram").write_text(f"public <digit> = {word};")
        assert word.encode() in bytes(fixvox.Recognizer(grammar=path).image.sections["wtxt"])

"""What released versions wrote still opens, and means the same. See tests/stored/README.md."""

import csv
import json
import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest

import fixvox
from fixvox import lab
from fixvox.base.bundled import MODELS
from fixvox.formats.lists import Item
from fixvox.lab.sweep import sweep
from fixvox.lab.sweep.folder import Folder
from fixvox.plan import load_plan

STORED = Path(__file__).parent / "stored"
SWEEP = STORED / "1/sweep"
PHRASES = ["stop", "go"]
ITEMS = [
    Item(MODELS / "samples/command.wav", text="stop"),
    Item(MODELS / "samples/order.wav", text=""),
]


def sound():
    """Bursts of noise, in integers that no library version can change."""
    noise = [zlib.crc32(b"%d" % (n * n)) % 2001 - 1000 for n in range(24000)]
    return (np.array(noise) * (np.arange(24000) // 1500 % 5) ** 2).astype(np.int16)


def heard(image):
    recognizer = fixvox.Recognizer(model=image, threshold=0)
    result = recognizer.decode(sound(), sample_rate=16000)
    if recognizer.wake:  # whose thresholds let no phrase through
        stream = recognizer.stream()
        stream.wake()
        result = [*stream.feed(sound()), stream.finish()][0]
    found = {"words": [[w.text, w.start, w.end] for w in result.words], "slots": result.slots}
    if result.intent:
        found["meaning"] = [*recognizer.wake, result.intent, *(e.value for e in result.entities)]
    return found


@pytest.mark.parametrize("image", sorted(STORED.glob("*/*.fvx")), ids=lambda path: path.name)
def test_an_image_decodes_as_it_did(image):
    expected = json.loads(image.with_suffix(".json").read_text())
    assert expected["words"]
    assert heard(image) == expected


@pytest.mark.parametrize(
    ("version", "distance", "network"), [(1, "log", "none"), (2, "linear", "small")]
)
def test_a_plan_keeps_its_values(version, distance, network):
    plan = load_plan(STORED / f"{version}/plan.toml")
    assert (plan.mfcc, plan.beam, plan.max_hmms) == (10, 900, None)
    assert (plan.distance, plan.network) == (distance, network)


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_the_points_of_a_sweep_are_read_whole():
    files = sorted(SWEEP.glob("points/*.json"))
    assert len(files) == 4
    for file in files:
        stored, point = json.loads(file.read_bytes()), Folder(SWEEP).load(file.stem, len(ITEMS))
        assert [result.text for result in point.results] == ["stop", ""]
        (word,) = point.results[0].words
        assert [[word.text, word.start, word.end, word.confidence]] == stored["results"][0]["words"]
        for size in ("cpu_seconds", "image_bytes", "arena_bytes"):
            assert getattr(point, size) == stored[size]


@pytest.mark.parametrize("mfcc", [4, 8])
def test_the_plans_of_a_sweep_keep_their_values_and_their_words(mfcc):
    plan = load_plan(SWEEP / f"plans/mfcc-{mfcc}.toml")
    expected = json.loads((SWEEP / "sweep.json").read_bytes())["base"] | {
        "mfcc": mfcc,
        "network": "none",
    }
    assert {key: getattr(plan, key) for key in expected} == expected
    recognizer = fixvox.Recognizer(phrases=PHRASES, plan=plan)
    assert [recognizer.decode(item.audio).text for item in ITEMS] == ["stop", ""]


def test_a_sweep_in_an_old_folder_loses_no_file_and_no_column(tmp_path):
    folder = shutil.copytree(SWEEP, tmp_path / "sweep")
    with pytest.warns(fixvox.FixvoxWarning, match="earlier-1"):
        sweep(ITEMS, {"mfcc": [4, 8]}, phrases=PHRASES, output=folder, jobs=1)
    for name, data in contents(SWEEP).items():
        assert (
            folder / ("" if name.parts[0] == "points" else "earlier-1") / name
        ).read_bytes() == data
    old, new = (
        list(csv.DictReader((each / "sweep.csv").read_text("utf-8").splitlines()))
        for each in (SWEEP, folder)
    )
    assert old[0].keys() <= new[0].keys()
    assert [(row["mfcc"], row["plan"]) for row in new] == [
        (row["mfcc"], row["plan"]) for row in old
    ]


@pytest.mark.parametrize(("version", "network"), [(1, "no network"), (2, "a network with")])
def test_a_measurement_of_bits_is_shown_and_saved_whole(tmp_path, version, network):
    stored = json.loads((STORED / f"{version}/bits.json").read_bytes())
    found = lab.Bits.load(STORED / f"{version}/bits.json")
    assert found == lab.Bits(**{key: value for key, value in stored.items() if key != "format"})
    found.save(tmp_path)
    assert json.loads((tmp_path / "bits.json").read_bytes()) == stored
    assert len(stored["stages"]) == 11 and network in str(found)
    for text in (str(found), (tmp_path / "report.html").read_text("utf-8")):
        assert all(stage["name"] in text for stage in stored["stages"])
        assert f"{found['mfcc']['kept_bits']:.1f}" in text


def test_a_new_measurement_of_bits_has_every_key_of_an_old_one():
    found = lab.bits(ITEMS, phrases=PHRASES)
    for stage in json.loads((STORED / "1/bits.json").read_bytes())["stages"]:
        assert stage.keys() <= found[stage["name"]].keys()

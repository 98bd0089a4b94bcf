import json
import pickle
from pathlib import Path

import msgspec
import numpy as np
import pytest

from termsieve.errors import SnapshotError
from termsieve.models.learner import Learner
from termsieve.models.settings import ModelSettings
from termsieve.models.snapshot import format as snapshot_format
from termsieve.models.snapshot import kernel
from termsieve.models.snapshot.format import FORMAT
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.text.settings import TokenizerSettings
from termsieve.models.window.observations import Observations, Positions
from tests.support.oracles import labelled

FIXTURES = Path(__file__).parent.parent / "fixtures"


def learnt(seed=0, phrases=False):
    learner = Learner(ModelSettings(tokenizer=TokenizerSettings(phrases)))
    positions = Positions(["a:0", "a:1"] * 100, [7 + n // 2 for n in range(200)])
    batch = Observations.of(*labelled(200, seed=seed), learner.settings.tokenizer, [1.7e9] * 200)
    batch.positions = positions
    learner.add(batch)
    return learner.refresh()


def features(snapshot, text):
    return kernel.features(snapshot.table, [text])[0]


def test_a_snapshot_comes_back_whole():
    original = learnt()
    copy = Snapshot.from_bytes(original.to_bytes())
    assert copy.to_bytes() == original.to_bytes()
    assert (copy.version, copy.origin, copy.rule) == (
        original.version,
        original.origin,
        original.rule,
    )
    assert copy.bounds == {"a:0": (7, 107), "a:1": (7, 107)}
    assert (copy.rows == original.rows).all()


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_stored_snapshot_opens_and_filters_as_it_did(number):
    """Never regenerate these fixtures: they stand for the snapshots that users have stored."""
    snapshot = Snapshot.from_bytes((FIXTURES / f"format-{number}.snapshot").read_bytes())
    expected = json.loads((FIXTURES / f"format-{number}.json").read_text("utf-8"))
    assert snapshot.version == expected["version"]
    assert json.loads(msgspec.json.encode(snapshot.origin)).items() >= expected["origin"].items()
    assert {source: list(pair) for source, pair in snapshot.bounds.items()} == expected["bounds"]
    assert {text: features(snapshot, text) for text in expected["features"]} == expected["features"]


def test_the_version_follows_the_content():
    assert learnt().version == learnt().version != learnt(seed=1).version


def test_a_snapshot_cannot_be_changed():
    snapshot = learnt()
    with pytest.raises(ValueError, match="read-only"):
        snapshot.weights[0] = 2
    with pytest.raises(AttributeError):
        snapshot.rule = None


def test_any_cut_or_changed_byte_is_refused():
    data = learnt().to_bytes()
    for at in range(len(data)):
        for damaged in data[:at], data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]:
            with pytest.raises(SnapshotError):
                Snapshot.from_bytes(damaged)


@pytest.mark.parametrize("weight", [np.nan, np.inf, -1, 1e30])
def test_an_unusable_weight_is_refused_despite_its_checksum(weight):
    stored = msgspec.msgpack.decode(snapshot_format.unseal(learnt().to_bytes()))
    stored["columns"]["weight"] = np.float32(weight).tobytes() + stored["columns"]["weight"][4:]
    with pytest.raises(SnapshotError, match="corrupt"):
        Snapshot.from_bytes(snapshot_format.seal(msgspec.msgpack.encode(stored)))


@pytest.mark.parametrize("field", ["rescale", "trim"])
@pytest.mark.parametrize("value", [np.nan, np.inf, -1.0, 1e30])
def test_an_unusable_rule_is_refused_despite_its_checksum(field, value):
    stored = msgspec.msgpack.decode(snapshot_format.unseal(learnt().to_bytes()))
    stored["rule"][field] = value
    with pytest.raises(SnapshotError, match="corrupt"):
        Snapshot.from_bytes(snapshot_format.seal(msgspec.msgpack.encode(stored)))


def test_a_snapshot_that_unpacks_past_the_limit_is_refused_unopened(monkeypatch):
    monkeypatch.setattr(snapshot_format, "MAX_SNAPSHOT_BYTES", 2**20)
    with pytest.raises(SnapshotError, match="limit"):
        Snapshot.from_bytes(snapshot_format.seal(bytes(2**21)))


def test_a_pickle_is_the_same_before_and_after_use():
    snapshot = learnt()
    unused = pickle.dumps(snapshot)
    assert features(pickle.loads(unused), "redish") == features(snapshot, "redish") != {}
    assert pickle.dumps(snapshot) == unused

from dataclasses import replace

import numpy as np

from termsieve.models.snapshot import past
from termsieve.models.snapshot.past import Seen, digests, first_unseen, worth_keeping
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.text.settings import TokenizerSettings

BLANK = Snapshot.warming(TokenizerSettings())


def seen(ids):
    return Seen(replace(BLANK), np.sort(digests(ids)))


def test_each_id_gets_the_newest_snapshot_without_it_though_it_left_and_came_back():
    history = [seen("abcd"), seen("bcd"), seen("ad")]
    assert first_unseen(history, digests("dcxab\ud800")).tolist() == [3, 2, 0, 1, 2, 0]


def test_only_snapshots_that_serve_are_kept_and_no_more_are_read_than_are_needed():
    useless, recent, old, unread = seen("abcd"), seen("abc"), seen("x"), seen("")
    other = Seen(Snapshot.warming(TokenizerSettings(stems=True)), digests(""))
    earlier = iter([useless, other, recent, old, unread])
    kept = worth_keeping(seen("abcd"), earlier)
    assert [each.snapshot for each in kept[1:]] == [recent.snapshot, old.snapshot]
    assert next(earlier) is unread


def test_with_room_for_two_the_oldest_stays_and_the_busiest_of_the_rest(monkeypatch):
    monkeypatch.setattr(past, "MAX_TERMS", 2 * past._OVERHEAD)
    earlier = [seen("abcde"), seen("ab"), seen("a"), seen("")]
    kept = worth_keeping(seen("abcdef"), earlier)
    assert [each.snapshot for each in kept[1:]] == [earlier[1].snapshot, earlier[3].snapshot]

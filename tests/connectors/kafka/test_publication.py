import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from termsieve.connectors.kafka.publication import CLAIM, Assembler, Publication, chunks
from termsieve.errors import SnapshotError

OLD = Publication({"in:0": 1}, snapshot=b"old" * 20)
NEW = Publication({"in:0": 2}, b"new" * 20)


def assemble(records, first=0):
    assembler = Assembler()
    found = [assembler.add(offset, *record) for offset, record in enumerate(records, first)]
    return [publication for publication in found if publication]


@settings(derandomize=True, deadline=None)
@given(st.binary(max_size=300), st.integers(1, 400))
def test_any_snapshot_survives_any_chunk_size(snapshot, size):
    publication = Publication({"in:0": 5}, snapshot=snapshot)
    records = chunks(publication, 0, size)
    assert max(len(value) for _, value in records) <= size
    assert assemble(records) == [publication]


@settings(derandomize=True, deadline=None)
@given(st.randoms(use_true_random=False))
def test_however_a_deposed_learners_chunks_interleave_they_are_ignored(random):
    stale, fresh = chunks(OLD, 0, 16), chunks(NEW, 2, 16)
    records = [(CLAIM, b""), stale.pop(0), (CLAIM, b"")]
    while stale or fresh:
        records.append(random.choice([each for each in (stale, fresh) if each]).pop(0))
    assert assemble(records) == [NEW]


def test_fencing_outlasts_the_deletion_of_the_claim():
    assert assemble(chunks(NEW, 7, 16) + chunks(OLD, 3, 16), first=50) == [NEW]


def test_a_publication_that_lacks_either_end_is_passed_over():
    torn = chunks(OLD, 0, 16)
    assert assemble(torn[1:] + torn[:-1] + chunks(NEW, 0, 16)) == [NEW]


def test_a_changed_byte_is_noticed():
    ((key, value),) = chunks(NEW, 0, 1000)
    for index in range(len(value)):
        spoilt = value[:index] + bytes([value[index] ^ 1]) + value[index + 1 :]
        with pytest.raises(SnapshotError, match="checksum"):
            assemble([(key, spoilt)])


def test_a_claim_on_a_mirrored_topic_outranks_the_terms_that_were_copied():
    assert assemble([*chunks(OLD, 900, 1000), (CLAIM, b""), *chunks(NEW, 1, 1000)]) == [OLD, NEW]


def test_a_publication_of_the_first_release_is_read():
    old = {"horizon": {"in:0": 7}, "limits": {"in:0": 9}, "snapshot": b"model", "made": 5.0}
    assert assemble(chunks(msgspec.Raw(msgspec.msgpack.encode(old)), 0, 16)) == [
        Publication({"in:0": 7}, b"model", 5.0)
    ]

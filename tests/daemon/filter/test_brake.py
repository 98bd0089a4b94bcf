from termsieve.connectors.kafka.publication import Publication
from termsieve.connectors.kafka.records import Partition
from termsieve.daemon.filter.brake import Brake
from termsieve.daemon.learner import pacing

A, B = Partition("in", 0), Partition("in", 1)


def brake(patience=30):
    made = Brake(patience)
    made.take_over({A: 0, B: 7000}, all_partitions=4)
    return made


def test_a_cold_start_gets_a_share_of_the_quota_from_the_start_of_each_partition():
    assert brake().open({A: 249, B: 7249}, now=1) == {A: 249, B: 7249}
    assert brake().open({A: 250, B: 7249}, now=1) == {B: 7249}
    assert brake().open({A: 900, B: 7250}, now=1) == {}, "a restart earns no second quota"
    assert brake(None).open({A: 900}, now=1) == {A: 900}


def test_the_wait_is_bounded_and_only_a_publication_renews_it():
    held = brake()
    assert not held.open({A: 250}, now=100)
    held.hear(Publication({"in:0": 250}, {"in:0": 500}))
    assert held.open({A: 499}, now=125)
    assert not held.open({A: 500}, now=126)
    assert not held.open({A: 500}, now=155)
    assert held.open({A: 500}, now=156)
    assert held.open({A: 9000}, now=157)


def test_an_outage_does_not_use_up_the_wait():
    held = brake()
    assert not held.open({A: 250}, now=100)
    held.excuse()
    assert not held.open({A: 250}, now=500)
    assert held.open({A: 250}, now=530)


def test_a_warm_learner_sets_no_limit_unless_the_group_is_rewound():
    held = brake()
    held.hear(Publication({"in:0": 5000}))
    assert held.limit(A, 5000) == pacing.NO_LIMIT
    assert held.limit(A, 4999) == 250


def test_limits_grow_with_what_has_been_read_and_slower_without_a_model():
    committed, read = {A: 1000, B: 7000}, {A: 1000, B: 0}
    assert pacing.next_limits(committed, read, with_model=True) == {"in:0": 3000, "in:1": 7500}
    assert pacing.next_limits(committed, read, with_model=False) == {"in:0": 2000, "in:1": 7500}

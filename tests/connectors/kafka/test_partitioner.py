from hypothesis import given, settings
from hypothesis import strategies as st
from kafka.partitioner import murmur2

from termsieve.connectors.kafka.kafka_python.partitioner import placed

KEYS = st.none() | st.binary(max_size=20) | st.sampled_from([1, 4, 255, 256, 257]).map(bytes)


@settings(derandomize=True, deadline=None)
@given(st.lists(KEYS, max_size=6), st.sampled_from([1, 3, 2**31 - 1]))
def test_keys_are_placed_as_the_library_places_them(keys, count):
    for key, number in zip(keys, placed(keys, count), strict=True):
        assert 0 <= number < count
        assert key is None or number == (murmur2(key) & 0x7FFFFFFF) % count


def test_records_without_a_key_are_spread():
    assert set(placed([None] * 200, 3)) == {0, 1, 2}

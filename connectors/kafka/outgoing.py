"""Turns input records and what became of them into records that their topics will accept."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from termsieve.connectors.formats.rejection import Rejection
from termsieve.connectors.kafka.records import UNREADABLE_HEADERS, Header, Records, Run
from termsieve.connectors.kafka.topics import Rules

SOURCE = "termsieve.source"
REASON = "termsieve.reason"
DETAIL = "termsieve.detail"
TRUNCATED = "termsieve.truncated"
TIMESTAMP = "termsieve.timestamp"
_INPUT_SCHEMA = "__value_schema_id"  # Confluent's deserializers would read the output by it.

# Upper bounds on the framing of a batch of one record, and of one header.
_RECORD_FRAME, _HEADER_FRAME = 100, 10
_STAMP: Header = (TIMESTAMP, b"%d" % 2**63)  # The longest.
_DETAIL_CHARACTERS = 200
_CLOCK_SLACK_MS = 1000 * 60 * 5

Outcome = bytes | Rejection | None  # None stands for a tombstone.


class Outgoing(NamedTuple):
    outputs: Records
    dead_letters: Records
    rejections: list[tuple[int, Rejection]]  # With their offsets.


def route(run: Run, outcomes: Sequence[Outcome], output: Rules, dead_letters: Rules) -> Outgoing:
    """Sizes are checked here, since a refusal by the broker would come after later records."""
    source = f"{run.partition}:%d".encode()
    headers: list[list[Header]] = [
        [*(each for each in own if each[0] != _INPUT_SCHEMA), (SOURCE, source % offset)]
        if own
        else [(SOURCE, source % offset)]
        for own, offset in zip(run.headers, run.offsets, strict=True)
    ]
    timestamps = _restamped(run.timestamps, headers, output)
    rejected = _rejected(run, outcomes, headers, output)
    columns: list[Sequence] = [run.keys, outcomes, headers, timestamps]  # type: ignore[type-arg]
    if rejected:
        columns = [[x for row, x in enumerate(column) if row not in rejected] for column in columns]
    letters = [
        _dead_letter(run, row, rejection, dead_letters) for row, rejection in rejected.items()
    ]
    return Outgoing(
        Records(*columns),
        # A dead letter bears the time of its rejection, so retention gives people time to see it.
        Records(
            [key for key, _, _ in letters],
            [value for _, value, _ in letters],
            [marks for _, _, marks in letters],
            [0] * len(letters),
        ),
        [(run.offsets[row], rejection) for row, rejection in rejected.items()],
    )


def _rejected(
    run: Run, outcomes: Sequence[Outcome], headers: list[list[Header]], rules: Rules
) -> dict[int, Rejection]:
    """The rows that cannot go to the output topic."""
    readable = UNREADABLE_HEADERS not in run.headers
    if readable and not rules.compacted and set(map(type, outcomes)) == {bytes}:
        # Nearly always the largest of each part would fit together, and no row needs a look.
        own = max(map(_headers_size, filter(None, run.headers)), default=0)
        key = max(filter(None, run.keys), key=len, default=None)
        ours = _headers_size([(SOURCE, b"%b:%d" % (str(run.partition).encode(), run.end)), _STAMP])
        if own + ours + _size(key, None, []) + max(map(len, outcomes)) <= rules.max_bytes:  # type: ignore[arg-type]
            return {}
    rejected = {}
    for row, (key, outcome) in enumerate(zip(run.keys, outcomes, strict=True)):
        if isinstance(outcome, Rejection):
            rejected[row] = outcome
        elif run.headers[row] == UNREADABLE_HEADERS:
            rejected[row] = Rejection("unreadable", "a header's name is not UTF-8")
        elif key is None and rules.compacted:
            rejected[row] = Rejection("missing_key", "kafka.output is compacted, so it needs a key")
        elif (size := _size(key, outcome, headers[row])) > rules.max_bytes:
            rejected[row] = Rejection(
                "oversized",
                f"the output would take {size} bytes, and the max.message.bytes of kafka.output "
                f"is {rules.max_bytes}",
            )
    return rejected


def _dead_letter(
    run: Run, row: int, why: Rejection, rules: Rules
) -> tuple[bytes | None, bytes | None, list[Header]]:
    key, value, own = run.keys[row], run.values[row], run.headers[row] or []
    source: Header = (SOURCE, f"{run.partition}:{run.offsets[row]}".encode())
    limit = rules.max_bytes * 99 // 100  # A broker that compresses binary data makes it larger.
    ours = [source, (REASON, why.reason.encode())]
    ours.append((DETAIL, why.detail[:_DETAIL_CHARACTERS].encode(errors="replace")))
    if key is None and rules.compacted:
        key = source[1]
    if _size(key, value, own + ours) <= limit:
        return key, value, own + ours

    ours.append((TRUNCATED, b"%d" % len(value or b"")))
    # The value is cut first. The key and headers give way only if they crowd it out.
    half = max(limit - _size(None, None, ours), 0) // 2
    key = key and key[:half]
    if len(key or b"") + _headers_size(own) > half:
        own = []
    room = max(limit - _size(key, None, own + ours), 0)
    return key, value and value[:room], own + ours


def _restamped(times: Sequence[int], headers: list[list[Header]], rules: Rules) -> Sequence[int]:
    """Give the present time to outputs that the topic would refuse, or keep for less than half
    its retention. Their own time is added to their headers.
    """
    now = int(time.time() * 1000)
    # Stay clear of the bounds, as the broker's clock decides, and later.
    low = now + rules.earliest + min(_CLOCK_SLACK_MS, -rules.earliest // 10)
    high = now + rules.latest - min(_CLOCK_SLACK_MS, rules.latest // 10)
    if rules.retention is not None:
        low = max(low, now - rules.retention // 2)
    if not times or (low <= min(times) and max(times) <= high):
        return times
    stamped = list(times)
    for row, own in enumerate(times):
        if own > 0 and not low <= own <= high:
            stamped[row] = 0
            headers[row].append((TIMESTAMP, b"%d" % own))
    return stamped


def _size(key: bytes | None, value: bytes | None, headers: list[Header]) -> int:
    return _RECORD_FRAME + len(key or b"") + len(value or b"") + _headers_size(headers)


def _headers_size(headers: list[Header]) -> int:
    return sum(_HEADER_FRAME + len(name.encode()) + len(value or b"") for name, value in headers)

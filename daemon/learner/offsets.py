"""What the learner may learn: only what the filters have emitted and committed."""

import time

from termsieve.connectors.kafka.client import METADATA_AGE, Admin
from termsieve.connectors.kafka.publication import quota_ends
from termsieve.connectors.kafka.records import Offsets, Partition
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.connectors.kafka.topics import partitions_of

STALL_SECONDS = 30.0  # Long enough for another replica to take a dead one's partitions over.


class GroupOffsets:
    def __init__(self, settings: KafkaSettings) -> None:
        self.committed: Offsets = {}  # Of the input partitions; 0 where there is no commit.
        self.allowed: Offsets = {}  # Of all partitions, the learn-only ones included.
        self.starts: Offsets = {}
        # The input's ends one look ago. A filter that keeps up has committed them by now.
        self.expected: Offsets = {}
        self.forgotten: Offsets = {}  # Stand-ins for commits that Kafka has lost.
        self.late: Offsets = {}  # The ends of the learn-only partitions.
        self.ends: Offsets = {}  # Of the input, just after those.
        self._settings = settings
        self._inputs: list[Partition] = []
        self._learn_only: list[Partition] = []
        self._listed_at = -METADATA_AGE
        self._gate: tuple[Offsets, Offsets] | None = None
        self._gate_since = 0.0
        self._moved_at: dict[Partition, float] = {}
        self._looked_at = 0.0

    def look(self, admin: Admin, now: float | None = None) -> bool:
        """Ask the brokers again, and say whether anything has changed."""
        now = time.monotonic() if now is None else now
        if not self._inputs or now - self._listed_at >= METADATA_AGE:
            self._list_partitions(admin, now)
        before = (self.ends, self.late, self.expected, dict(self.allowed))

        # In this order, all the input that a learn-only record may repeat lies before `ends`.
        late = admin.ends(self._learn_only)
        if late:
            self._inputs = partitions_of(admin, self._settings.input)
            self.starts |= admin.starts([p for p in self._inputs if p not in self.starts])
        ends = admin.ends(self._inputs)
        found = admin.committed(self._settings.group_id, self._inputs)

        self.expected, self.ends, self.late = ends | self.ends, ends, late
        self.forgotten = {p: offset for p, offset in self.forgotten.items() if p not in found}
        self.committed = dict.fromkeys(self._inputs, 0) | self.forgotten | found
        for partition, committed in self.committed.items():
            allowed = max(committed, self.starts[partition])
            if allowed != self.allowed.get(partition) or allowed >= self.expected[partition]:
                self._moved_at[partition] = now
            self.allowed[partition] = allowed
        self._looked_at = now
        self._pass_gate(late, ends)
        return before != (self.ends, self.late, self.expected, self.allowed)

    def _list_partitions(self, admin: Admin, now: float) -> None:
        self._inputs = partitions_of(admin, self._settings.input)
        self._learn_only = partitions_of(admin, self._settings.learn_only)
        self.starts = admin.starts(self._inputs + self._learn_only)
        for partition in self._learn_only:
            self.allowed.setdefault(partition, self.starts[partition])
        self._listed_at = now

    def _pass_gate(self, late: Offsets, ends: Offsets) -> None:
        """Allow learn-only records once the input that existed with them has been committed."""
        waiting = []
        # The older gate is kept until it opens, or a busy input would hold them back for ever.
        for gate in filter(None, (self._gate, (late, ends))):
            if all(self.allowed[partition] >= end for partition, end in gate[1].items()):
                self.allowed |= gate[0]
            else:
                waiting.append(gate)
        if not waiting or waiting[0] is not self._gate:
            self._gate_since = self._looked_at
        self._gate = waiting[0] if waiting else None

    @property
    def gate_seconds(self) -> float:
        """How long the learn-only records have been waiting for the input."""
        return self._looked_at - self._gate_since

    def rewound(self, horizon: dict[str, int]) -> bool:
        """Whether the group has been moved back since it had committed these offsets."""
        return any(offset < horizon.get(str(p), 0) for p, offset in self.committed.items())

    def replaced(self, learnt: dict[str, int]) -> bool:
        """Whether a learn-only topic ends before what was learnt from it, so is a new one."""
        return any(end < learnt.get(str(p), 0) for p, end in self.late.items())

    def horizon(self) -> dict[str, int]:
        return {str(partition): offset for partition, offset in self.committed.items()}

    @property
    def readable(self) -> Offsets:
        """How far to read. Learn-only records past `allowed` may turn out to repeat nothing."""
        return self.allowed | self.late

    def filters_wait(self) -> bool:
        """Whether some filter has emitted its quota, and no other is still on its way there."""
        quotas = quota_ends({p: self.starts[p] for p in self.committed}, len(self.committed))
        waiting = {p for p, end in quotas.items() if self.allowed[p] >= end}
        return bool(waiting) and waiting.issuperset(self.pending())

    def pending(self) -> list[Partition]:
        """The input partitions where a filter is behind, but is still getting on."""
        return [
            partition
            for partition, end in self.expected.items()
            if self.allowed[partition] < end
            and self._looked_at - self._moved_at[partition] < STALL_SECONDS
        ]

"""The metrics that exist only on Kafka. The reference page is made from these declarations."""

from prometheus_client import Counter, Gauge

LAG = Gauge("termsieve_lag_records", "Uncommitted input in this replica's partitions.")
EXPIRED = Counter("termsieve_records_expired", "Input that Kafka deleted before it was filtered.")
RETENTION_USED = Gauge(
    "termsieve_retention_used_ratio",
    "The share of an expiring partition that is still unfiltered, at its highest.",
)
PARTITIONS = Gauge("termsieve_partitions", "Input partitions that this replica filters.")
REBALANCES = Counter("termsieve_rebalances", "Times that this replica was given partitions.")
WAITING = Gauge("termsieve_waiting_for_model", "1 while a cold start holds a partition back.")
RECONNECTS = Counter(
    "termsieve_kafka_reconnects", "Times that a loop started again after a fault.", ["loop"]
)
THROTTLED = Counter(
    "termsieve_kafka_throttled_seconds",
    "Time that a quota made the brokers hold this replica back.",
    ["side"],
)
DAMAGED = Counter("termsieve_snapshots_ignored", "Damaged or foreign entries on the model topic.")

LEARNER = Gauge("termsieve_learner", "1 on the replica that is elected to learn.")
REBUILDING = Gauge("termsieve_learner_rebuilding", "1 while a new learner recounts its window.")
LEARNER_LAG = Gauge("termsieve_learner_lag_records", "Committed records not yet learnt.")
LEARNER_SKIPPED = Counter(
    "termsieve_learner_skipped_records", "Records that the learner passed by, being too far behind."
)
LEARNER_REJECTED = Counter(
    "termsieve_learner_rejected_records", "Unusable records on learn-only topics."
)
EXAMPLES = Counter("termsieve_examples_written", "Training examples written to Kafka.")
EXAMPLES_REFUSED = Counter("termsieve_examples_refused", "Examples too large for their topic.")
RETENTION_GAP = Gauge(
    "termsieve_retention_gap_records", "Documents of the window that Kafka no longer holds."
)
PUBLISHED = Counter("termsieve_snapshots_published", "Snapshots written to the model topic.")
SNAPSHOT_BYTES = Gauge("termsieve_snapshot_bytes", "Size of the last published snapshot.")

for _loop in ("filter", "learner", "models", "lag"):
    RECONNECTS.labels(_loop)
for _side in ("read", "write"):
    THROTTLED.labels(_side)


def clear_learner() -> None:
    for gauge in (LEARNER, REBUILDING, LEARNER_LAG, RETENTION_GAP):
        gauge.set(0)

"""Every metric that is not Kafka's alone. The reference page is made from these declarations."""

import collections
import math
import time
from collections.abc import Callable, Mapping
from typing import get_args

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

from termsieve.connectors.formats.rejection import Reason
from termsieve.models.snapshot.snapshot import Snapshot

disable_created_metrics()  # type: ignore[no-untyped-call]

MAX_CLASSES = 20
MAX_LABEL_LENGTH = 64
OTHER_CLASSES = "OTHER"  # No class has this name, since their case is folded.

RECORDS_IN = Counter("termsieve_records_in", "Records written or rejected.")
RECORDS_OUT = Counter("termsieve_records_out", "Records written to the output.")
RECORDS_REJECTED = Counter("termsieve_records_rejected", "Dead letters.", ["reason"])
RECORDS_WARMING = Counter("termsieve_records_warming", "Records passed with no model.")
RECORDS_EMPTY = Counter("termsieve_records_empty", "Records with no term left.")
RECORDS_UNTIMELY = Counter(
    "termsieve_records_untimely", "Records dated over `window.age` from the stream's time."
)
TERMS_IN = Counter("termsieve_terms_in", "Occurrences of terms read.")
TERMS_REMOVED = Counter("termsieve_terms_removed", "Occurrences of terms stopped.")
TERMS_UNKNOWN = Counter("termsieve_terms_unknown", "Occurrences of terms that the model lacks.")
BYTES_IN = Counter("termsieve_input_bytes", "Bytes of record values read.")
BYTES_OUT = Counter(
    "termsieve_output_bytes", "Bytes of record values made. Weights can add more than is removed."
)
LATENCY = Histogram(
    "termsieve_batch_latency_seconds",
    "From reading a batch to the confirmation of its output.",
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60),
)

MODEL_INFO = Gauge("termsieve_model_info", "1, with the version in use as a label.", ["version"])
MODEL_TIME = Gauge(
    "termsieve_model_timestamp_seconds", "When the model was made or loaded; 0 with no model."
)
MODEL_AGE = Gauge("termsieve_model_age_seconds", "The model's age; NaN with no model.")
MODEL_TERMS = Gauge("termsieve_model_terms", "The model's terms, `kept` or `stopped`.", ["state"])
MODEL_PINNED = Gauge("termsieve_model_pinned", "1 where `--model` fixes the model.")
ACCURACY = Gauge(
    "termsieve_accuracy_ratio",
    "Recent accuracy on `emitted` and on `baseline` features, as of the model in use.",
    ["classifier", "features"],
)

WINDOW_DOCUMENTS = Gauge("termsieve_window_documents", "Documents in the learner's window.")
WINDOW_FILL = Gauge("termsieve_window_fill_ratio", "Share of `window.documents` in use.")
WINDOW_CLASSES = Gauge("termsieve_window_classes", "Classes in the window.")
CLASS_DOCUMENTS = Gauge(
    "termsieve_class_documents",
    f"The window's documents in each of the {MAX_CLASSES} largest classes, named by their first "
    f"{MAX_LABEL_LENGTH} characters. The rest are summed as `{OTHER_CLASSES}`.",
    ["class"],
)
JOINS = Counter(
    "termsieve_label_joins",
    "Labels `matched` or `unmatched` by id, and documents that `expired` without one.",
    ["outcome"],
)
JOIN_WAITING = Gauge("termsieve_join_waiting", "The `documents` and `labels` that wait.", ["kind"])
ERASED = Counter("termsieve_documents_erased", "Documents that a tombstone took from the window.")
REFRESH_SECONDS = Histogram(
    "termsieve_refresh_seconds",
    "Time taken by a refresh.",
    buckets=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000),
)
REFRESH_FAILURES = Counter(
    "termsieve_refresh_failures", "Refreshes that gave no model.", ["reason"]
)
REFRESH_BLOCKED = Gauge(
    "termsieve_refresh_blocked", "1 for the reason why the last refresh gave no model.", ["reason"]
)
CHURN = Counter(
    "termsieve_stoplist_changes", "Known terms that a refresh `stopped` or `restored`.", ["change"]
)
DRIFT_ALARMS = Counter("termsieve_drift_alarms", "Early refreshes set off by the drift detector.")
DRIFT_READING = Gauge(
    "termsieve_drift_reading_ratio", "The share of new terms, which drift alarms watch."
)

ROLE = Gauge("termsieve_role_info", "1, with the replica's `--role` as a label.", ["role"])
READY = Gauge("termsieve_ready", "1 while `/readyz` answers 200.")
RELOAD_OK = Gauge("termsieve_config_reload_successful", "0 if the last reload was refused.")
RESTART_NEEDED = Gauge(
    "termsieve_config_restart_needed", "1 if the last reload met changes that need a restart."
)

for _reason in get_args(Reason):
    RECORDS_REJECTED.labels(_reason)
MODEL_AGE.set(math.nan)
RELOAD_OK.set(1)


def describe(role: str, pinned: bool, ready: Callable[[], bool]) -> None:
    ROLE.labels(role).set(1)
    MODEL_PINNED.set(pinned)
    READY.set_function(ready)


def show_accuracy(snapshot: Snapshot) -> None:
    ACCURACY.clear()
    tuning = snapshot.origin.tuning
    for classifier, (emitted, baseline) in tuning.accuracy.items() if tuning else ():
        ACCURACY.labels(classifier, "emitted").set(emitted)
        ACCURACY.labels(classifier, "baseline").set(baseline)


def show_model_time(made: float | None) -> None:
    since = made or time.time()
    MODEL_TIME.set(since)
    MODEL_AGE.set_function(lambda: max(time.time() - since, 0))


def show_model(snapshot: Snapshot) -> None:
    MODEL_INFO.clear()
    MODEL_INFO.labels(snapshot.version).set(1)
    kept = int((snapshot.weights > 0).sum())
    MODEL_TERMS.labels("kept").set(kept)
    MODEL_TERMS.labels("stopped").set(len(snapshot.weights) - kept)


def show_classes(sizes: Mapping[str, int]) -> None:
    series = collections.Counter[str]()
    for name, size in collections.Counter(sizes).most_common(MAX_CLASSES):
        series[name[:MAX_LABEL_LENGTH]] += size
    if rest := sum(sizes.values()) - series.total():
        series[OTHER_CLASSES] = rest
    WINDOW_CLASSES.set(len(sizes))
    CLASS_DOCUMENTS.clear()
    for name, size in series.items():
        CLASS_DOCUMENTS.labels(name).set(size)

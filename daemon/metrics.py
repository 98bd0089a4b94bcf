"""Every metric that is not Kafka's alone. The reference page is made from these declarations."""

import time
from typing import get_args

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

from termsieve.connectors.rejection import Reason
from termsieve.models.snapshot import Snapshot

disable_created_metrics()  # type: ignore[no-untyped-call]

RECORDS_IN = Counter("termsieve_records_in", "Records read from the input.")
RECORDS_OUT = Counter("termsieve_records_out", "Records written to the output.")
RECORDS_REJECTED = Counter("termsieve_records_rejected", "Dead letters.", ["reason"])
RECORDS_WARMING = Counter("termsieve_records_warming", "Records passed with no model.")
RECORDS_EMPTY = Counter("termsieve_records_empty", "Records with no term left.")
RECORDS_UNTIMELY = Counter(
    "termsieve_records_untimely", "Records learnt with a time further off than the window's age."
)
TERMS_IN = Counter("termsieve_terms_in", "Occurrences of terms read.")
TERMS_REMOVED = Counter("termsieve_terms_removed", "Occurrences of terms stopped.")
TERMS_UNKNOWN = Counter("termsieve_terms_unknown", "Occurrences of terms that the model lacks.")
BYTES_IN = Counter("termsieve_input_bytes", "Bytes of record values read.")
BYTES_OUT = Counter("termsieve_output_bytes", "Bytes of record values made.")
LATENCY = Histogram(
    "termsieve_batch_latency_seconds", "From reading a batch to the confirmation of its output."
)

MODEL_INFO = Gauge("termsieve_model_info", "The version in use, as a label.", ["version"])
MODEL_TIME = Gauge("termsieve_model_timestamp_seconds", "When that model was made or loaded.")
MODEL_TERMS = Gauge("termsieve_model_terms", "Its terms, kept or stopped.", ["state"])

WINDOW_DOCUMENTS = Gauge("termsieve_window_documents", "Documents in the learner's window.")
WINDOW_FILL = Gauge("termsieve_window_fill_ratio", "Those over `window.documents`.")
REFRESH_SECONDS = Histogram("termsieve_refresh_seconds", "Time taken by a refresh.")
REFRESH_FAILURES = Counter("termsieve_refresh_failures", "Refreshes with no model.", ["reason"])

for _reason in get_args(Reason):
    RECORDS_REJECTED.labels(_reason)


def show_model(snapshot: Snapshot, made: float | None = None) -> None:
    MODEL_INFO.clear()
    MODEL_INFO.labels(snapshot.version).set(1)
    MODEL_TIME.set(made or time.time())
    kept = int((snapshot.weights > 0).sum())
    MODEL_TERMS.labels("kept").set(kept)
    MODEL_TERMS.labels("stopped").set(len(snapshot.weights) - kept)

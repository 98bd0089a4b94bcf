"""The metrics' reference, from their declarations: `python -m tools.metrics_page`."""

from collections.abc import Iterator
from types import ModuleType

from prometheus_client.metrics import MetricWrapperBase

from termsieve.daemon.process import kafka_metrics, metrics

_PAGE = """\
# Metrics

`/metrics` serves these on `http.listen`, with the Python client's own `process_*` and `python_*`.
They hold no document text and no term. Class names do appear, in `termsieve_class_documents`.
Those about the window, refreshes and drift come from the replica that is the learner.

## Everywhere

{everywhere}

## On Kafka

{kafka}

## Rates worth watching

| What | PromQL |
|---|---|
| Share of terms removed | `rate(termsieve_terms_removed_total[5m]) / {terms}` |
| Unknown-term rate | `rate(termsieve_terms_unknown_total[5m]) / {terms}` |
| Bytes removed a second | `rate(termsieve_input_bytes_total[5m]) - {bytes_out}` |
"""


def page() -> str:
    return _PAGE.format(
        everywhere="\n".join(_table(metrics)),
        kafka="\n".join(_table(kafka_metrics)),
        terms="rate(termsieve_terms_in_total[5m])",
        bytes_out="rate(termsieve_output_bytes_total[5m])",
    )


def _table(module: ModuleType) -> Iterator[str]:
    yield "| Name | Type | Labels | Meaning |\n|---|---|---|---|"
    for metric in vars(module).values():
        if isinstance(metric, MetricWrapperBase):
            (family,) = metric.describe()
            name = family.name + ("_total" if family.type == "counter" else "")
            labels = ", ".join(f"`{label}`" for label in metric._labelnames)
            yield f"| `{name}` | {family.type} | {labels} | {family.documentation} |"


if __name__ == "__main__":
    print(page(), end="")

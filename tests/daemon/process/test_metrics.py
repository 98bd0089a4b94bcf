from prometheus_client import REGISTRY, generate_latest
from prometheus_client.parser import text_string_to_metric_families

from termsieve.daemon.config import load_config
from termsieve.daemon.learner.watched import WatchedLearner
from termsieve.daemon.process import metrics
from termsieve.daemon.process.health import Health
from termsieve.models.window.observations import Observations
from tests.support.tools import TOP
from tools.metrics_page import page


def scraped(name):
    families = text_string_to_metric_families(generate_latest().decode())
    return [sample for family in families for sample in family.samples if sample.name == name]


def test_the_reference_is_current_and_lists_each_metric_once():
    written = (TOP / "docs/metrics.md").read_text()
    assert written == page(), "python -m tools.metrics_page > docs/metrics.md"
    for family in REGISTRY.collect():
        if family.name.startswith("termsieve_"):
            name = family.name + ("_total" if family.type == "counter" else "")
            assert written.count(f"\n| `{name}` |") == 1, name


def test_any_labels_give_few_series_that_add_up_and_scrape():
    awkward = ['a"} 1\nfake_metric{b="\\', "\ud800", "x" * 500 + "1", "x" * 500 + "2", "OTHER"]
    labels = [*awkward * 3, *(f"class {number}" for number in range(5000))]
    config = load_config(None, ["http.listen=127.0.0.1:0"])
    learner = WatchedLearner(lambda: config, Health())
    learner.fit([f"words {n}" for n in range(len(labels))], labels)

    sizes = {each.labels["class"]: each.value for each in scraped("termsieve_class_documents")}
    assert len(sizes) <= metrics.MAX_CLASSES + 1 and sum(sizes.values()) == len(labels)
    assert sizes['a"} 1 fake_metric{b="\\'] == sizes["other"] == 3
    assert sizes["x" * metrics.MAX_LABEL_LENGTH] == 6
    assert scraped("termsieve_window_classes")[0].value == 5005

    learner.close()
    assert not scraped("termsieve_class_documents") and not scraped("termsieve_refresh_blocked")


def test_a_change_of_vocabulary_is_counted_as_drift():
    def alarms():
        return REGISTRY.get_sample_value("termsieve_drift_alarms_total")

    before, learner = alarms(), WatchedLearner(load_config, Health())
    texts = [f"old{n % 50} old{n % 7}" for n in range(20_000)]
    texts += [f"new{n} newer{n}" for n in range(3000)]
    list(learner.run(Observations.of(texts, ["a", "b"] * 11_500, learner.settings.tokenizer)))
    assert alarms() - before == learner.drift.alarms > 0

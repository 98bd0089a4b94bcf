"""Labels come 300 records late, by id, on a topic of their own, and the learner is killed thrice.

    python -m benchmarks.late_labels imdb.jsonl

Every document must give an example, and the last window must equal a recount.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from river import naive_bayes

from termsieve.models.text.tokenizer import tokenize
from tests.support.broker import Cluster
from tests.support.kafka_models import published
from tests.support.kafka_pipeline import CLIENTS, Pipeline
from tests.support.kafka_records import body
from tests.support.kafka_topics import Record, Topics

DELAY, KILLS = 300, 3


@dataclass
class Outcome:
    documents: int
    missing: int  # Documents with no example.
    repeated: int
    leaked: int  # Examples from a model whose window held their label.
    miscounted: int  # Terms and classes whose count in the last snapshot is not a recount's.
    accuracy: float  # Of naive Bayes on the examples,
    baseline: float  # and on counts.

    @property
    def passed(self) -> bool:
        return not (self.missing or self.leaked or self.miscounted)


def run(pipeline: Pipeline, documents: list[dict]) -> Outcome:
    """The documents have distinct ids and texts, and fit the window."""
    topics, labels, examples = pipeline.topics, f"{pipeline.name}.labels", f"{pipeline.name}.x"
    topics.create(labels, 3)
    topics.create(examples)
    pipeline.settings |= {"fields.id": "id", "kafka.learn_only": [labels], "refresh.interval": 2}
    pipeline.settings |= {"kafka.examples": examples, "kafka.keep_models": 1000}
    start = int(time.time() * 1000) - len(documents) - DELAY

    def records(numbers: range, field: str, delay: int) -> list[Record]:
        return [
            Record(
                json.dumps({"id": documents[n]["id"], field: documents[n][field]}).encode(),
                f"{field}{n}".encode(),
                timestamp=start + n + delay,
            )
            for n in numbers
        ]

    def written() -> int:
        return sum(topics.ends(examples))

    def saved() -> bool:
        """Or its successor would have nothing to recover."""
        return bool(pipeline.learner().metric("snapshots_published_total"))

    pipeline.start("--role", "filter")
    pipeline.start("--role", "learn")
    sent = labelled = 0
    for life in range(1, KILLS + 2):
        end, before = len(documents) * life // (KILLS + 1), written()
        last_label = end - DELAY * (life <= KILLS)
        pipeline.send(records(range(sent, end), "text", 0))
        topics.send(labels, records(range(labelled, last_label), "label", DELAY))
        sent, labelled = end, last_label
        if life <= KILLS:
            pipeline.start("--role", "learn")
            pipeline.wait(lambda n=before: written() > n + 100 and saved(), "examples to flow")
            pipeline.learner().kill()

    def whole():
        snapshots = published(pipeline)
        done = snapshots and sum(snapshots[-1].origin.classes.values()) == len(documents)
        return snapshots if done else None

    pipeline.wait(lambda: written() >= len(documents), "all examples", 600)
    snapshots = pipeline.wait(whole, "a snapshot of all documents", 600)
    found = [body(each) for each in topics.scan(examples)]
    first = list({each["id"]: None for each in found})
    by_id, texts = {each["id"]: each for each in reversed(found)}, {d["id"]: d for d in documents}
    terms = dict(zip(texts, tokenize([d["text"] for d in documents]).lists(), strict=True))
    return Outcome(
        len(documents),
        missing=sum(by_id.get(d["id"], {}).get("label") != d["label"] for d in documents),
        repeated=len(found) - len(by_id),
        leaked=_leaked(found, snapshots, topics.read(labels)),
        miscounted=_miscounted(snapshots[-1], documents, list(terms.values())),
        accuracy=_accuracy((by_id[each]["features"], by_id[each]["label"]) for each in first),
        baseline=_accuracy((Counter(terms[each]), texts[each]["label"]) for each in first),
    )


def _leaked(examples: list[dict], snapshots: list, labels: list[Record]) -> int:
    places = {body(each)["id"]: each.position.rpartition(":") for each in labels}
    bounds = {snapshot.version: snapshot.bounds for snapshot in reversed(snapshots)}
    return sum(
        bounds[example["termsieve_model"]].get(source, (0, 0))[1] > int(offset)
        for example in examples
        if example["termsieve_model"] != "warming"
        for source, _, offset in [places[example["id"]]]
    )


def _miscounted(snapshot, documents: list[dict], terms: list[list[str]]) -> int:
    recount = Counter(term for each in terms for term in set(each))
    counts = zip(snapshot.terms.tolist(), snapshot.rows["documents"].tolist(), strict=True)
    classes = Counter(str(document["label"]) for document in documents)
    return sum(recount[term] != count for term, count in counts) + sum(
        snapshot.origin.classes.get(name) != count for name, count in classes.items()
    )


def _accuracy(examples) -> float:
    model, right = naive_bayes.MultinomialNB(), []
    for features, label in examples:
        if features:
            right.append(model.predict_one(features) == label)
            model.learn_one(features, label)
    return round(sum(right) / len(right), 4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="JSON Lines with label and text")
    parser.add_argument("--documents", type=int, default=50_000)
    parser.add_argument("--client", choices=CLIENTS, action="append")
    arguments = parser.parse_args()
    with arguments.corpus.open() as lines:
        rows = map(json.loads, islice(lines, arguments.documents))
        distinct = {row["text"]: row["label"] for row in rows}
    documents = [{"id": n, "text": t, "label": y} for n, (t, y) in enumerate(distinct.items())]
    passed = True
    with Cluster() as cluster, tempfile.TemporaryDirectory() as folder:
        topics = Topics(cluster.address)
        for client in arguments.client or CLIENTS:
            with Pipeline(topics, Path(folder), {"kafka.client": client}, 4) as pipeline:
                outcome = run(pipeline, documents)
            print(client, "passed" if outcome.passed else "FAILED", outcome, flush=True)
            passed &= outcome.passed
    sys.exit(not passed)


if __name__ == "__main__":
    main()

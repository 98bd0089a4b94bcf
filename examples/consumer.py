"""A river classifier that learns from termsieve's training examples, and is tested as it goes.

python examples/consumer.py 127.0.0.1:9092 documents.examples

The topic is `kafka.examples`. Where documents come with their labels, `kafka.output` will do too.
"""

import json
import sys

from kafka import KafkaConsumer
from river import metrics, naive_bayes

brokers, topic = sys.argv[1:]

# The model lives in memory, so there is no group: each start reads the topic from its beginning.
consumer = KafkaConsumer(
    topic,
    bootstrap_servers=brokers,
    auto_offset_reset="earliest",
    isolation_level="read_committed",
)
model, accuracy, learnt = naive_bayes.MultinomialNB(), metrics.Accuracy(), 0

for message in consumer:
    if message.value is None:  # A tombstone.
        continue
    example = json.loads(message.value)
    features, label = example["features"], example.get("label")
    # river would learn None as a class, and cannot predict after only empty documents.
    if not features or label in (None, "", []):
        continue
    tags = label if isinstance(label, list) else [label]
    if learnt:
        guess = model.predict_one(features)
        accuracy.update(guess if guess in tags else tags[0], guess)
    for tag in tags:
        model.learn_one(features, tag)
    learnt += 1
    if learnt % 500 == 0:
        print(f"{learnt} documents, accuracy {accuracy.get():.3f}", flush=True)

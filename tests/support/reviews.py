"""The generated reviews of the Kafka tests, for tests that have no broker."""

from termsieve.models.learner import Learner
from termsieve.models.settings import ModelSettings
from termsieve.schema import build
from tests.support.kafka_records import body, reviews


def documents(count, **options):
    return [body(record) for record in reviews(count, **options)]


def learnt(records, settings=None):
    learner = Learner(build(ModelSettings, settings or {}))
    return learner.fit([each["text"] for each in records], [each["label"] for each in records])

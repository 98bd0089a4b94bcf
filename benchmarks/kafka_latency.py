"""Time from input topic to output topic, by the broker's own clock."""

from collections.abc import Iterator

from tests.support.kafka_pipeline import Pipeline


def stamp_on_append(pipeline: Pipeline) -> None:
    for topic in (pipeline.input, pipeline.output):
        pipeline.topics.configure(topic, message_timestamp_type="LogAppendTime")


def delays(pipeline: Pipeline) -> Iterator[tuple[int, int]]:
    """For each emitted input, when it arrived and how long its first output took, in ms."""
    arrivals = {each.position: each.timestamp for each in pipeline.topics.scan(pipeline.input)}
    for output in pipeline.topics.scan(pipeline.output):
        if arrived := arrivals.pop(output.source, None):
            yield arrived, output.timestamp - arrived

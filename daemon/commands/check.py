"""`termsieve check`: what a run would meet, found out without changing anything."""

from collections.abc import Iterator
from pathlib import Path

from termsieve.connectors.files.reader import Reader
from termsieve.daemon.config import Config
from termsieve.daemon.filter.survey import SAMPLE, Survey
from termsieve.errors import ConfigError
from termsieve.word_vectors import vectors_for


def findings(config: Config, source: Path | None, offline: bool) -> Iterator[str]:
    """A line for each. Raises at the first thing that would stop a run."""
    if config.kafka and source:
        raise ConfigError("--input is for files; remove `kafka`")
    yield (
        f"configuration: valid (stoplist {config.stoplist.method}, weights "
        f"{config.weights.method}, window of {config.window.documents:,}, emit {config.emit})"
    )
    if vectors := vectors_for(config):
        yield "vectors.file: {:,} words of {} dimensions".format(*vectors.values.shape)
    if source:
        yield f"input: {source}"
        yield from _survey(config, source).describe("first", str(source))
    elif config.kafka and not offline:
        from termsieve.daemon.commands.check_kafka import check

        yield from check(config)


def _survey(config: Config, source: Path) -> Survey:
    survey = Survey(config)
    with Reader(source, config.fields, config.files, emit=config.emit) as reader:
        for whole, _ in reader.batches():
            batch = whole.take(slice(SAMPLE - survey.size))
            survey.add(batch.accepted(), batch.rejections.values(), reader.findings)
            if survey.size >= SAMPLE:
                break
    return survey

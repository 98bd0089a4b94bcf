"""`termsieve check`: what a run would meet, found out without changing anything."""

from collections.abc import Iterator
from pathlib import Path

from termsieve.connectors.files.reader import Reader
from termsieve.connectors.formats.codec import Codec
from termsieve.daemon.commands.sample import SAMPLE, Trial
from termsieve.daemon.config import Config
from termsieve.errors import ConfigError


def findings(config: Config, source: Path | None, offline: bool) -> Iterator[str]:
    """A line for each. Raises at the first thing that would stop a run."""
    if config.kafka and source:
        raise ConfigError("--input is for files; remove `kafka`")
    yield (
        f"configuration: valid (stoplist {config.stoplist.method}, weights "
        f"{config.weights.method}, window of {config.window.documents:,}, emit {config.emit})"
    )
    if source:
        yield f"input: {source}"
        yield from _trial(config, source).findings(config, "first", str(source))
    elif config.kafka and not offline:
        from termsieve.daemon.commands.check_kafka import check

        yield from check(config)


def _trial(config: Config, source: Path) -> Trial:
    codec, trial = Codec(config.fields, config.emit), Trial()
    with Reader(source, config.fields, config.files) as reader:
        for chunk in reader:
            wanted = SAMPLE - trial.size
            documents = codec.decode(chunk.values[:wanted])
            documents.rejections.update((r, why) for r, why in chunk.broken.items() if r < wanted)
            trial.add(documents.accepted().labels, documents.rejections.values())
            if trial.size >= SAMPLE:
                break
    return trial

"""`termsieve run`: check that the options fit together, and start the right loop."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from termsieve import storage
from termsieve.connectors.files.reader import is_standard
from termsieve.connectors.files.writer import refuse_overlap
from termsieve.daemon.config import Config, CurrentConfig, load_config
from termsieve.daemon.filter.file_loop import FileLoop, Paths
from termsieve.daemon.filter.filter import Filter
from termsieve.daemon.process.health import Health
from termsieve.daemon.process.reload import Reloadable
from termsieve.daemon.process.settings import Role
from termsieve.daemon.process.supervision import supervised
from termsieve.errors import ConfigError, SnapshotError, TermsieveError


@dataclass(frozen=True)
class Options:
    config: Path | None
    overrides: Sequence[str]
    paths: Paths
    model: Path | None
    role: Role


def run(options: Options) -> None:
    try:
        pinned = storage.load(options.model) if options.model else None
    except SnapshotError as error:
        raise ConfigError(f"--model: {error}") from None
    current = Reloadable(partial(load_config, options.config, options.overrides))
    _check(options, config := current())
    health, filter = Health(), Filter(config, pinned)
    with supervised(current, health, filter, options.role):
        if config.kafka:
            _run_on_kafka(options, current, health, filter)
        else:
            FileLoop(current, health, filter, options.paths).run()


def _check(options: Options, config: Config) -> None:
    paths = options.paths
    if config.kafka and (paths.source or paths.output or paths.dead_letters):
        raise ConfigError("--input, --output and --dead-letters are for files; remove `kafka`")
    if config.kafka and paths.examples:
        raise ConfigError("--examples is for files; on Kafka, set kafka.examples")
    if options.model and paths.examples:
        raise ConfigError("--model learns nothing, so it cannot go with --examples")
    if paths.examples and is_standard(paths.examples) and is_standard(paths.output):
        raise ConfigError("--examples - needs --output, or the two would mix on standard output")
    if not config.kafka and options.role != "all":
        raise ConfigError("--role needs a `kafka` section")
    if options.model and options.role == "learn":
        raise ConfigError("--model learns nothing, so it cannot go with --role learn")
    if paths.save_model and is_standard(paths.save_model):
        raise ConfigError("--save-model takes a file; a snapshot does not go to standard output")
    if paths.save_model and not paths.save_model.absolute().parent.is_dir():
        raise ConfigError(f"--save-model: there is no folder {paths.save_model.parent}")
    inputs: list[Path | None] = [path for path in (options.config, options.model) if path]
    outputs: list[Path | None] = [
        p for p in (paths.dead_letters, paths.examples, paths.save_model) if p
    ]
    inputs += (Path(file) for file in (config.stoplist.file, config.vectors.file) if file)
    if not config.kafka:
        inputs.append(paths.source)
        outputs.append(paths.output)
    refuse_overlap(inputs, outputs)


def _run_on_kafka(options: Options, current: CurrentConfig, health: Health, filter: Filter) -> None:
    from termsieve.daemon.process.service import serve

    serve(current, health, filter, options.role)
    if options.paths.save_model:
        if not filter.latest:
            raise TermsieveError("no model to save: none has been learnt yet")
        storage.save(filter.latest, options.paths.save_model)

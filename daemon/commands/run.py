"""`termsieve run`: check that the options fit together, and start the right loop."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from termsieve import storage
from termsieve.connectors.files.reader import is_standard
from termsieve.connectors.files.writer import refuse_overlap
from termsieve.daemon.config import Config, CurrentConfig, load_config
from termsieve.daemon.filter.filter import Filter
from termsieve.daemon.process.health import Health
from termsieve.daemon.process.reload import Reloadable
from termsieve.daemon.process.runtime import Runtime
from termsieve.daemon.process.settings import Role
from termsieve.daemon.process.supervision import supervised
from termsieve.errors import ConfigError, InputError, SnapshotError, TermsieveError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    config: Path | None
    overrides: Sequence[str]
    source: Path | None
    output: Path | None
    dead_letters: Path | None
    model: Path | None
    save_model: Path | None
    role: Role


def run(options: Options) -> None:
    try:
        pinned = storage.load(options.model) if options.model else None
    except SnapshotError as error:
        raise ConfigError(f"--model: {error}") from None
    current = Reloadable(partial(load_config, options.config, options.overrides))
    _check(options, config := current())
    filter = Filter(config, pinned)
    health = Runtime(current, options.role, filter)
    with supervised(current, health, filter, options.role):
        (_run_on_kafka if config.kafka else _run_on_files)(options, current, health, filter)


def _check(options: Options, config: Config) -> None:
    if config.kafka and (options.source or options.output or options.dead_letters):
        raise ConfigError("--input, --output and --dead-letters are for files; remove `kafka`")
    if not config.kafka and options.role != "all":
        raise ConfigError("--role needs a `kafka` section")
    if options.model and options.role == "learn":
        raise ConfigError("--model learns nothing, so it cannot go with --role learn")
    if options.save_model and is_standard(options.save_model):
        raise ConfigError("--save-model takes a file; a snapshot does not go to standard output")
    if options.save_model and not options.save_model.absolute().parent.is_dir():
        raise ConfigError(f"--save-model: there is no folder {options.save_model.parent}")
    inputs: list[Path | None] = [path for path in (options.config, options.model) if path]
    outputs: list[Path | None] = [p for p in (options.dead_letters, options.save_model) if p]
    if config.stoplist.file:
        inputs.append(Path(config.stoplist.file))
    if not config.kafka:
        inputs.append(options.source)
        outputs.append(options.output)
    refuse_overlap(inputs, outputs)


def _run_on_kafka(options: Options, current: CurrentConfig, health: Health, filter: Filter) -> None:
    from termsieve.daemon.process.service import serve

    serve(health)
    if options.save_model:
        if not filter.latest:
            raise TermsieveError("no model to save: none has been learnt yet")
        storage.save(filter.latest, options.save_model)


def _run_on_files(options: Options, current: CurrentConfig, health: Health, filter: Filter) -> None:
    from termsieve.daemon.filter.file_loop import FileLoop

    loop = FileLoop(current, health, filter)
    loop.run(options.source, options.output, options.dead_letters, options.save_model)
    learner, rejected = loop.learner, loop.review.rejected
    if learner and not learner.snapshot:
        learner.evidence()
    for warning in loop.review.warnings(learner.obstacle if learner else None):
        log.warning("%s", warning)
    if rejected and not options.dead_letters:
        raise InputError(f"records rejected: {rejected}; --dead-letters would keep them")
    if rejected:
        log.warning("records rejected: %d; they are in %s", rejected, options.dead_letters)

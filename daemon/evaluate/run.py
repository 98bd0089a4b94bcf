"""An evaluation from end to end: read the corpus, run the studies, and write what was asked for."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from termsieve.connectors.files.reader import is_standard
from termsieve.connectors.files.writer import refuse_overlap, writing
from termsieve.daemon.config import Config, load_config
from termsieve.daemon.evaluate import terminal
from termsieve.daemon.evaluate.corpus import Corpus, read_corpus
from termsieve.daemon.evaluate.papers import folds
from termsieve.daemon.evaluate.papers.stoplist_study import StoplistGrid, stoplist_study
from termsieve.daemon.evaluate.papers.surface_study import surface_study
from termsieve.daemon.evaluate.results import Results
from termsieve.daemon.evaluate.stream import stream_study
from termsieve.daemon.evaluate.variants import variants
from termsieve.daemon.evaluate.verdict import judge
from termsieve.errors import ConfigError


@dataclass(frozen=True)
class Options:
    corpus: Path
    config: Path | None
    overrides: Sequence[str]
    report: Path | None
    json: Path | None
    save_config: Path | None
    stoplist: StoplistGrid | None
    surface: bool
    documents: int | None
    classes: int
    shuffle: bool | None
    river: bool
    folds: int
    group: str | None


def run(options: Options) -> None:
    config = load_config(options.config, options.overrides)
    outputs = [path for path in (options.report, options.json, options.save_config) if path]
    _check(options, config, outputs)
    corpus = read_corpus(options.corpus, config, options.documents, options.classes, options.group)
    config, labelled = _for_files(config, corpus.notes), corpus.labelled()
    if options.stoplist or options.surface:
        assigned = folds.assign(labelled, options.folds, options.group)

    stream, compared = _ordered(corpus, options.shuffle), variants(config)
    study, guesses = stream_study(stream, compared, options.river)
    verdict = judge(study, compared, stream.labelled().y, guesses)
    sizes = dict(zip(corpus.classes, np.bincount(labelled.y).tolist(), strict=True))
    name = corpus.name.encode(errors="replace").decode()
    results = Results(name, len(corpus.y), sizes, corpus.notes, study, verdict, options.group)
    projection, planes = None, None
    if options.stoplist:
        results.stoplist, projection = stoplist_study(labelled, config, assigned, options.stoplist)
        if results.stoplist.embedded < 0.999:
            results.notes.append(
                f"Only {results.stoplist.embedded:.0%} of a training fold's words got a vector, "
                "and the hyperplane stops the others first; skipgram.tokens changes that."
            )
    if options.surface:
        results.surface, planes = surface_study(labelled, config, assigned)

    terminal.show(results, stderr=any(map(is_standard, outputs)))
    if options.json:
        _write(options.json, msgspec.json.encode(results) + b"\n")
    if options.save_config:
        _write(options.save_config, verdict.settings.encode())
    if options.report:
        from termsieve.daemon.evaluate.report.page import render

        _write(options.report, render(results, projection, planes, config).encode())


def _check(options: Options, config: Config, outputs: Sequence[Path]) -> None:
    """Refuse now what would otherwise fail, or destroy a file, after a long study."""
    inputs = options.corpus, options.config, config.stoplist.file
    refuse_overlap([Path(path) for path in inputs if path], outputs)
    if sum(map(is_standard, outputs)) > 1:
        raise ConfigError("only one of --report, --json and --save-config can be standard output")
    for path in outputs:
        if path.is_dir():
            raise ConfigError(f"{path} is a folder; name a file")
        if not (is_standard(path) or path.exists() or os.access(path.parent, os.W_OK)):
            raise ConfigError(f"cannot write {path}: {path.parent} is missing or read-only")


def _for_files(config: Config, notes: list[str]) -> Config:
    if config.window.age and not config.fields.time:
        notes.append("window.age is ignored: a file has no event time unless fields.time names it.")
        config = replace(config, window=replace(config.window, age=None))
    if config.emit in ("tokens", "text"):
        notes.append(f"The classifiers here get weighted features; emit={config.emit} has none.")
    return config


def _ordered(corpus: Corpus, shuffle: bool | None) -> Corpus:
    if shuffle is not True and corpus.is_sorted():
        effect = "so the stream's figures mislead" if shuffle is False else "so it is shuffled"
        corpus.notes.append(f"The corpus is sorted by label, which no live stream is, {effect}.")
        shuffle = shuffle is None
    if not shuffle:
        return corpus
    shuffled = corpus.take(np.random.default_rng(0).permutation(len(corpus.y)))
    # The documents move and the clock does not, or a window by age would see chaos.
    shuffled.documents[:] = (
        moved._replace(time=stayed.time)
        for moved, stayed in zip(shuffled.documents, corpus.documents, strict=True)
    )
    return shuffled


def _write(path: Path, data: bytes) -> None:
    with writing(path) as file:
        file.write(data)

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
from termsieve.daemon.evaluate.stream import Scorer, StreamStudy
from termsieve.daemon.evaluate.variants import DEFAULT, TERMS, classifiers_of, variants, with_terms
from termsieve.daemon.evaluate.verdict import Verdict, judge, pays
from termsieve.daemon.process.progress_bar import progress
from termsieve.errors import ConfigError
from termsieve.models.text.cleaning import suggestions

INSPECTED = 2000  # Texts that are searched for markup and for personal data.


@dataclass(frozen=True)
class Options:
    corpus: Path | None  # None stands for the configured topics.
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
    delay: int
    river: bool
    folds: int
    group: str | None


def run(options: Options) -> None:
    config = load_config(options.config, options.overrides)
    outputs = [path for path in (options.report, options.json, options.save_config) if path]
    _check(options, config, outputs)
    corpus = read_corpus(options.corpus, config, options.documents, options.classes, options.group)
    config, sizes = _applicable(config, corpus), corpus.members.sum(axis=0).tolist()
    if options.stoplist or options.surface:
        labelled = corpus.single()
        assigned = folds.assign(labelled, options.folds, options.group)
        if len(labelled.y) < len(corpus.y):
            corpus.notes.append(
                f"The papers' studies use the {len(labelled.y):,} documents that have one class."
            )

    stream = _delayed(_ordered(corpus, options.shuffle), options.delay)
    study, verdict = _stream_study(stream, config, options.river)
    texts = corpus.texts
    hints = suggestions(texts[:: 1 + len(texts) // INSPECTED], config.tokenizer)
    results = Results(
        corpus=corpus.name.encode(errors="replace").decode(),
        documents=len(texts),
        labelled=len(corpus.y),
        classes=dict(zip(corpus.classes, sizes, strict=True)),
        notes=corpus.notes,
        suggestions=[f"{hint[0].upper()}{hint[1:]}." for hint in hints],
        stream=study,
        verdict=verdict,
        group=options.group,
    )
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

    if options.json:
        _write(options.json, msgspec.json.encode(results) + b"\n")
    if options.save_config:
        _write(options.save_config, verdict.settings.encode())
    if options.report:
        from termsieve.daemon.evaluate.report.page import render

        _write(options.report, render(results, projection, planes, config).encode())
    # Last, so that a reader who closes the pipe does not cost the files.
    terminal.show(results, stderr=any(map(is_standard, outputs)))


def _stream_study(corpus: Corpus, config: Config, river: bool) -> tuple[StreamStudy, Verdict]:
    scorer, compared = Scorer(corpus, river), variants(config)
    with progress("Stream study", len(compared)) as advance:
        for done, variant in enumerate(compared):
            advance(done, variant.name)
            scorer.add(variant)
        # The costliest variant is tried only if each half of it pays.
        table, served = scorer.estimates, classifiers_of(config)
        halves = [f"with {terms}" for terms in TERMS]
        if all(half in table and pays(table, half, DEFAULT, served) for half in halves):
            default = next(variant.config for variant in compared if variant.name == DEFAULT)
            compared.append(with_terms(default, config, *TERMS))
            scorer.add(compared[-1])
    return scorer.study, judge(scorer.study, compared, table)


def _check(options: Options, config: Config, outputs: Sequence[Path]) -> None:
    """Refuse now what would otherwise fail, or destroy a file, after a long study."""
    if not (options.corpus or config.kafka):
        raise ConfigError("name a corpus, or with --config a `kafka` section whose input to read")
    inputs = options.corpus, options.config, config.stoplist.file, config.vectors.file
    refuse_overlap([Path(path) for path in inputs if path], outputs)
    if sum(map(is_standard, outputs)) > 1:
        raise ConfigError("only one of --report, --json and --save-config can be standard output")
    for path in outputs:
        if path.is_dir():
            raise ConfigError(f"{path} is a folder; name a file")
        if not (is_standard(path) or path.exists() or os.access(path.parent, os.W_OK)):
            raise ConfigError(f"cannot write {path}: {path.parent} is missing or read-only")


def _applicable(config: Config, corpus: Corpus) -> Config:
    notes = corpus.notes
    if config.window.age and all(document.time is None for document in corpus.documents):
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
    shuffled = corpus.take(np.random.default_rng(0).permutation(len(corpus.documents)))
    # The documents move and the clock does not, or a window by age would see chaos.
    shuffled.documents[:] = (
        moved._replace(time=stayed.time)
        for moved, stayed in zip(shuffled.documents, corpus.documents, strict=True)
    )
    return shuffled


def _delayed(corpus: Corpus, delay: int) -> Corpus:
    documents = [
        each._replace(delay=max(each.delay, delay)) if each.classes else each
        for each in corpus.documents
    ]
    if late := [each.delay for each in documents if each.delay]:
        corpus.notes.append(
            f"{len(late):,} labels come late, typically by {int(np.median(late)):,} documents. "
            "The classifiers learn from the training examples."
        )
    return Corpus(corpus.name, documents, corpus.classes, corpus.notes)


def _write(path: Path, data: bytes) -> None:
    with writing(path) as file:
        file.write(data)

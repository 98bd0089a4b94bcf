"""The options of `termsieve evaluate`. Nothing heavy is imported until it runs."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from termsieve.daemon.commands.options import ConfigFile, Overrides
from termsieve.errors import ConfigError

CLASSIFIERS = "nb", "lr", "svm", "forest", "cart"
PERCENTS = *range(10, 100, 10), 99


class Study(StrEnum):
    stream = "stream"
    stoplist = "stoplist"
    surface = "surface"
    all = "all"


def evaluate(
    corpus: Annotated[
        Path | None,
        Argument(help="A file, a folder, or - for standard input; by default kafka.input."),
    ] = None,
    config: ConfigFile = None,
    overrides: Overrides = None,
    report: Annotated[Path | None, Option(help="Write one self-contained HTML page here.")] = None,
    json: Annotated[
        Path | None, Option(help="Write every figure as JSON here; - is standard output.")
    ] = None,
    save_config: Annotated[Path | None, Option(help="Write the recommended YAML here.")] = None,
    study: Annotated[
        list[Study] | None, Option(help="Add a paper's study to the stream's; may be repeated.")
    ] = None,
    documents: Annotated[
        int | None,
        Option(min=100, help="Sample this many; by default 50,000, and fewer if they are long."),
    ] = None,
    classes: Annotated[int, Option(min=2, max=10_000, help="Score this many, the largest.")] = 200,
    shuffle: Annotated[
        bool | None, Option(help="Shuffle the stream; by default only if it is sorted by label.")
    ] = None,
    delay: Annotated[
        int, Option(min=0, max=10**9, help="Let each label come so many documents late.")
    ] = 0,
    river: Annotated[
        bool, Option("--river", help="Score with river itself, not its compiled equivalent. Slow.")
    ] = False,
    folds: Annotated[int, Option(min=2, max=100, help="Folds of the papers' studies.")] = 5,
    group: Annotated[
        str | None, Option(metavar="FIELD", help="Keep each value's documents in one fold.")
    ] = None,
    classifiers: Annotated[
        str, Option(metavar="LIST", help="Those of the stoplist study.")
    ] = ",".join(CLASSIFIERS),
    stopped: Annotated[
        str, Option(metavar="LIST", help="Its percentages of the vocabulary, besides 0.")
    ] = ",".join(map(str, PERCENTS)),
    trees: Annotated[int, Option(min=1, help="The size of its random forest.")] = 100,
) -> None:
    """Measure whether filtering helps classifiers on a corpus, and recommend settings."""
    studies = set(Study) if Study.all in (study or ()) else set(study or ())
    if group and not studies - {Study.stream}:
        raise ConfigError("--group is for cross-validation; add --study stoplist or surface")
    names, percents = _items(classifiers.lower()), _items(stopped.replace("%", ""))
    if not names or not set(names) <= set(CLASSIFIERS):
        raise ConfigError(f"--classifiers takes some of {','.join(CLASSIFIERS)}")
    if not percents or not set(percents) <= set(map(str, range(100))) or percents == ["0"]:
        raise ConfigError("--stopped takes whole percentages from 1 to 99, such as 50,90,99")

    from termsieve.daemon.evaluate.papers.stoplist_study import StoplistGrid
    from termsieve.daemon.evaluate.run import Options, run

    grid = StoplistGrid(names, sorted({0, *map(int, percents)}), trees)
    run(
        Options(
            corpus=corpus,
            config=config,
            overrides=overrides or (),
            report=report,
            json=json,
            save_config=save_config,
            stoplist=grid if Study.stoplist in studies else None,
            surface=Study.surface in studies,
            documents=documents,
            classes=classes,
            shuffle=shuffle,
            delay=delay,
            river=river,
            folds=folds,
            group=group,
        )
    )


def _items(text: str) -> list[str]:
    return list(dict.fromkeys(text.replace(",", " ").split()))

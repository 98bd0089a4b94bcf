"""The options of `termsieve evaluate`. Nothing heavy is imported until it runs."""

from typing import Any

import click
from click import IntRange

from termsieve.daemon.commands.options import PATH, configurable, option, path_option
from termsieve.errors import ConfigError

CLASSIFIERS = "nb", "lr", "svm", "forest", "cart"
PERCENTS = *range(10, 100, 10), 99


@click.command()
@click.argument("corpus", type=PATH, required=False)
@configurable
@path_option("--report", help="Write one self-contained HTML page here.")
@path_option("--json", help="Write every figure as JSON here; - is standard output.")
@path_option("--save-config", help="Write the recommended YAML here.")
@option(
    "--study",
    type=click.Choice(["stream", "stoplist", "surface", "all"]),
    multiple=True,
    help="Add a paper's study to the stream's; may be repeated.",
)
@option(
    "--documents",
    type=IntRange(100),
    help="Sample this many; by default 50,000, and fewer if they are long.",
)
@option("--classes", type=IntRange(2, 10_000), default=200, help="Score this many, the largest.")
@option(
    "--shuffle/--no-shuffle",
    default=None,
    help="Shuffle the stream; by default only if it is sorted by label.",
)
@option("--delay", type=IntRange(0, 10**9), default=0, help="Documents by which labels are late.")
@option("--river", is_flag=True, help="Score with river itself, not its compiled equivalent. Slow.")
@option("--folds", type=IntRange(2, 100), default=5, help="Folds of the papers' studies.")
@option("--group", metavar="FIELD", help="Keep each value's documents in one fold.")
@option("--classifiers", default=",".join(CLASSIFIERS), help="Those of the stoplist study.")
@option(
    "--stopped",
    default=",".join(map(str, PERCENTS)),
    help="Its percentages of the vocabulary, besides 0.",
)
@option("--trees", type=IntRange(1), default=100, help="The size of its random forest.")
def evaluate(
    study: tuple[str, ...], classifiers: str, stopped: str, trees: int, **options: Any
) -> None:
    """Measure whether filtering helps classifiers on a corpus, and recommend settings.

    CORPUS is a file, a folder, or - for standard input; by default kafka.input.
    """
    by_stoplist, by_surface = (bool({name, "all"} & {*study}) for name in ("stoplist", "surface"))
    if options["group"] and not (by_stoplist or by_surface):
        raise ConfigError("--group is for cross-validation; add --study stoplist or surface")
    names, percents = _items(classifiers.lower()), _items(stopped.replace("%", ""))
    if not names or not set(names) <= set(CLASSIFIERS):
        raise ConfigError(f"--classifiers takes some of {','.join(CLASSIFIERS)}")
    if not percents or not set(percents) <= set(map(str, range(100))) or percents == ["0"]:
        raise ConfigError("--stopped takes whole percentages from 1 to 99, such as 50,90,99")

    from termsieve.daemon.evaluate.papers.stoplist_study import StoplistGrid
    from termsieve.daemon.evaluate.run import Options, run

    grid = StoplistGrid(names, sorted({0, *map(int, percents)}), trees)
    run(Options(stoplist=grid if by_stoplist else None, surface=by_surface, **options))


def _items(text: str) -> list[str]:
    return list(dict.fromkeys(text.replace(",", " ").split()))

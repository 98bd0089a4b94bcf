"""The results for a terminal: short tables, the verdict, and last the recommended settings."""

from rich import box
from rich.console import Console
from rich.table import Table

from termsieve.daemon.evaluate.papers.stoplist_study import StoplistStudy
from termsieve.daemon.evaluate.papers.surface_study import SurfaceStudy
from termsieve.daemon.evaluate.results import TITLES, Results
from termsieve.daemon.evaluate.stream import StreamStudy


def show(results: Results, stderr: bool = False) -> None:
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    # Lines stay whole for a program to search, and wrap between words for a person.
    console.soft_wrap = not console.is_terminal
    console.print(f"{results.corpus}: {results.summary}", style="bold")
    for note in results.notes:
        console.print(note)
    for table in (
        results.stoplist and _stoplists(results.stoplist),
        results.surface and _weightings(results.surface),
        _stream(results.stream),
    ):
        if table:
            console.print("", table)
    verdict = results.verdict
    console.print(f"\n{verdict.headline}", style="bold")
    for detail in verdict.details:
        console.print(detail)
    console.print(f"\n# Recommended settings: {verdict.recommended}", soft_wrap=True)
    console.print(verdict.settings, end="", soft_wrap=True)


def _table(title: str, first: str, *numbers: str, caption: str | None = None) -> Table:
    table = Table(title=title, caption=caption, box=box.SIMPLE_HEAD, show_edge=False)
    table.title_justify = table.caption_justify = "left"
    table.pad_edge, table.collapse_padding = False, True
    table.add_column(first)
    for heading in numbers:
        table.add_column(heading, justify="right")
    return table


def _stream(study: StreamStudy) -> Table:
    table = _table(
        "As a stream: predict, then learn",
        "",
        *(
            "naive Bayes\nacc.    F1",
            "softmax\nacc.    F1",
            "features",
            "bytes",
            "classifier\ntime",
        ),
        caption="F1 is macro-F1. Points are the mean of a row's four scores.",
    )
    counts = study.variants[0]
    for result in study.variants:
        shares = (
            result.features / counts.features,
            result.bytes / counts.bytes,
            result.seconds / counts.seconds,
        )
        table.add_row(
            result.name,
            *(
                f"{100 * s.accuracy:.1f} {100 * s.macro_f1:5.1f}"
                for s in result.classifiers.values()
            ),
            *(f"{share:.0%}" for share in shares),
            style="bold" if result.role == "subject" else None,
        )
    return table


def _stoplists(study: StoplistStudy) -> Table:
    place, first = study.headline, next(iter(study.methods.values()))
    table = _table(
        f"Accuracy with {study.percents[place]}% of the words stopped, {study.folds} folds",
        "",
        *first.classifiers,
        *("tokens left", "CPU-s to rank"),
    )
    whole = (f"{100 * curve.accuracy[0]:.1f}" for curve in first.classifiers.values())
    table.add_row("nothing stopped", *whole, "100%")
    for name, method in study.methods.items():
        cells = (f"{100 * curve.accuracy[place]:.1f}" for curve in method.classifiers.values())
        left = f"{method.tokens_left[place]:.0%}"
        table.add_row(TITLES[name], *cells, left, f"{method.seconds:.4f}")
    return table


def _weightings(study: SurfaceStudy) -> Table:
    title = f"Accuracy of the cosine classifier, {study.folds} folds"
    table = _table(title, "", "all words", "without rare and even")
    for pair in zip(study.trials[::2], study.trials[1::2], strict=True):
        table.add_row(TITLES[pair[0].weighting], *(f"{100 * t.accuracy:.1f}" for t in pair))
    return table

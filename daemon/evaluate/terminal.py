"""The results for a terminal: short tables, the verdict, and last the recommended settings."""

from rich import box
from rich.console import Console
from rich.table import Table

from termsieve.daemon.evaluate.papers import stoplist_study, surface_study
from termsieve.daemon.evaluate.results import Results
from termsieve.daemon.evaluate.variants import NAMES
from termsieve.models.tuning.classifiers import CLASSIFIERS


def show(results: Results, stderr: bool = False) -> None:
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    # Lines stay whole for a program to search, and wrap between words for a person.
    console.soft_wrap = not console.is_terminal
    console.print(f"{results.corpus}: {results.summary}", style="bold")
    for note in results.notes:
        console.print(note)
    if results.stoplist:
        console.print("", _stoplists(results.stoplist), results.stoplist.conclusion)
    if results.surface:
        console.print("", _weightings(results.surface), results.surface.conclusion)
    verdict = results.verdict
    console.print("", _stream(results), "", _verdicts(results))
    console.print(f"\n{verdict.headline}", style="bold")
    for detail in verdict.details + results.suggestions:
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


def _stream(results: Results) -> Table:
    table = _table(
        "Accuracy as a stream, and the gain over the reference",
        "",
        *("naive\nBayes", "softmax", "logistic", "passive-\naggressive", "features"),
        caption="A classifier's reference (ref) is its most accurate baseline.",
    )
    for result in results.stream.variants:
        cells = dict.fromkeys(CLASSIFIERS, "")
        for kind, score in result.classifiers.items():
            gain = results.gain(result, kind)
            beside = "ref" if gain is None else f"{100 * gain:+z.1f}"
            cells[kind] = f"{100 * score.accuracy:.1f} {beside:>5}"
        share = f"{result.features / results.stream.variants[0].features:.0%}"
        style = "bold" if result.role == "subject" else None
        table.add_row(result.name, *cells.values(), share, style=style)
    return table


def _verdicts(results: Results) -> Table:
    headings = "verdict", "accuracy", "macro-F1", "reference"
    table = _table("Gains in points, ± two standard errors", "", *headings)
    for kind, each in results.verdict.classifiers.items():
        table.add_row(
            NAMES[kind], each.effect, str(each.accuracy), str(each.macro_f1), each.reference
        )
    return table


def _stoplists(study: stoplist_study.StoplistStudy) -> Table:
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
        table.add_row(stoplist_study.TITLES[name], *cells, left, f"{method.seconds:.4f}")
    return table


def _weightings(study: surface_study.SurfaceStudy) -> Table:
    title = f"Accuracy of the cosine classifier, {study.folds} folds"
    table = _table(title, "", "all words", "without rare and even")
    for pair in zip(study.trials[::2], study.trials[1::2], strict=True):
        table.add_row(
            surface_study.TITLES[pair[0].weighting], *(f"{100 * t.accuracy:.1f}" for t in pair)
        )
    return table

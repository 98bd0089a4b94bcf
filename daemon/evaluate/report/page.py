"""One HTML page that needs no other file, and runs no script."""

import re
from collections.abc import Mapping
from functools import partial
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup, escape
from matplotlib.ticker import EngFormatter

from termsieve.daemon.config import Config
from termsieve.daemon.evaluate.papers import stoplist_study, surface_study
from termsieve.daemon.evaluate.papers.projection import Projection
from termsieve.daemon.evaluate.papers.stoplist_charts import stoplist_charts
from termsieve.daemon.evaluate.papers.surface_charts import surface_charts
from termsieve.daemon.evaluate.report.charts import BLUE, GREY, ORANGE, chart, percent
from termsieve.daemon.evaluate.results import Results
from termsieve.daemon.evaluate.variants import NAMES, as_yaml
from termsieve.models.tuning.classifiers import CLASSIFIERS, Classifier
from termsieve.models.window.evidence import CATEGORY_SIZE

MATRIX = 20  # The largest classes get a place in each matrix.


def render(
    results: Results,
    projection: Projection | None,
    planes: Mapping[str, surface_study.ReferencePlane] | None,
    config: Config,
) -> str:
    charts = {
        "accuracy_over_time": chart(partial(_over_time, results, False), CLASSIFIERS),
        "macro_f1_over_time": chart(partial(_over_time, results, True), CLASSIFIERS),
    }
    if results.stoplist and projection:
        charts |= stoplist_charts(results.stoplist, projection, config.stoplist.min_documents)
    if results.surface and planes:
        charts |= surface_charts(results.surface, planes)
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(
            lambda name: files("termsieve.daemon.evaluate").joinpath(name).read_text("utf-8")
        ),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["show"] = format
    environment.filters["points"] = lambda share: f"{100 * share:.1f}"
    environment.filters["code"] = _with_code
    return environment.get_template("report/page.html").render(
        results=results,
        charts=charts,
        titles={**NAMES, **stoplist_study.TITLES, **surface_study.TITLES},
        regions=surface_study.REGIONS,
        settings=as_yaml(config),
        on_kafka=bool(config.kafka),
        matrix=MATRIX,
        class_size=CATEGORY_SIZE,
    )


def _over_time(results: Results, macro: bool, axes: Any, classifier: Classifier) -> None:
    study = results.stream
    by_name = {result.name: result for result in study.variants}
    reference = by_name[results.verdict.classifiers[classifier].reference]
    subject = next(result for result in study.variants if result.role == "subject")
    for result, label, colour, line in (
        (subject, subject.name, BLUE, "-"),
        (reference, "the classifier's reference", ORANGE, "--"),
        (study.variants[0], "counts", GREY, ":"),
    ):
        score = result.classifiers[classifier]
        values = score.macro_f1_over_time if macro else score.accuracy_over_time
        axes.plot(study.stretch_ends, percent(values), line, color=colour, label=label)
    axes.set(title=NAMES[classifier], xlabel="documents seen")
    axes.set_ylabel("macro-F1 (%)" if macro else "accuracy (%)")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def _with_code(sentence: str) -> Markup:
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(sentence))))

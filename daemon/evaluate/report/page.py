"""One HTML page that needs no other file, and runs no script."""

from importlib.resources import files
from itertools import islice

import jinja2

from termsieve.daemon.config import Config
from termsieve.daemon.evaluate.papers.projection import Projection
from termsieve.daemon.evaluate.papers.surface_study import ReferencePlane
from termsieve.daemon.evaluate.report import charts
from termsieve.daemon.evaluate.results import TITLES, Results
from termsieve.daemon.evaluate.variants import as_yaml

PLANES = 6  # The largest classes get a picture,
MATRIX = 20  # and a place in each matrix.


def render(
    results: Results,
    projection: Projection | None,
    planes: dict[str, ReferencePlane] | None,
    config: Config,
) -> str:
    pictures = {"over_time": charts.svg(charts.over_time, results.stream)}
    if study := results.stoplist:
        pictures |= {
            "accuracy": charts.svg(charts.by_percent, study, False),
            "times": charts.svg(charts.by_percent, study, True),
            "overlaps": charts.svg(charts.overlaps, study),
            "periods": charts.svg(charts.by_period, study),
            "words": charts.svg(charts.words_and_plane, projection, config.stoplist.min_documents),
        }
    if results.surface and planes:
        largest = dict(islice(planes.items(), PLANES))
        pictures |= {
            "planes": charts.svg(charts.reference_planes, results.surface, largest),
            "surface": charts.svg(charts.weight_surface, results.surface),
        }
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
    page = environment.get_template("report/page.html")
    return page.render(
        results=results, pictures=pictures, titles=TITLES, settings=as_yaml(config), matrix=MATRIX
    )

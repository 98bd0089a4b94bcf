"""One HTML page that needs no other file, and runs no script."""

from importlib.resources import files
from itertools import islice

import jinja2

from termsieve.daemon.config import Config
from termsieve.daemon.evaluate import plots
from termsieve.daemon.evaluate.papers.projection import Projection
from termsieve.daemon.evaluate.papers.surface_study import Plane
from termsieve.daemon.evaluate.results import TITLES, Results
from termsieve.daemon.evaluate.variants import as_yaml

PLANES = 6  # The largest classes get a picture,
MATRIX = 20  # and a place in each matrix.


def render(
    results: Results, projection: Projection | None, planes: dict[str, Plane] | None, config: Config
) -> str:
    pictures = {"over_time": plots.svg(plots.over_time, results.stream)}
    if study := results.stoplist:
        pictures |= {
            "accuracy": plots.svg(plots.by_percent, study, False),
            "times": plots.svg(plots.by_percent, study, True),
            "overlaps": plots.svg(plots.overlaps, study),
            "periods": plots.svg(plots.by_period, study),
            "words": plots.svg(plots.words_and_plane, projection, config.stoplist.min_documents),
        }
    if results.surface and planes:
        largest = dict(islice(planes.items(), PLANES))
        pictures |= {
            "planes": plots.svg(plots.reference_planes, results.surface, largest),
            "surface": plots.svg(plots.weight_surface, results.surface),
        }
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(
            lambda name: files(__package__).joinpath(name).read_text("utf-8")
        ),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["show"] = format
    environment.filters["points"] = lambda share: f"{100 * share:.1f}"
    page = environment.get_template("report.html")
    return page.render(
        results=results, pictures=pictures, titles=TITLES, settings=as_yaml(config), matrix=MATRIX
    )

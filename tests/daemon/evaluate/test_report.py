"""The full report in a real browser, and the pictures that have to suit any corpus."""

import json
import re

import numpy as np
import pytest
from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright

from termsieve.daemon.evaluate.papers.projection import Projection
from termsieve.daemon.evaluate.papers.stoplist_charts import words_and_plane
from termsieve.daemon.evaluate.papers.surface_charts import reference_plane
from termsieve.daemon.evaluate.papers.surface_study import ReferencePlane
from termsieve.daemon.evaluate.report import page as report_page
from termsieve.models.methods.surface import Surface
from tests.support.evaluation import evaluate
from tests.support.tools import tool
from tests.support.topical import saved, topical

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
AWKWARD = "<script>x</script>", "$\\frac{$ [/b]", "体育"
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Three large classes, and two small ones that the matrices hide."""
    folder = tmp_path_factory.mktemp("report")
    records = topical(180, AWKWARD, signal=0.2, length=12)
    records += [{"text": "own0x1 common2", "label": "alike"}] * 9
    records += [{"text": "", "label": "void"}] * 4
    stopped = ",".join(f"word{n}" for n in range(300))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(report_page, "MATRIX", 3)
        evaluate(
            saved(folder / "c.jsonl", records),
            overrides=["skipgram.epochs=1", f"stoplist.always_stop={stopped}"],
            report=folder / "report.html",
            json=folder / "results.json",
            study=["all"],
            **{"folds": 2, "stopped": "90,99", "trees": 2},
        )
    return folder / "report.html", json.loads((folder / "results.json").read_text("utf-8"))


@pytest.fixture(scope="module")
def page(report):
    chromium, requests = tool("chromium"), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=OFFLINE).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report[0].as_uri())
        page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
        assert requests == [report[0].as_uri()]
        yield page


def test_every_study_runs_and_labels_stay_text(report, page):
    stoplist, surface = report[1]["stoplist"], report[1]["surface"]
    assert list(stoplist["methods"]["random"]["classifiers"]) == [
        "nb",
        "lr",
        "svm",
        "forest",
        "cart",
    ]
    assert (stoplist["percents"], len(surface["trials"])) == ([0, 90, 99], 10)
    assert page.locator("script").count() == 0
    for selector in "svg text", "th":
        assert set(AWKWARD) <= set(page.locator(selector).all_text_contents())


@pytest.mark.parametrize("width", [360, 1280])
def test_charts_settings_and_verdicts_fit_the_screen_and_can_be_read(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    boxes = page.locator("figure, pre, .wide:has(#verdicts), .wide:has(#variants)")
    cut = "e => e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight + 1"
    assert boxes.count() > 12 and boxes.evaluate_all(f"all => all.filter({cut}).length") == 0
    scale = "Math.hypot(e.getScreenCTM().a, e.getScreenCTM().b)"
    heights = f"all => all.map(e => parseFloat(getComputedStyle(e).fontSize) * {scale})"
    assert min(page.locator("svg text").evaluate_all(heights)) > 8
    recommended = page.locator("#recommended").inner_text()
    assert "word299" in recommended and "termsieve run --config best.yaml" in recommended


def test_the_papers_words_are_explained_and_each_study_ends_with_a_conclusion(report, page):
    explained = {term.lower() for term in page.locator("dfn").all_text_contents()}
    assert {"hyperplane", "fused", "knot", "spread curves", "900 documents"} <= explained
    legend = page.locator("#chart-planes .legend").inner_text()
    assert all(f"{letter}: " in legend for letter in "ABCD")
    assert not re.search(r"\(a\)|<code>|`", page.locator("body").inner_text())
    last = page.locator(".conclusion:has(+ h2), .conclusion:last-child").all_inner_texts()
    best = max(report[1]["surface"]["trials"], key=lambda trial: trial["accuracy"])
    assert "stoplist.fraction: 0.9" in last[0]
    assert (
        f"weights.method: {best['weighting']}" in last[1] and f"{best['accuracy']:.1%}" in last[1]
    )


def test_hidden_classes_keep_their_guesses_and_do_not_set_the_colours(report, page):
    cells = "all => all.map(row => [...row.querySelectorAll('td')].map(td => +td.textContent))"
    rows = np.array(page.locator(".confusion tbody tr").evaluate_all(cells))[:, :-2]
    assert rows.sum(axis=1).tolist() == list(report[1]["classes"].values())[:3] * 10
    assert rows[:, -1].any()
    for table in page.locator(".between").all():
        shades = list(map(float, re.findall(r"/ ([\d.]+)\)", table.inner_html())))
        assert (min(shades), max(shades)) == (0, 0.6)


def test_a_few_outliers_do_not_flatten_the_words():
    points = np.random.default_rng(0).normal(size=(2000, 2))
    points[:3] = [[90, 400], [-70, 500], [0, -300]]
    words, axes = [f"w{n}" for n in range(2000)], Figure().add_subplot()
    words_and_plane(axes, Projection(("a", "b"), np.ones(2), words, points, np.full(2000, 5)), 2)
    assert (np.ptp([axes.get_xlim(), axes.get_ylim()], axis=1) < 8).all()
    assert {"w0", "w1"} <= {text.get_text() for text in axes.texts}


@pytest.mark.parametrize(("high", "border"), [(0, 10), (0.2, 10), (12, 10), (300, 1350)])
def test_each_letter_lies_in_its_own_region(high, border):
    """Where nearly every word is of one class, as in Chinese headlines, the curves hug the axis."""
    surface = Surface(np.array([1.0, 5]), np.zeros(2), np.array([0, high]))
    x, axes = np.array([1.0, 20]), Figure().add_subplot()
    reference_plane(surface, axes, ("a", ReferencePlane(x, x, np.array([0, 1]), border, {})))
    for text in axes.texts:
        across, up = axes.transData.inverted().transform(text.get_window_extent().corners()).T
        assert set(across >= border) == {text.get_text() in "BC"}
        assert set(up < surface.curves(across)[1]) == {text.get_text() in "CD"}
    assert len(axes.texts) == 4

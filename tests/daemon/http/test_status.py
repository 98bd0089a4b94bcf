"""The status page of a running daemon, in a real browser."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.piped import Piped, fetch
from tests.support.reviews import documents
from tests.support.tools import tool

LABELS = {
    "neg": "<script>alert(1)</script>",
    "pos": '"><img src=x onerror=alert(2)>',
    "odd": "w" * 300,
}
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
expect.set_options(timeout=30_000)


def awkward(count, **options):
    records = documents(count, labels=list(LABELS), **options)
    return [each | {"label": LABELS[each["label"]]} for each in records]


@pytest.fixture(scope="module")
def browser():
    chromium = tool("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    settings = "--set=status.hosts=sieve.example", "--set=log.level=debug"
    with Piped(tmp_path_factory.mktemp("status"), *settings) as daemon:
        daemon.send(awkward(600))
        yield daemon


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test if that raises a dialog or asks anyone else for anything."""
    faults, context = [], browser.new_context()

    def opened(daemon, width=1280):
        page, home = context.new_page(), f"http://127.0.0.1:{daemon.status}/"
        page.set_viewport_size({"width": width, "height": 800})
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda asked: asked.url.startswith(home) or faults.append(asked.url))
        page.goto(home)
        return page

    yield opened
    context.close()
    assert not faults


def try_out(page, sentence):
    page.get_by_label("Try a sentence").fill(sentence)
    page.get_by_role("button").click()
    page.get_by_text("Why?").click()


@pytest.mark.parametrize("width", [1280, 360])
def test_labels_are_text_and_everything_fits(daemon, visit, width):
    page = visit(daemon, width)
    try_out(page, "the worst gem oboe " + "x" * 60)
    category = page.locator(".category", has_text=LABELS["neg"])
    assert set(category.locator("li").all_inner_texts()[:4]) == {"worst", "waste", "dull", "awful"}
    assert LABELS["pos"] in page.inner_text("#classes") and LABELS["neg"] in page.inner_text("dl")
    assert page.locator("body script, img").count() == 0
    assert page.locator("circle.kept").count() >= 12 and page.locator("circle.stopped").count() >= 5

    assert page.evaluate("document.documentElement.scrollWidth") <= width
    spilling = "cards => cards.filter(card => card.scrollWidth > card.clientWidth).length"
    assert page.locator(".card").evaluate_all(spilling) == 0
    left, right = (page.locator(each).bounding_box() for each in ("#stopped", "#restored"))
    assert (left["y"] == right["y"]) == (width > 1000)


def test_a_tried_sentence_leaves_no_trace(daemon, visit):
    def counters():
        lines = fetch(daemon.http, "/metrics")[1].splitlines()
        return [line for line in lines if line.startswith("termsieve_") and "_age_" not in line]

    before, log, page = counters(), daemon.log, visit(daemon)
    try_out(page, "The worst confidential")
    assert page.locator(".sentence .stopped bdi").all_inner_texts()[0] == "the"
    assert page.locator(".sentence .kept bdi").all_inner_texts()[0] == "worst"
    assert (counters(), daemon.log) == (before, log) and "confidential" not in page.url
    assert "limit is 2,000" in fetch(daemon.status, "/try", b"text=" + b"a" * 2001)[1]


def test_the_page_follows_a_daemon_from_start_to_end(tmp_path, visit):
    with Piped(tmp_path) as daemon:
        page = visit(daemon)
        expect(page.get_by_text("Warming up")).to_be_visible()
        daemon.send(awkward(300))
        expect(page.locator("#emitted")).to_have_text("300")
        expect(page.locator("#classes")).to_contain_text(LABELS["neg"])
    expect(page.get_by_role("alert")).to_be_visible()


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8080", 200),
        ("[::1]:9732", 200),
        ("SIEVE.example", 200),
        ("other.example", 403),
        ("localhost.other.example", 403),
        ("[", 403),
        ("", 403),
    ],
)
def test_only_known_host_names_are_answered(daemon, host, status):
    for path, body in (("/", None), ("/model", None), ("/try", b"text=worst")):
        answer, text = fetch(daemon.status, path, body, Host=host)
        assert (answer, "worst" in text) == (status, status == 200)

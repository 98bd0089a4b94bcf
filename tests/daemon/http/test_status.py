"""The status page of a running daemon, in a real browser."""

import dataclasses
import signal
import subprocess
import time
from types import SimpleNamespace

import pytest
from msgspec import structs
from playwright.sync_api import expect, sync_playwright

from termsieve import storage
from termsieve.daemon.config import load_config
from termsieve.daemon.filter.filter import Filter
from termsieve.daemon.http.listener import listening
from termsieve.daemon.http.status.site import Site
from termsieve.daemon.process.health import Health
from termsieve.models.tuning.recipe import Tuning
from tests.support.broker import Cluster, free_port
from tests.support.kafka_pipeline import QUICK, Pipeline
from tests.support.kafka_records import reviews
from tests.support.kafka_topics import Topics
from tests.support.piped import Piped, fetch
from tests.support.reviews import documents, learnt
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


@pytest.fixture
def served():
    """The page of a filter in this process, whose model and clock the test sets."""
    filter, health = Filter(load_config()), Health()
    site = Site(load_config, health, filter, "all")
    with listening(site, "status.listen", "127.0.0.1:0", "") as address:
        yield SimpleNamespace(status=address.port, filter=filter, history=site.history)


def submit(page, sentence):
    page.get_by_label("Try a sentence").fill(sentence)
    page.get_by_role("button", name="Filter").click()


def try_out(page, sentence):
    submit(page, sentence)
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
    left, right = (page.locator(each).bounding_box() for each in ("#classes", "#plane"))
    assert (left["x"] < right["x"]) == (width > 1000)


def test_a_tried_sentence_leaves_no_trace(daemon, visit):
    def counters():
        lines = fetch(daemon.http, "/metrics")[1].splitlines()
        return [line for line in lines if line.startswith("termsieve_") and "_age_" not in line]

    before, log, page = counters(), daemon.log, visit(daemon)
    try_out(page, "The worst confidential")
    assert page.locator(".sentence .stopped bdi").all_inner_texts()[0] == "the"
    assert page.locator(".sentence .kept bdi").all_inner_texts()[0] == "worst"
    assert (counters(), daemon.log) == (before, log) and "confidential" not in page.url


def test_a_long_text_gets_the_whole_answer_or_the_limit(daemon, visit):
    page = visit(daemon)
    submit(page, "the " * 750 + "worst")
    expect(page.locator(".sentence .kept bdi")).to_have_text("worst")
    submit(page, "😀" * 20_000)
    expect(page.locator("#try")).to_have_text("The limit is 5,000 characters.")


def find_stopped_terms(page, model=None):
    listed = page.locator("#stopped li")
    terms = listed.all_inner_texts()
    assert "the" in terms and "worst" not in terms
    assert not model or terms == model.stoplist()
    page.get_by_label("Find a term").fill("TH")
    expect(listed).to_have_text([term for term in terms if "th" in term])


def test_the_stopped_terms_are_listed_and_searchable(daemon, visit):
    find_stopped_terms(visit(daemon))


def test_any_class_opens_and_shares_are_of_documents(served, visit):
    # "said" is in every document of 29 small classes, and in none of the large one.
    pairs = [("earn", "profit")] * 345 + [("cocoa", "beans")] * 3
    pairs += [(f"c{n}", f"said w{n}") for n in range(29)] * 4
    records = [{"label": label, "text": f"{text} u{n}"} for n, (label, text) in enumerate(pairs)]
    served.filter.use(learnt(records, {"stoplist.method": "none"}))
    page = visit(served)
    assert "beans" not in page.inner_text("#classes")
    page.get_by_role("button", name="cocoa").click()
    expect(page.locator("#classes li")).to_have_text(["beans"])
    page.get_by_label("Find a class").fill("C17")
    expect(page.locator("#classes li").first).to_have_text("w17")
    try_out(page, "said")
    assert "documents and 25% of all" in page.inner_text("dl")


def test_the_page_leads_with_whether_filtering_helps(served, visit):
    page, model, start = visit(served), learnt(documents(100)), time.monotonic()
    expect(page.locator(".card").first).to_contain_text("Too few labelled documents")
    for step, (bayes, softmax, scored, answer) in enumerate(
        [
            (0.9, 0.9, 50, "Too early to tell. +10.0 points"),
            (0.85, 0.83, 1000, "Yes. +4.0 points on average"),
            (0.9, 0.76, 1000, "Not for every classifier. +3.0 points"),
            (0.8, 0.78, 1000, "No. -1.0 points"),
        ]
    ):
        accuracy = {"naive-bayes": (bayes, 0.8), "softmax": (softmax, 0.8)}
        origin = structs.replace(model.origin, tuning=Tuning(documents=scored, accuracy=accuracy))
        served.filter.use(dataclasses.replace(model, origin=origin))
        served.history.sample(start + 10 * step)
        expect(page.locator("#helping .figure")).to_contain_text(answer)
    chart = page.locator(".comparisons > div", has_text="softmax")
    assert "78.0% against 80.0%" in chart.inner_text()
    points = chart.locator("polyline").last.get_attribute("points").split()
    depths = [float(point.split(",")[1]) for point in points]
    assert depths[0] < depths[-1] < depths[1]  # 83%, 78% and 76%. The early 90% is left out.


def test_a_slow_stream_has_a_rate(served, visit):
    start = time.monotonic()
    for second in range(100):
        served.filter.account(second % 10 in (0, 3, 7), ())
        served.history.sample(start + second)
    expect(visit(served).locator("#rate")).to_have_text("0.3")


def test_the_page_follows_a_daemon_from_start_to_end(tmp_path, visit):
    with Piped(tmp_path, "--dead-letters", tmp_path / "dead") as daemon:
        page = visit(daemon)
        expect(page.get_by_text("Warming up")).to_be_visible()
        daemon.send(awkward(300))
        expect(page.locator("#emitted")).to_have_text("300")
        expect(page.locator("#classes")).to_contain_text(LABELS["neg"])

        daemon.send([{"body": "confidential"}] * 50)
        expect(page.locator(".state")).to_have_text("rejecting")
        assert "check fields.text" in page.inner_text("#health .notice.bad")

        page.get_by_role("heading", name="Throughput").dblclick(position={"x": 9, "y": 9})
        daemon.send(awkward(1))
        expect(page.locator("#emitted")).to_have_text("301")
        assert page.evaluate("getSelection().toString()") == "Throughput"
        assert page.locator(".state").text_content() == "ready"
        try_out(page, "the worst")
    expect(page.get_by_role("alert")).to_be_visible()
    submit(page, "a gem")
    expect(page.locator("#try")).to_have_text("The daemon did not answer.")


def test_a_pinned_daemon_whose_reader_stops_and_which_then_hangs(tmp_path, visit):
    storage.save(model := learnt(documents(300)), tmp_path / "model")
    with Piped(tmp_path, "--model", tmp_path / "model", stdout=subprocess.PIPE) as daemon:
        find_stopped_terms(page := visit(daemon), model)
        daemon.write([{"text": "a"}] * 3000)  # This fits a pipe, and its output does not.
        notice = page.get_by_text("reader of the output has taken nothing")
        expect(notice).to_be_visible(timeout=20_000)
        assert page.locator(".state").text_content() == "blocked"
        daemon.process.send_signal(signal.SIGSTOP)
        expect(page.get_by_role("alert")).to_be_visible(timeout=10_000)


def test_the_states_on_kafka(tmp_path, visit):
    settings = QUICK | {"kafka.model_wait": 600}
    with Cluster() as cluster, Pipeline(Topics(cluster.address), tmp_path, settings) as pipeline:

        def start(role):
            port = free_port()
            pipeline.start("--role", role, f"--set=status.listen=127.0.0.1:{port}")
            pipeline.wait(lambda: fetch(port, "/page.js")[0], "the page")
            return visit(SimpleNamespace(status=port))

        pipeline.send(reviews(3000))
        filters = start("filter"), start("filter")  # With no learner yet, they wait for a model.

        def each(metric):
            return [replica.metric(metric) or 0 for replica in pipeline.replicas]

        # Until both have had their share, a page may show its role from before the rebalance.
        pipeline.wait(lambda: all(each("rebalances_total")), "both to join")
        pipeline.wait(lambda: sorted(each("partitions")) == [0, 1], "one filter and one spare")
        busy, spare = filters if each("partitions")[0] else filters[::-1]
        expect(busy.locator("#role")).to_have_text("filter")
        expect(spare.locator("#role")).to_have_text("spare")
        expect(spare.get_by_text("This replica is a spare")).to_be_visible()
        expect(busy.get_by_text("Behind by")).to_be_visible()

        expect(start("learn").locator("#role")).to_have_text("learner")
        expect(busy.get_by_text("Behind by")).to_be_hidden(timeout=90_000)
        expect(spare.locator("#classes")).to_contain_text("worst")

        cluster.stop(0)
        expect(busy.locator(".state")).to_have_text("disconnected", timeout=60_000)
        expect(busy.get_by_text("Kafka is out of reach")).to_be_visible()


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
    for path, body in (("/", None), ("/classes", None), ("/try", b"text=worst")):
        answer, text = fetch(daemon.status, path, body, Host=host)
        assert (answer, "worst" in text) == (status, status == 200)

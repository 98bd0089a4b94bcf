import time

import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import termsieve
from termsieve.errors import ConfigError
from termsieve.models.settings import ModelSettings
from termsieve.models.text.cleaning import suggestions
from termsieve.models.text.settings import TokenizerSettings
from termsieve.models.text.tokenizer import tokenize
from termsieve.schema import build

KINDS = "email", "url", "phone", "card"


def words(text, **settings):
    return " ".join(tokenize([text], TokenizerSettings(**settings)).lists()[0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Caf&eacute; caf&#233; caf&#xE9; a&nbsp;b R&D &notice &amp c",
            "café café café a b r d notice c",
        ),
        ("one<br />two<P class='a>b' id=\"it's\">three</p><o:p>four", "one two three four"),
        ("<b>H</b>el<SPAN x=y>lo</SPAN><td>you", "hello you"),
        ("<!DOCTYPE html><?xml a?>a<!-- <b> x -->b<![CDATA[c]]>", "a b c"),
        ("a<script src=x>if (b<c) d</SCRIPT >e<style>f{}</style>g<script/>h", "a e g h"),
        ("1 < 2 > 0, i <3 u <bob@x.com> <https://a.b>", "1 2 0 i 3 u bob x com https a b"),
        ("&lt;div&gt; &#55357; &#99999999; &#" + "9" * 5000, "div"),
    ],
    ids=range(7),
)
def test_html_gives_what_a_browser_shows(text, expected):
    assert words(text, html=True) == expected


@pytest.mark.parametrize(
    ("kind", "details"),
    [
        ("email", ["Bob.O'Neil+x@mail.example.co.uk", "jörg@müller.de", "a@www.b.com"]),
        ("url", ["HTTPS://u@a.com/b?c=1&d#e", "www.a.org", "bit.ly/3xYz", "s3://bucket/key"]),
        ("phone", ["+44 (0)20 7946 0958", "(555) 123-4567", "555.123.4567", "555-1234"]),
        ("phone", ["07700900123", "06 12 34 56 78", "1-800-555-0199", "+4930901820", "030/901820"]),
        ("card", ["4111111111111111", "4111 1111\u00a01111 1111", "3782-822463-10005"]),
        ("card", ["４１１１ １１１１ １１１１ １１１１", "6304 9850 2809 0561 515"]),
    ],
)
def test_each_detail_becomes_the_term_for_its_kind(kind, details):
    for detail in details:
        for redact in (kind,), KINDS:
            assert words(f"see {detail} now", redact=redact) == f"see redacted{kind} now", detail
        assert words(f"联系{detail}，谢谢", redact=KINDS) == f"联系 redacted{kind} 谢谢", detail


@pytest.mark.parametrize(
    "text",
    [
        "on 2024-01-15 10:30:00 or 15.01.2024 12:00, in 1999-2004 or 2019 2020 2021 2022",
        "3.14159265358 of 1,250,000,000 or 1 000 000 000 at 192.168.100.200 v10.0.19041",
        "at 1353724754961 (line 662)\n2013-01-19 19:00 or 408.90/409.40",
        "1 2 3 4 5 6 7 8 9 10 and order 12345678",
        "@bob meet@5.30 at amazon.com, good.and/or bad; awww.ok",
    ],
)
def test_ordinary_text_is_not_redacted(text):
    assert words(text, redact=KINDS) == words(text)


def test_a_detail_never_reaches_into_the_next_text():
    texts = ["a@b", ".com www.x.org/", "next 4111 1111", "1111 1111", "ORD-", "1 ORD-2"]
    found = tokenize(texts, TokenizerSettings(redact=(*KINDS, r"ORD-.?\d$"))).lists()
    expected = ["a b", "com redactedurl", *texts[2:4], "ord", "1 redactedpattern"]
    assert [*map(" ".join, found)] == expected


def test_numbers_in_a_row_are_each_redacted():
    text = "07700900123,07700900124/07700900125 and 1 2 3 555 123 4567"
    assert words(text, redact=KINDS).replace("redactedphone", "x") == "x x x and 1 2 x"


def test_markup_and_colours_do_not_hide_a_detail():
    text = "<b>bob</b>&#64;x.com \x1b[1mORD-\x1b[0m1234567890 \ud83d"
    found = words(text, html=True, redact=(*KINDS, r"ORD-\d+"))
    assert found == "redactedemail redactedpattern"


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ("emails", "not one of"),
        (r"\d{3,4}", "YAML list"),
        ("(a", "not an RE2 pattern: missing"),
        ("a*", "empty text"),
    ],
)
def test_an_entry_that_would_not_work_is_refused(entries, message):
    with pytest.raises(ConfigError, match=f"tokenizer.redact: .*{message}"):
        build(ModelSettings, {"tokenizer.redact": entries})


@pytest.mark.parametrize(
    "piece",
    [
        *"a1<&@/",
        "a@",
        "a.",
        "1 ",
        "1-",
        "+1",
        "<a ",
        "<a '",
        "<!--",
        "<script>",
        "\x1b[",
        "\x1b]",
        "a-",
    ],
    ids=ascii,
)
def test_hostile_text_takes_linear_time(piece):
    settings = TokenizerSettings(html=True, redact=(*KINDS, "(a+)+b"))
    text = "a@b.c x://y 1234567 <a " + piece * (100_000 // len(piece))
    tokenize(["é"])
    started = time.process_time()
    tokenize([text], settings)
    assert time.process_time() - started < 1  # Quadratic time would be a minute.


def test_a_sample_suggests_what_is_needed_and_not_yet_on():
    texts = ["plain text, 2 < 3"] * 90 + ["a<br>b&amp;c"] * 6 + ["to bob@x.com: www.x.com"] * 4
    html, redact = suggestions(texts, TokenizerSettings())
    assert html.startswith("6%") and html.endswith("tokenizer.html=true")
    assert redact.endswith("(url in 4%, email in 4%); add url,email to tokenizer.redact")
    assert suggestions(texts, TokenizerSettings(html=True, redact=("url", "email"))) == []
    assert (
        suggestions(texts[:90], TokenizerSettings()) == suggestions([], TokenizerSettings()) == []
    )


def test_a_saved_snapshot_cleans_as_its_training_did():
    texts = [f"<p>{word} {n} a{n}@x.com</p>" for n in range(9) for word in ("good", "bad")]
    vectorizer = termsieve.SieveVectorizer(
        stoplist="none", weights="counts", html=True, redact=["email", r"#\d+"]
    )
    data = vectorizer.fit(texts).snapshot.to_bytes()
    sieve = termsieve.Sieve(model=termsieve.Snapshot.from_bytes(data))
    found = sieve.transform_one("<div>new@y.org #12</div>")
    assert set(found) == {"redactedemail", "redactedpattern"}


def test_scikit_learn_stops_the_listed_words_once_the_text_is_folded():
    texts = [f"daß Straße της İçin ﬁne {word}" for word in ("gut", "schlecht")] * 9
    stoplist = termsieve.SieveVectorizer().fit(texts, [0, 1] * 9).snapshot.stoplist()
    tfidf = TfidfVectorizer(stop_words=stoplist, preprocessor=termsieve.fold).fit(texts)
    assert set(tfidf.vocabulary_) == {"gut", "schlecht"}

import json
import logging

import pytest

from termsieve.daemon.process import logs
from termsieve.daemon.process.settings import LogSettings

ours = logging.getLogger("termsieve.test")


@pytest.fixture
def configure(monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    yield lambda **settings: logs.configure(LogSettings(**settings))
    logging.root.setLevel(logging.WARNING)
    logging.getLogger("termsieve").setLevel(logging.NOTSET)
    logging.captureWarnings(False)


def lines(capsys):
    out, err = capsys.readouterr()
    assert not out
    return [json.loads(line) for line in err.splitlines()]


@pytest.mark.parametrize(("level", "heard"), [("info", []), ("debug", ["retrying"])])
def test_libraries_never_get_to_print_records(configure, capsys, level, heard):
    configure(level=level)
    library = logging.getLogger("talkative.producer")
    library.setLevel(logging.DEBUG)
    library.debug("sending a secret")
    library.error("retrying")
    assert [line["message"] for line in lines(capsys)] == heard


def test_an_exception_is_located_but_not_quoted(configure, capsys):
    configure()
    try:
        int("confidential")
    except ValueError:
        ours.exception("failed", extra={"fields": {"records": 3}})
    (line,) = lines(capsys)
    assert (line["level"], line["error"], line["records"]) == ("error", "ValueError", 3)
    assert __file__ in line["stack"][0] and "confidential" not in str(line)


def test_a_flood_is_cut_short_and_counted(configure, capsys):
    configure()

    def say(line, time):
        record = ours.makeRecord(ours.name, logging.ERROR, __file__, line, "at %d", (line,), None)
        record.created = time
        ours.handle(record)

    for _ in range(1000):
        say(1, 100)
    say(2, 100)
    say(1, 100 + logs.PERIOD)
    *flood, other, later = lines(capsys)
    assert len(flood) == logs.BURST and other["message"] == "at 2"
    assert later["suppressed"] == 1000 - logs.BURST


def test_text_is_one_line_that_cannot_drive_a_terminal(configure, capsys):
    configure(format="text")
    ours.warning("%s", "мой\n\x1b[2J", extra={"fields": {"records": 3}})
    assert capsys.readouterr().err[9:] == "warning мой\\n\\x1b[2J records=3\n"

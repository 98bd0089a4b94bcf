import json
import re
import subprocess
from importlib.resources import files

import pytest
from jsonschema import Draft202012Validator

from tests.support.ecosystem import AWKWARD, ROOT, TERMSIEVE, corpus, run

SCHEMA = json.loads((files("termsieve.connectors") / "output.schema.json").read_bytes())


@pytest.mark.parametrize(
    ("form", "settings"),
    [
        (0, ["tokenizer.phrases=true"]),
        (1, ["emit=tokens"]),
        (2, ["emit=text"]),
        (3, ["emit=text", "fields.keep_text=true"]),
    ],
)
def test_real_output_fits_its_form(form, settings):
    Draft202012Validator.check_schema(SCHEMA)
    validator = Draft202012Validator(SCHEMA | {"anyOf": [SCHEMA["anyOf"][form]]})
    texts, labels = corpus(60)
    lines = run(texts + AWKWARD, labels + [None] * 5, *(f"--set={each}" for each in settings))
    records = list(map(json.loads, lines))
    assert records[0]["termsieve_model"] == "warming" != records[-1]["termsieve_model"]
    for record in records:
        validator.validate(record)


@pytest.mark.parametrize(
    "record",
    [
        {"features": {}},
        {"termsieve_model": "warming"},
        {"termsieve_model": "v1", "features": {}},
        {"termsieve_model": "warming", "features": {"a": 0}},
        {"termsieve_model": "warming", "features": {"": 1}},
        {"termsieve_model": "warming", "tokens": [1]},
    ],
)
def test_other_records_do_not_fit(record):
    assert not Draft202012Validator(SCHEMA).is_valid(record)


@pytest.mark.parametrize("emit", ["features", "tokens", "text", "vw"])
def test_the_manual_shows_real_output(emit):
    manual = (ROOT / "docs/output.md").read_text("utf-8").replace("\\|", "|")
    record = re.search(r"```json\n(.*)", manual)[1]
    command = [TERMSIEVE, "run", f"--set=emit={emit}", "--set=stoplist.always_stop=[a, of]"]
    output = subprocess.check_output(command, input=record, text=True)
    assert f"| `{emit}` | `{output.strip()}` |" in manual

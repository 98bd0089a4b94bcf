import sys
from datetime import UTC, date, datetime

import openpyxl
import pytest

from termsieve.connectors.formats.fields import Fields
from termsieve.errors import ConfigError, InputError
from tests.connectors.files.samples import RECORDS, decoded, entries, read, save

ROWS = [["id", "Label", " TEXT"], *([*record.values()] for record in RECORDS)]


def workbook(folder, *sheets, hidden=(), far=None):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet()
        sheet.sheet_state = "hidden" if number in hidden else "visible"
        for row in rows:
            sheet.append(row)
    if far:
        sheet[far] = 1
    sheet["XFD4000"].number_format = "0.0"  # Which must count as no cell.
    book.save(folder / "a.xlsx")
    return folder / "a.xlsx"


@pytest.mark.parametrize(
    "sheets",
    [
        [ROWS],
        [[[], ["My reviews"], [], *ROWS[:3], [], *ROWS[3:]]],
        [[[], [], *([None, None, *row] for row in ROWS)]],
        [[["Notes", "on", "this"]], ROWS[:3], [row[::-1] for row in ROWS[:1] + ROWS[3:]]],
    ],
)
def test_each_layout_gives_the_clean_records(tmp_path, sheets):
    expected = [record | {"label": record["label"] or None} for record in RECORDS]
    path = workbook(tmp_path, *sheets, ROWS, hidden=[len(sheets)])
    assert read(path) == expected


def test_cells_keep_their_types_and_rows_their_numbers(tmp_path):
    rows = [[], ["text", "label", "at"], [10, 1, date(2024, 3, 15)], [], [True, "3.10", None]]
    path = workbook(tmp_path, [*rows, ["a_x000D_\nb", 3.1, datetime(2024, 3, 15, 1)]])
    batch, _ = decoded(path, Fields(time="at"))
    day = datetime(2024, 3, 15, tzinfo=UTC).timestamp()
    assert (batch.texts, batch.times) == (["10", "True", "a\nb"], [day, None, day + 3600])
    assert repr(batch.labels) == "[1, '3.10', 3.1]"
    assert [line for line, _, _ in entries(path)] == [3, 5, 6]


def test_a_sheet_without_a_header(tmp_path):
    path = workbook(tmp_path, [[], [None, "ham", "see you"]])
    with pytest.raises(InputError, match=r"files\.columns"):
        read(path)
    assert read(path, columns=("label", "text")) == [{"label": "ham", "text": "see you"}]


def test_a_damaged_or_vast_workbook_is_refused(tmp_path):
    with pytest.raises(InputError, match="damaged"):
        read(save(tmp_path, "b.xlsx", workbook(tmp_path, ROWS).read_bytes()[:-50]))
    with pytest.raises(InputError, match="over the limit"):
        read(workbook(tmp_path, ROWS, far="XFD3000"))


def test_a_missing_extra_gives_the_command(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "termsieve.connectors.formats.tables.xlsx", raising=False)
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(ConfigError, match=r"pip install 'termsieve\[parquet\]'"):
        read(save(tmp_path, "a.xlsx", ""))

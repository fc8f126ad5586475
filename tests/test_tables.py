import csv
import io
import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phrasespace.errors import InputError
from phrasespace.output import write_table
from phrasespace.tables import read_pairs, read_rows

PAIRS = [("red tape", "paperwork"), ("night owl", "hawk")]


@pytest.mark.parametrize(
    "text",
    [
        "red tape\tpaperwork\nnight owl\thawk",
        "text_1,text_2\nred tape,paperwork\nnight owl,hawk\n",
        "\ufeffMy pairs\r\n\r\nWord 1;WORD 2\r\nred tape;paperwork\r\n;\r\nnight owl ; hawk\r\n",
        'sep=|\n"red tape"|"paperwork"\nnight owl|hawk\n',
        "id,sentence2,sentence1\n1,paperwork,red tape\n2,hawk,night owl\n",
        "red tape,paperwork,,\nnight owl,hawk,,\n",
    ],
)
def test_pairs_as_people_save_them(write, text):
    assert read_pairs(write("pairs.txt", text)) == PAIRS


def test_commas_inside_tab_separated_text(write):
    assert read_pairs(write("p.csv", "a, b\tc\nd\te, f\n")) == [("a, b", "c"), ("d", "e, f")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no pairs"),
        ("red tape paperwork\n", "line 1: 1 cell where 2"),
        ("x\ty\nlonely\nx\ty\n", "line 2: 1 cell where 2"),
        ("x,y\nx,y,z\nx,y\n", "line 2: 3 cells where 2"),
    ],
)
def test_bad_pairs(write, text, message):
    with pytest.raises(InputError, match=message):
        read_pairs(write("pairs.csv", text))


@given(
    st.lists(st.lists(st.text('ab,;" \n', max_size=5), min_size=3, max_size=3), min_size=1),
    st.sampled_from(",;\t"),
)
def test_rows_written_by_the_csv_module_come_back(rows, separator):
    rows = [["one", "two", "three"], *([f"x{cell}x" for cell in row] for row in rows)]
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator="\n").writerows(rows)
    stream.seek(0)
    assert [row.cells for row in read_rows(stream, "table.txt")] == rows


def written(table, format):
    stream = io.StringIO()
    write_table(table, stream, format)
    return stream.getvalue()


def test_text_stays_text_in_every_format():
    table = pl.DataFrame({"text": ["=1+1", "[red]\x1b[2J", "-a,b"], "score": [-0.5, None, 1.0]})
    assert json.loads(written(table, "json")) == table.to_dicts()
    assert json.loads(written(table.clear(), "json")) == []
    rows = list(csv.reader(io.StringIO(written(table, "csv"))))
    assert (rows[1], rows[2][1], rows[3][0]) == (["'=1+1", "-0.5"], "", "'-a,b")
    assert "[red] [2J" in written(table, "table")

import numpy as np
import pytest

from grisea import InputError
from grisea.io.table import read_table, write_tsv

ROWS = [{"id": "007", "age": "61.5", "site": "Köln"}, {"id": "b", "age": "70", "site": None}]


@pytest.fixture
def table(tmp_path):
    def save(content):
        (tmp_path / "a.csv").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return tmp_path / "a.csv"

    return save


def test_writing(tmp_path):
    rows = [
        {"scan": "=1+1", "ml": np.float32(0.1), "n": -3},
        {"scan": "a\tb", "ml": float("nan"), "n": None, "late": -1234.56789},
    ]
    write_tsv(tmp_path / "a.tsv", rows)
    assert (tmp_path / "a.tsv").read_text() == (
        'scan\tml\tn\tlate\n\'=1+1\t0.1\t-3\tn/a\n"a\tb"\tn/a\tn/a\t-1234.568\n'
    )
    assert [row["scan"] for row in read_table(tmp_path / "a.tsv")] == ["=1+1", "a\tb"]


@pytest.mark.parametrize(
    "text",
    [
        "id,age,site\n007,61.5,Köln\nb,70,\n",
        "id\tage\tsite\n007\t61,5\tKöln\nb\t70\tn/a",
        "\ufeffID;Age;SITE\r\n007;61,5;Köln\r\nb;70;\r\n",
        'id, age, site\n\n007, "61,5", Köln\n,,\nb, 70\n',
        "My study, 2020;;\n\nid;age;site;\n007;61,5;Köln;\nb;70;NA;\n",
        "sep=;\nid;age;site\n007;61,5;Köln\nb;70;\n",
    ],
)
@pytest.mark.parametrize("required", [(), ("ID",)])
def test_the_ways_a_table_is_saved(table, text, required):
    assert read_table(table(text), required) == ROWS


@pytest.mark.parametrize("number", ["1.234,5", "1\xa0234,5", "1,234.5", "1'234.5", "1234,5"])
def test_thousands(table, number):
    assert read_table(table(f"ID;Brain ml\na;{number}\n")) == [{"id": "a", "brain_ml": "1234.5"}]


def test_a_required_column_tells_the_header_from_a_title(table):
    assert read_table(table("My study\nid\na\n"), ["id"]) == [{"id": "a"}]
    with pytest.raises(InputError, match="names t1"):
        read_table(table("id,age\na,1\n"), ["t1"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("\n\n", "no header"),
        ("1,2\n3,4\n", "no header"),
        ("id,ID\na,b\n", "two columns named 'id'"),
        ("id,age\na,61,5\n", "line 2, has 3 values"),
        ("id\tml\na\t1,234\n", "decimals or thousands"),
        ('id,age\n"a,1\nb,2\n', "damaged"),
        ("id,site\na,Köln\n".encode("cp1252"), "CSV UTF-8"),
    ],
)
def test_refusals(table, content, cause):
    with pytest.raises(InputError, match=rf"a\.csv.*{cause}"):
        read_table(table(content))


@pytest.mark.parametrize("cells", ["1.200,5\t23.000", "1,200.5\t23,000"])
def test_one_clear_number_tells_the_others_thousands(tmp_path, cells):
    (tmp_path / "t.tsv").write_text("id\tsum\na\t{}\nb\t{}\n".format(*cells.split()))
    assert [row["sum"] for row in read_table(tmp_path / "t.tsv")] == ["1200.5", "23000"]


def test_only_a_line_break_ends_a_row(table):
    assert read_table(table("id,note\na,b\u2028c\vd\n")) == [{"id": "a", "note": "b\u2028c\vd"}]

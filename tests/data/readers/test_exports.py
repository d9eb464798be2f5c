"""A sample of each product's export, with its model-labelled reading, and as people re-save it."""

import csv
import gzip
import io
import json
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from hran.cli import main
from hran.data.readers import json_scanner, source

EXPORTS = Path(__file__).with_name("exports")
EXPECTED = json.loads((EXPORTS / "expected.json").read_text("utf-8"))
TEXTS = [name for name in EXPECTED if Path(name).suffix not in ("", ".zip", ".xlsx", ".parquet")]


def assert_read_as(path, name):
    result = CliRunner().invoke(main, ["data", str(path), "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    found = {
        tuple(" ".join(turn["text"].split()) for turn in turns): turns
        for turns in map(json.loads, result.stdout.splitlines())
    }
    wanted = {tuple(text for _, text in turns): turns for turns in EXPECTED[name]["dialogues"]}
    assert found.keys() == wanted.keys()
    for texts, turns in wanted.items():
        for (side, _), turn in list(zip(turns, found[texts], strict=True))[1:]:
            assert side in ("either", "answers" if turn["response"] else "asks")


@pytest.mark.parametrize("name", EXPECTED)
def test_as_it_comes_and_zipped(tmp_path, name):
    assert_read_as(EXPORTS / name, name)
    if not name.endswith(".zip"):
        assert_read_as(shutil.make_archive(tmp_path / "export", "zip", EXPORTS, name), name)


SAVINGS = {
    "crlf and bom": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: f"\n{text}\n\n".encode("utf-16"),
    "cr and gzip": lambda text: gzip.compress(text.replace("\n", "\r").encode()),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", TEXTS)
def test_saved_again_under_another_name(tmp_path, name, saving):
    (tmp_path / "export").write_bytes(SAVINGS[saving]((EXPORTS / name).read_text("utf-8-sig")))
    assert_read_as(tmp_path / "export", name)


@pytest.mark.parametrize("delimiter", ";\t")
@pytest.mark.parametrize("name", [name for name in TEXTS if name.endswith(".csv")])
def test_a_table_from_a_spreadsheet_or_as_json(tmp_path, name, delimiter):
    header, *rows = csv.reader(io.StringIO((EXPORTS / name).read_text("utf-8-sig")))
    with (tmp_path / "a.csv").open("w", encoding="utf-8") as file:
        upper = [cell.upper() for cell in header]
        csv.writer(file, delimiter=delimiter).writerows([["Export"], [], upper, *rows, []])
    assert_read_as(tmp_path / "a.csv", name)
    records = [dict(zip(header, row, strict=True)) for row in rows]
    (tmp_path / "a.json").write_text(json.dumps({"data": records}))
    assert_read_as(tmp_path / "a.json", name)


@pytest.mark.parametrize("name", ["telegram-a.json", "discord-a.json", "multiwoz-a.json"])
def test_a_large_object_comes_in_pieces(tmp_path, monkeypatch, name):
    monkeypatch.setattr(source, "CHUNK_CHARACTERS", 100)
    monkeypatch.setattr(json_scanner, "LARGE", 900)
    monkeypatch.setattr(json_scanner, "AT_ONCE", 5)
    (tmp_path / name).write_text(json.dumps(json.loads((EXPORTS / name).read_bytes())))
    assert_read_as(tmp_path / name, name)


@settings(max_examples=600)
@given(
    name=st.sampled_from([name for name in EXPECTED if "." in name]),
    at=st.floats(0, 1),
    cut=st.integers(0, 9),
    junk=st.sampled_from(
        [b"", b"x", b"\t", b"\n", b"9", b'":null,"', b'":[],"', b'":{},"', b'":1,"']
    ),
)
def test_a_mangled_export_is_read_or_refused(read, name, at, cut, junk):
    data = (EXPORTS / name).read_bytes()
    place = int(at * len(data))
    place, cut = (data.find(b'":', place), 0) if junk.startswith(b'"') else (place, cut)
    with suppress(ValueError):
        dialogues = read(data[:place] + junk + data[place + cut :], name)
        assert all(len(d) > 1 and all(turn.strip() for turn in d) for d in dialogues)

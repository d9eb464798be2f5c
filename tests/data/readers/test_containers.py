import gzip
import io
import json
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import hran
from hran.data.dataset import Dataset
from hran.data.readers import swelling
from hran.data.readers.reader import read_file


def zipped(**files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name.replace("_", "."), contents)
    return data.getvalue()


def test_a_folder_of_plain_files_names_what_it_did_not_read(tmp_path):
    files = {
        "2.txt": "A title\n\nUser: a\n\nAgent: b\n\nmore\n\nUser: c\n",
        "10.jsonl": '["d", "e"]',
        "11.json": '{"prompt": "f", "completion": "g"}',
        "settings.json": '{"theme": "dark"}',
        "README.txt": "one\ntwo\n\nthree\nfour",
        "photo.jpg": "",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    reading = read_file(tmp_path, {})
    assert reading.dialogues == [["f", "g"], ["a", "b more", "c"], ["d", "e"]]
    assert list(reading.left_out.items()) == [
        ("other files, such as pictures", 2),
        ("files not read as dialogues: settings.json", 1),
    ]
    (tmp_path / "broken.json").write_text('["a", ')
    with pytest.raises(ValueError, match=r"broken\.json, line 1"):
        read_file(tmp_path, {})


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped(a_txt=data)])
def test_what_swells_is_refused(read, monkeypatch, pack):
    monkeypatch.setattr(swelling, "FREE_BYTES", 1000)
    with pytest.raises(ValueError, match="swells to over 200 times"):
        read(pack(b"a __eou__ b\n" * 10**6), "a")


def test_archives_that_cannot_be_read(read):
    with pytest.raises(ValueError, match="archive within an archive"):
        read(zipped(a_zip=zipped(a_txt="a __eou__ b")), "a.zip")
    with pytest.raises(ValueError, match="holds no file of text"):
        read(zipped(a_jpg=""), "a.zip")


def test_without_the_extra_it_says_what_to_install(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ImportError, match="the `formats` extra"):
        read(b"PAR1", "a.parquet")


ROWS = pd.DataFrame(
    {
        "ticket": [1.0, 1.0, 1.0, 1.0],
        "sent_at": pd.to_datetime([f"2024-01-01 13:0{n}" for n in (3, 1, 2, 0)]),
        "role": ["agent", "user", "agent", "user"],
        "text": ["b", "a", np.nan, None],
    }
)
MESSAGES = [{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}]


@pytest.mark.parametrize(
    "frame",
    [
        ROWS,
        ROWS.set_index("ticket"),
        pd.DataFrame({"messages": [np.array(MESSAGES)]}),
        pd.DataFrame({"question": ["a"], "answer": ["b"]}),
    ],
)
def test_a_data_frame_and_its_files(tmp_path, frame):
    assert Dataset.load(frame, {}).dialogues == [["a", "b"]]
    frame.to_parquet(tmp_path / "a.parquet")
    frame.reset_index().to_json(tmp_path / "a.json", date_format="iso")
    for name in ("a.parquet", "a.json"):
        assert hran.read_dialogues(tmp_path / name) == [["a", "b"]]


def test_a_data_frame_trains():
    assert hran.train(ROWS, hidden_size=8, epochs=1, progress=False).generate("a").text


def test_a_line_of_parallel_lists_is_a_dialogue(read):
    line = json.dumps({"speaker": ["x", "y"], "text": ["a", "b"]}) + "\n"
    assert read(line * 2, "a.jsonl") == [["a", "b"]] * 2


def test_a_workbook_with_a_merged_id_and_a_sheet_of_notes(tmp_path):
    book = openpyxl.Workbook()
    for row in [[], [None, "Ticket", "Text"], [None, 7, "a"], [None, None, 2.5]]:
        book.active.append(row)
    book.active.merge_cells("B3:B4")
    book.create_sheet("About").append(["Made on Monday"])
    book.save(tmp_path / "a.xlsx")
    assert hran.read_dialogues(tmp_path / "a.xlsx") == [["a", "2.5"]]

import csv
import io
import json

import pytest

from hran.data.dataset import load_texts, sentences_in
from hran.data.readers.reader import ReadOptions, read_file


def table(rows):
    out = io.StringIO()
    writer = csv.DictWriter(out, list({key: 0 for row in rows for key in row}))
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def rows(sent, note):
    return [
        {"chat": 1, "text": t} | (note if t == "secret" else sent) for t in ("a", "secret", "b")
    ]


def pairs(sent, note):
    return table(
        [{"context": "a", "response": "b"} | sent, {"context": "a", "response": "secret"} | note]
    )


LAYOUTS = {
    "table.csv": lambda *marks: table(rows(*marks)),
    "pairs.csv": pairs,
    "rows.jsonl": lambda *marks: "\n".join(map(json.dumps, rows(*marks))),
    "messages.json": lambda *marks: json.dumps({"messages": rows(*marks)}),
    "records.json": lambda sent, note: json.dumps(
        [{"messages": ["a", "b"]} | sent, {"messages": ["a", "secret"]} | note]
    ),
}
MARKS = [
    ({}, {"private": True}),
    ({}, {"Public": False}),
    ({"is_private": "f"}, {"is_private": "T"}),
    ({"public": 1.0}, {"public": "0,0"}),
    ({"isInternal": "FALSCH"}, {"isInternal": "WAHR"}),
    ({"public": "VRAI"}, {"public": "Faux"}),
    ({"private": "NULL", "internal": "no"}, {"private": "no", "internal": "Yes"}),
    ({"visibility": "all"}, {"visibility": "agents"}),
    ({"message_type": "text", "type": "comment"}, {"message_type": "text", "type": "Note"}),
    ({"kind": "notebook"}, {"kind": "private_note"}),
    ({"channel": "private"}, {"channel": "whisper"}),
    ({"role": "agent"}, {"role": "Internal Note"}),
    ({"metadata": {"private": False}}, {"metadata": {"flags": {"private": True}}}),
    ({"metadata.private": 0}, {"metadata.private": 1}),
    ({"user": {"private": True}, "attachment.public": 0, "note": "call back"}, {"note": True}),
]


@pytest.mark.parametrize("marks", MARKS, ids=str)
@pytest.mark.parametrize("name", LAYOUTS)
def test_notes_are_left_out_and_counted(tmp_path, name, marks):
    (path := tmp_path / name).write_text(LAYOUTS[name](*marks))
    reading = read_file(path, ReadOptions())
    assert reading.dialogues == [["a", "b"]]
    assert [(what[:8], count) for what, count in reading.left_out.items()] == [("internal", 1)]
    assert sentences_in(load_texts(path, ReadOptions())[0]) == ["a", "b"]


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_flag_that_makes_no_sense_is_refused(read, name):
    with pytest.raises(ValueError, match=r"line \d: .*'maybe' in column 'private'"):
        read(LAYOUTS[name]({"private": False}, {"private": "maybe"}), name)


@pytest.mark.parametrize("name", ["Note", "Internal note", "Agent (private)"])
def test_notes_in_a_transcript(read, name):
    assert read(f"Customer: a\n{name}: secret\nAgent: b\n", format="blocks") == [["a", "b"]]

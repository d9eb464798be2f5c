import csv
import gzip
import io
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hran.data.readers import source
from hran.data.readers.reader import ReadOptions, read_file

DIALOGUES = [
    ["你好，我的订单还没有到", 'Sorry, that is "late"; one moment', "好的，谢谢你"],
    ["请问今天几点关门？", "我们晚上九点关门。"],
]
ROLES = ["user", "assistant", "user"]


def messages(text_key, speaker_key="role", wrap=lambda turn: turn):
    return [
        [{speaker_key: r, text_key: wrap(t)} for r, t in zip(ROLES, d, strict=False)]
        for d in DIALOGUES
    ]


def json_lines(records):
    return "\n".join(json.dumps(record, ensure_ascii=False) for record in records)


def table(header, row, delimiter=","):
    """Interleaved, and out of order."""
    out = io.StringIO()
    places = [(0, 2), (1, 1), (0, 0), (1, 0), (0, 1)]
    rows = [row(f"c{d}", t, ROLES[t], DIALOGUES[d][t]) for d, t in places]
    csv.writer(out, delimiter=delimiter, lineterminator="\n").writerows([header.split(","), *rows])
    return out.getvalue()


def timed(times):
    return table("Created At,Message,Ticket ID", lambda d, t, s, x: [times[t], x, d], ";")


def numbered(delimiter):
    return table("text,turn,speaker,dialogue_id", lambda d, t, s, x: [x, t + 9, s, d], delimiter)


def quoted(cell):
    return '"{}"'.format(cell.replace('"', '""'))


SYSTEM = [{"role": "system", "content": "be brief"}, {"role": "assistant", "tool_calls": []}]
UBUNTU = [[" __eou__ __eot__ ".join([*d[:-1], ""]), d[-1] + " __eou__"] for d in DIALOGUES]
FILES = {
    "lists.json": json.dumps(DIALOGUES, indent=1),
    "lists.jsonl": json_lines(DIALOGUES),
    "openai.jsonl": json_lines({"messages": SYSTEM + m} for m in messages("content")),
    "parts.jsonl": json_lines(
        messages("content", wrap=lambda t: [{"type": "image_url"}, {"type": "text", "text": t}])
    ),
    "sharegpt.json": json.dumps([{"id": 1, "conversations": m} for m in messages("value", "from")]),
    "kdconv.json": json.dumps({"data": [{"Messages": m} for m in messages("Message")]}),
    "rows.json": json.dumps(list(csv.DictReader(io.StringIO(numbered(",")))), indent=1),
    "rows.jsonl": json_lines(csv.DictReader(io.StringIO(numbered(",")))),
    "turns.csv": numbered(","),
    "turns.tsv": numbered("\t"),
    "titled.csv": "Chat export;;\n\n" + numbered(";").replace("text", " TEXT ") + ";;;\n",
    "iso.csv": timed(["2024-01-01T10:00:00+02:00", "2024-01-01T09:00:00Z", "2024-01-01 09:30 GMT"]),
    "german.csv": timed(["31.01.2024 23:59", "01.02.2024 0:01", "01.02.2024 10:00"]),
    "american.csv": timed(["1/2/24 9:05 AM", "1/2/24 12:05 PM", "1/2/24 1:05 PM"]),
    "chinese.csv": timed(["2024年1月9日 上午9:05", "2024年1月9日 下午1:05", "2024年1月10日 8:00"]),
    "midnight.csv": timed(["23:58", "23:59", "0:01"]),
    "eou.txt": "A title\n" + "\n".join(" __eou__ ".join([*d, ""]) for d in DIALOGUES),
    "tabs.txt": "\n".join(map("\t".join, DIALOGUES)),
    "douban.txt": "".join(f"{n}\t" + "\t".join(d) + "\n" for d in DIALOGUES for n in (1, 0)),
    "quoted.tsv": "\n".join("\t".join(map(quoted, ["1.0e+00", *d])) for d in DIALOGUES),
    "blocks.txt": "\n\n".join(map("\n".join, DIALOGUES)),
    "named.txt": "\n\n".join(
        "\n".join(map("{}: {}".format, ROLES, d, strict=False)) for d in DIALOGUES
    ),
    "ubuntu.csv": "Context,Utterance,Label\na __eou__ __eot__,b,0\n"
    + "".join(f"{quoted(c)},{r},1.0\n" for c, r in UBUNTU),
    "ubuntu_test.csv": "Context,Ground Truth Utterance,Distractor_0\n"
    + "".join(f"{quoted(c)},{r},no\n" for c, r in UBUNTU),
}
SAVINGS = {
    "utf-8": str.encode,
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "gbk": lambda text: text.encode("gbk"),
    "gzip and blank lines": lambda text: gzip.compress(f"\n{text}\n\n".encode()),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", FILES)
def test_every_layout_gives_the_same_dialogues(read, name, saving):
    assert read(SAVINGS[saving](FILES[name]), name) == DIALOGUES


@pytest.mark.parametrize("name", FILES)
def test_neither_the_name_nor_the_chunks_matter(read, monkeypatch, name):
    monkeypatch.setattr(source, "CHUNK_CHARACTERS", 331)
    assert read(FILES[name], "export") == DIALOGUES


@pytest.mark.parametrize("name", ["openai.jsonl", "sharegpt.json", "turns.tsv", "named.txt"])
def test_speakers_are_kept(read, name):
    assert read(FILES[name], name)[0].speakers == tuple(ROLES)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Ça coûte 5 € – déjà payé", "cp1252"),
        ("😀😀😀 ✨ ¯\\_(ツ)_/¯ ※※※", "utf-8"),
        ("café", "utf-8"),
    ],
)
def test_short_texts_in_their_own_encodings(read, text, encoding):
    assert read(f"{text} __eou__ ok __eou__".encode(encoding), "a.txt") == [[text, "ok"]]


def test_a_long_file_is_not_misjudged_by_where_its_sample_ends(read, monkeypatch):
    for size in range(300, 310):
        monkeypatch.setattr(source, "SAMPLE_BYTES", size)
        assert read((FILES["eou.txt"] + "\n") * 20, "a.txt") == DIALOGUES * 20
    assert read("hi __eou__ ho\n" * 40 + "é __eou__ 好", "a.txt")[-1] == ["é", "好"]


def test_overrides(read):
    text = table("a,b,c,d", lambda *row: row, "|").encode("utf-16-le")
    columns = {
        "dialogue_column": "a",
        "order_column": "b",
        "speaker_column": "C",
        "text_column": "d",
    }
    assert read(text, encoding="utf-16-le", **columns) == DIALOGUES
    assert read("hello\nhi\n", format="blocks") == [["hello", "hi"]]


def test_rows_keep_their_order_without_a_usable_column(read):
    rows = "chat,turn_id,text\n1,f3a9,a\n1,07bc,b\n"
    assert read(rows) == [["a", "b"]]
    newest_first = "chat,time,text\n1,10:01,c\n1,10:00,b\n1,10:00,a\n"
    assert read(newest_first) == [["a", "b", "c"]]


def test_system_rows_are_left_out_unless_they_are_the_answers(read):
    rows = "chat,role,text\n1,user,a\n1,system,b\n"
    assert read(rows) == [["a", "b"]]
    assert read(rows + "1,agent,c\n") == [["a", "c"]]


def said(*turns):
    """A record whose turns are written as role:text."""
    return {"turns": [dict(zip(("role", "text"), t.split(":"), strict=True)) for t in turns]}


def test_system_answers_in_json_only_where_nobody_else_does(read):
    answered = said("SYSTEM:hi", "USER:a", "SYSTEM:b")
    prompted = said("system:be brief", "user:c", "user:d")
    assert read(json_lines([answered, prompted]), "a.jsonl") == [["hi", "a", "b"], ["c", "d"]]
    assert read(json_lines([answered, said("user:c", "bot:d")]), "a.jsonl") == [["c", "d"]]


@pytest.mark.parametrize("as_rows", [False, True])
@pytest.mark.parametrize(
    "refusal",
    [
        {"content": None, "refusal": "no", "tool_calls": None},
        {"content": "", "refusal": "no"},
        {"content": [{"type": "refusal", "refusal": "no"}]},
    ],
)
def test_a_refusal_is_a_turn(read, refusal, as_rows):
    turns = [{"chat": 1} | turn for turn in ({"content": "a"}, refusal, {"content": "b"})]
    assert read(json_lines(turns if as_rows else [{"messages": turns}]), "a") == [["a", "no", "b"]]


@pytest.mark.parametrize("zero", [0, 0.0, "0", False])
def test_weight_zero_is_context_only(read, zero):
    turns = [{"chat": 1, "from": name, "text": name} for name in ("system", "a", "b", "c")]
    turns[2]["weight"], turns[3]["weight"] = zero, 0.5
    cells = f"chat,text,weight\n1,a,\n1,b,{zero}\n1,c,1"
    for contents in (json_lines(turns), json.dumps({"conversations": turns}), cells):
        (dialogue,) = read(contents, "a")
        assert (dialogue, dialogue.learnt()) == (list("abc"), [True, False, True])
    record = json.dumps({"messages": ["a", "b"], "weight": zero})
    for contents in (record, f"context,response,weight\na,b,{zero}"):
        assert read(contents, "a")[0].learnt() == [False, False]


@pytest.mark.parametrize("space", "\t\xa0\u2003\u2009\u202f\u3000\u200b")
def test_any_space_may_follow_a_name(read, space):
    (dialogue,) = read(f"Customer: a\nAgent:{space}b\nCustomer\xa0: c\n", format="blocks")
    assert (dialogue, dialogue.speakers) == (list("abc"), ("Customer", "Agent", "Customer"))


@pytest.mark.parametrize("names", ["message,response", "question,answer"])
def test_a_row_may_hold_a_turn_and_its_answer(read, names):
    (dialogue,) = read(f"conversation_id,turn,{names}\n1,2,c,d\n1,1,a,b\n")
    assert (dialogue, dialogue.speakers) == (list("abcd"), ("user", "assistant") * 2)


def test_unquoted_tsv_and_cells_of_many_lines(read):
    assert read('chat\ttext\n1\t"Hi" she said\n1\tok\n') == [['"Hi" she said', "ok"]]
    assert read('chat,text\n1,"a\n\nb"\n1,' + "x" * 200_000) == [["a\n\nb", "x" * 200_000]]


def test_the_csv_limit_of_the_process_is_neither_changed_nor_obeyed(read, monkeypatch):
    seen, lines = set(), source.Source.lines

    def watched(self):
        for line in lines(self):
            seen.add(csv.field_size_limit())
            yield line

    monkeypatch.setattr(source.Source, "lines", watched)
    usual = csv.field_size_limit(3)
    try:
        assert read("chat,text\n1,hello\n1,there") == [["hello", "there"]]
        with pytest.raises(ValueError, match="quotes"):
            read('chat,text\n1,"hello')
    finally:
        seen.add(csv.field_size_limit(usual))
    assert seen == {3}


def test_what_is_dropped_is_counted(tmp_path):
    (tmp_path / "a").write_text('["a", " ", "b\\ud83d"]\n["alone"]\n' + json.dumps(SYSTEM))
    reading = read_file(tmp_path / "a", ReadOptions())
    assert reading.dialogues == [["a", "b\ufffd"]]
    assert sorted(reading.left_out.values()) == [1, 1, 2, 2]


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("a.jsonl", '["a", "b"]\n\n{"messages": [}\n', r"a.jsonl, line 3: broken JSON"),
        ("a.json", '[\n["a", "b"],\n{"title": 1}]', r"line 3: expected a list of turns"),
        ("a.json", '[["a", "b"],\n["c", "d"]', r"line 2: broken JSON"),
        ("a.json", "[" * 100_000, "too deep"),
        ("a.csv", 'chat,text\n1,a\n1,"b\n1,c\n', "line 3: the quotes"),
        ("a.tsv", 'chat\ttext\n1\ta\n1\t"b\n1\tc\n', "line 3: the quotes"),
        ("a.csv", "chat,text\n1,a\n1,b, c\n", "line 3: this row has 3 cells"),
        ("a.csv", "chat,text\n1,a\n,b\n", "line 3: this row has no chat"),
        ("a.csv", "speaker,text\nx,a\ny,b\n", "line 1: no column is plainly the dialogue"),
        ("a.csv", "chat,text\n1.23457E+15,a\n", "line 2: a spreadsheet has rounded"),
        ("a.csv", "foo,bar\n1,a\n", "no header with known column names"),
        ("a.csv", "chat,time,text\n1,10:00,a\n1,soon,b\n", "line 3: 'soon' in column 'time'"),
        ("a.csv", "chat,date,text\n1,01/02/2024,a\n1,02/01/2024,b\n", "day or the month first"),
        ("a.tsv", "7\tuser\ta\n7\tbot\tb\n8\tuser\tc\n8\tbot\td\n", "cannot tell where"),
        ("a.txt", "one line\nafter another\n", "cannot tell where"),
        ("a.txt", " \n", "is empty"),
        ("a.txt", "alone __eou__\n", "no dialogue of two turns"),
        ("a.gz", gzip.compress(b"a __eou__ b\n" * 99)[:-9], "damaged gzip"),
        ("a.xlsx", b"PK\x03\x04" + bytes(99), "damaged or unusual zip"),
        ("a.png", b"\x89PNG" + bytes(99), "is not text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_or_ambiguous_file_is_named(read, name, contents, message):
    with pytest.raises(ValueError, match=message):
        read(contents, name)


def test_a_wrong_encoding_is_named(read):
    with pytest.raises(ValueError, match="line 2: this is not utf-8 text"):
        read(b"a __eou__ b\n\xff __eou__ c", encoding="utf-8")
    with pytest.raises(ValueError, match="not a known text encoding"):
        read("a", encoding="klingon")


@settings(max_examples=500)
@given(
    name=st.sampled_from(sorted(FILES)),
    at=st.integers(0, 400),
    cut=st.integers(0, 9),
    junk=st.binary(max_size=4) | st.text('"[]{},;:\t\n\r\0 0-', max_size=4).map(str.encode),
)
def test_a_mangled_file_is_read_or_refused(read, name, at, cut, junk):
    data = FILES[name].encode()
    with suppress(ValueError):
        dialogues = read(data[:at] + junk + data[at + cut :], name)
        assert all(len(d) > 1 and all(turn.strip() for turn in d) for d in dialogues)


@pytest.mark.parametrize("depth", [400, 700, 900, 5000])
@pytest.mark.parametrize("opening", ["[", '{"text": '])
@pytest.mark.parametrize(
    "record",
    ['{"messages": [{"content": %s}, "b"]}', '{"chat": 1, "text": "a", "role": %s}', "[%s]"],
)
def test_deep_nesting_is_read_or_refused_with_its_line(read, record, opening, depth):
    nested = opening * depth + '"a"' + ("]" if opening == "[" else "}") * depth
    try:
        read("\n" + record % nested, "a.json")
    except ValueError as error:
        assert "line 2" in str(error) or "holds no dialogue" in str(error)

"""The files that a language model reads."""

import pytest

import hran
from hran.data.dataset import load_texts, sentences_in
from hran.data.readers.reader import ReadOptions

WANTED = ["Question; answer; that is all.", "Give a name, date, time, and place.", "We left."]
A, B, C = WANTED
FILES = {
    "prose.txt": f"{A}\n{B}\n{C}\n",
    "paragraphs.txt": f"\ufeff{A}\r\n\r\n{B}\r\n{C}",
    "eou.txt": f"{A} __eou__ {B} __eou__\n{C} __eou__\n",
    "one column.csv": f'Text\n{A}\n"{B}"\n{C}\n',
    "one column.tsv": f"text\n{A}\n{B}\n{C}\n",
    "indexed.tsv": f"\ttext\n0\t{A}\n1\t{B}\n2\t{C}\n",
    "rated.tsv": f"stars\ttext\n5\t{A}\n1\t{B}\n2\t{C}\n",
    "labelled.csv": f'My reviews\n\nlabel;sentence\n1;"{A}"\n0;{B}\n1;{C}\n',
    "table.txt": f'ticket,public,body\n1,true,{A}\n1,false,secret\n1,true,"{B}"\n2,true,{C}\n',
    "notes.tsv": f"private\ttext\nno\t{A}\nyes\tsecret\nno\t{B}\nno\t{C}\n",
    "roles.csv": f'role,text\nUSER,{A}\nSYSTEM,"{B}"\nUSER,{C}\n',
    "records.jsonl": "".join(f'{{"id": 1, "text": "{text}"}}\n' for text in WANTED),
    "list.json": f'["{A}", "{B}", "{C}"]',
}


def read(tmp_path, name, content, **options):
    (tmp_path / name).write_text(content, "utf-8", newline="")
    return sentences_in(load_texts(tmp_path / name, ReadOptions(**options))[0])


@pytest.mark.parametrize("name", FILES)
def test_each_layout_gives_the_same_sentences(tmp_path, name):
    assert read(tmp_path, name, FILES[name]) == WANTED


def test_speakers_names_are_not_part_of_their_sentences(tmp_path):
    assert read(tmp_path, "a", "Al: hi\nBo: yes\n\nAl: no\nBo: bye") == ["hi", "yes", "no", "bye"]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.txt", "1\tOne.\n2\tTwo.\n3\tThree.\n4\tFour."), ("a.csv", "One.\nTwo, too.")],
)
def test_an_ambiguous_file_is_refused_until_its_format_is_named(tmp_path, name, content):
    with pytest.raises(ValueError, match=r"header.* in the format lines"):
        read(tmp_path, name, content)
    assert read(tmp_path, name, content, format="lines") == content.split("\n")


def test_prose_with_commas_is_no_table(tmp_path):
    lines = ["Well, hello.", "name, message, date", "Yes, we did.", "No, fine.", "So, so, so."]
    assert read(tmp_path, "a.txt", "\n".join(lines)) == lines


def test_a_named_text_field_may_hold_parts(tmp_path):
    record = '{"said": [{"type": "text", "text": "Hello"}]}'
    assert read(tmp_path, "a.jsonl", record, text_column="said") == ["Hello"]


def test_training_says_how_a_file_was_read(tmp_path, capsys):
    (tmp_path / "notes.tsv").write_text(FILES["notes.tsv"])
    hran.train_language_model(tmp_path / "notes.tsv", hidden_size=4, epochs=1, tokenizer="word")
    assert "sentences   3\nleft out    internal notes (1)\n" in capsys.readouterr().err


def test_a_list_of_file_names_is_not_taken_for_sentences():
    with pytest.raises(ValueError, match="as Paths"):
        hran.train_language_model([__file__])


@pytest.mark.parametrize("text", ["Hi!", "ok?", "£5", "¿Qué?", "对，", "°C"])
@pytest.mark.parametrize("end", ["", "\n"])
def test_a_few_bytes_of_utf8_are_read_as_that(tmp_path, text, end):
    assert read(tmp_path, "a", text + end) == [text]

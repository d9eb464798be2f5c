"""What a record says of its dialogue counts in every layout of data sets."""

import json

import pytest

from hran.data.dialogue import mark_responses

LAYOUTS = {
    "one field": lambda a, b: {"text": f"Human: {a}\n\nAssistant: {b}"},
    "exchanges": lambda a, b: {"prompt": a, "completion": b},
    "MultiWOZ": lambda a, b: {"log": [{"text": a, "metadata": {}}, {"text": b, "metadata": {}}]},
    "ParlAI": lambda a, b: {"dialog": [[{"id": "one", "text": a}, {"id": "two", "text": b}]]},
    "PersonaChat": lambda a, b: {"history": [a], "candidates": ["no", b]},
    "ChatterBot": lambda a, b: {"categories": ["shop"], "conversations": [[a, b]]},
}


def lines(*records):
    return "\n".join(map(json.dumps, records)), "data.jsonl"


@pytest.mark.parametrize("record", LAYOUTS.values(), ids=LAYOUTS)
def test_a_record_may_be_internal_or_a_customers_or_weightless(read, record):
    sent, weightless = read(
        *lines(
            record("hi", "hello") | {"customer_id": "c7"},
            record("secret", "plan") | {"internal": True},
            record("bye", "so long") | {"weight": 0},
        )
    )
    assert (list(sent), sent.person) == (["hi", "hello"], "c7")
    assert not any(mark_responses(weightless)[1])


def test_a_weightless_message_in_a_prompt_is_context(read):
    prompt = [{"role": "user", "content": "a"}, {"role": "assistant", "content": "b", "weight": 0}]
    prompt += [{"role": "user", "content": "c"}]
    (dialogue,) = read(*lines({"prompt": prompt, "completion": "d"}))
    assert list(mark_responses(dialogue)[1])[1::2] == [False, True]


def messages(layout):
    for n, text in enumerate(["hi", "secret", "hello"]):
        yield layout(n, text) | {"private": text == "secret"}


def convokit(n, text):
    parent = str(n - 1) if n else None
    return {"id": str(n), "text": text, "root": "0", "reply-to": parent, "speaker": str(n)}


def ubuntu(n, text):
    return {"dialogueID": 1, "date": f"2020-01-0{n + 1}", "from": str(n), "to": "", "text": text}


@pytest.mark.parametrize(
    "records",
    [
        list(messages(convokit)),
        list(messages(ubuntu)),
        [{"log": list(messages(lambda _, text: {"text": text, "metadata": {}}))}],
        [
            {"text": "secret", "labels": ["plan"], "episode_done": False, "private": True},
            {"text": "hi", "labels": ["hello"], "episode_done": True},
        ],
    ],
    ids=["ConvoKit", "Ubuntu", "MultiWOZ", "ParlAI"],
)
def test_a_note_among_the_messages_is_left_out(read, records):
    assert list(map(list, read(*lines(*records)))) == [["hi", "hello"]]

import pytest

from hran.data.messages import turns_of


def test_messages_become_the_turns_that_training_would_make():
    parts = [{"type": "image_url", "image_url": {}}, {"type": "text", "text": "and this"}]
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Look"},
        {"role": "user", "content": parts},
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "tool", "content": "{}"},
        {"role": "assistant", "content": None, "refusal": "I cannot."},
        "Why?",
    ]
    assert turns_of(messages) == ["Look and this", "I cannot.", "Why?"]


@pytest.mark.parametrize(
    ("context", "error"),
    [
        ([3], TypeError),
        ({"role": "user", "content": "Hi"}, TypeError),
        ([{"role": "user", "content": 3}], TypeError),
        ([{"from": "human", "value": "Hi"}], ValueError),
    ],
)
def test_anything_else_is_refused(context, error):
    with pytest.raises(error, match=r"must be|needs a role"):
        turns_of(context)


def test_every_call_takes_messages(shop):
    turns = ["i want a red mug", "anything else ?", "no thanks"]
    roles = ["user", "assistant", "user"]
    messages = [{"role": role, "content": turn} for role, turn in zip(roles, turns, strict=True)]
    assert shop.generate(messages) == shop.generate(turns)
    assert "".join(shop.stream(messages)) == "one red mug then"
    assert shop.score(messages, "no").log_prob == shop.score(turns, "no").log_prob
    assert shop.rank(messages, turns) == shop.rank(turns, turns)
    assert shop.attention(messages, "no").context_tokens[2] == [" no", " thanks", "</s>"]

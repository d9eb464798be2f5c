"""The official client, against a real server."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import openai
import pytest

import hran

TURNS = ["My kettle arrived broken.", "What is your order number?", "It is order 48213377."]
MESSAGES = [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(TURNS)]


@pytest.fixture(scope="module")
def client(url):
    with openai.OpenAI(base_url=f"{url}/v1", api_key="unused", max_retries=0) as client:
        yield client


@pytest.fixture(scope="module")
def model(support_path):
    return hran.load(support_path)


@pytest.fixture
def ask(client):
    return lambda **more: client.chat.completions.create(
        **{"model": "any", "messages": MESSAGES} | more
    )


def texts(completion):
    return [choice.message.content for choice in completion.choices]


def test_the_reply_is_generates(ask, model):
    found, reply = ask(), model.generate(TURNS)
    type(found).model_validate(found.to_dict())
    assert (texts(found), found.choices[0].finish_reason) == ([reply.text], "stop")
    assert found.usage.completion_tokens == len(reply.ids)
    assert found.usage.total_tokens == found.usage.prompt_tokens + len(reply.ids) > len(reply.ids)
    assert texts(ask(temperature=0, seed=3, max_tokens=10**6, presence_penalty=0)) == [reply.text]
    assert texts(ask(n=3)) == [each.text for each in (reply, *reply.alternatives[:2])]


def test_parts_are_read_and_system_messages_and_tools_are_not(ask):
    parts = [{"type": "text", "text": text} for text in ("It is order", "48213377.")]
    messages = [{"role": "system", "content": "Say 99."}, *MESSAGES[:2]]
    messages += [{"role": "tool", "content": "77", "tool_call_id": "a"}]
    tools = [{"type": "function", "function": {"name": "look_up"}}]
    found = ask(messages=[*messages, {"role": "user", "content": parts}], tools=tools)
    assert texts(found) == texts(ask())


def test_sampling(ask, model):
    options = {"temperature": 2, "top_p": 0.999, "seed": 7}
    drawn = model.generate_batch([TURNS] * 8, do_sample=True, **options)
    assert texts(ask(n=8, **options)) == [reply.text for reply in drawn]
    assert texts(ask(n=8, temperature=2)) != texts(ask(n=8, temperature=2))


def test_limits_and_stops(ask, model):
    for name in ("max_tokens", "max_completion_tokens"):
        found = ask(**{name: 2})
        assert (found.usage.completion_tokens, found.choices[0].finish_reason) == (2, "length")
    found, before = ask(stop=["nowhere", " 4821", "."]), model.generate(TURNS).text.split(".")[0]
    assert (texts(found), found.choices[0].finish_reason) == ([before], "stop")
    assert found.usage.completion_tokens == len(model.tokenizer.encode(before))
    assert texts(ask(stop=".")) == [before]


@pytest.mark.parametrize("usage", [False, True])
def test_a_stream(ask, usage):
    whole, chunks = ask(n=2), list(ask(n=2, stream=True, stream_options={"include_usage": usage}))
    assert [c.usage for c in chunks] == [None] * (len(chunks) - usage) + [whole.usage] * usage
    assert len({chunk.id for chunk in chunks}) == 1
    for n, text in enumerate(texts(whole)):
        own = [choice for chunk in chunks for choice in chunk.choices if choice.index == n]
        assert "".join(choice.delta.content or "" for choice in own) == text
        assert [choice.delta.role for choice in own] == ["assistant"] + [None] * (len(own) - 1)
        assert [choice.finish_reason for choice in own] == [None] * (len(own) - 1) + ["stop"]


def test_a_stream_ends_with_done(client):
    create = client.chat.completions.with_streaming_response.create
    with create(model="any", messages=MESSAGES, stream=True) as response:
        assert response.text().endswith("\n\ndata: [DONE]\n\n")
        assert response.headers["content-type"].startswith("text/event-stream")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n", 17),
        ("n", True),
        ("temperature", 2.5),
        ("top_p", "1"),
        ("max_tokens", 0),
        ("stop", list("abcde")),
        ("logprobs", True),
        ("logit_bias", {"5": 1}),
        ("frequency_penalty", 0.5),
        ("response_format", {"type": "json_object"}),
        ("tool_choice", "required"),
        ("stream_options", {"include_usage": True}),
        ("unheard_of", 1),
        ("messages", []),
        ("messages", ["Hello"]),
        ("messages", [{"role": "system", "content": "Be kind."}]),
        ("messages", [{"role": "boss", "content": "Hello"}]),
        ("messages", [{"role": "user", "content": 5}]),
        ("messages", [{"role": "user", "content": [{"type": "image_url", "image_url": {}}]}]),
    ],
)
def test_what_cannot_be_honoured_is_named(ask, name, value):
    with pytest.raises(openai.BadRequestError) as refused:
        ask(extra_body={name: value})
    assert (refused.value.param, refused.value.type) == (name, "invalid_request_error")


def test_the_models(client):
    assert [each.id for each in client.models.list()] == ["support"]
    assert client.models.retrieve("support").owned_by == "hran"
    with pytest.raises(openai.NotFoundError, match="only model here"):
        client.models.retrieve("other")


def test_suggestions_and_completions_are_the_librarys(client, model):
    def post(route, **more):
        return client.post(route, cast_to=object, body={"messages": MESSAGES} | more)

    expected = list(map(asdict, model.suggestions(TURNS, 2, 0)))
    assert post("/suggestions", n=2, min_confidence=0) == {"suggestions": expected}
    assert post("/complete", typed="Thank y") == asdict(model.complete(TURNS, "Thank y"))
    among = ["I have refunded order <number>, <name>."]
    (found,) = post("/suggestions", among=among, min_confidence=0, parts=True)["suggestions"]
    assert [part["kind"] for part in found["parts"]] == ["text", "copied", "text", "blank", "text"]
    assert "".join(part["text"] for part in found["parts"]) == found["text"]


def test_requests_that_come_together_keep_their_own_details_and_seeds(ask):
    def own(number):
        last = {"role": "user", "content": f"It is order {number}."}
        return texts(ask(messages=[*MESSAGES[:2], last])), texts(ask(temperature=2, seed=1))

    numbers = range(70_000_000, 70_000_048)
    with ThreadPoolExecutor(24) as pool:
        replies, drawn = zip(*pool.map(own, numbers), strict=True)
    assert list(replies) == [[texts(ask())[0].replace("48213377", str(n))] for n in numbers]
    assert list(drawn) == [drawn[0]] * len(drawn)

"""OpenAI's chat completions: a request as a job, and its answer as a body or as events."""

import json
import re
import secrets
import time
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from typing import Any, NamedTuple, Self

from hran.assist.assistant import HRAN
from hran.common import checks
from hran.decoding.options import DEFAULT_BEAM_SIZE
from hran.models.prompts import prompt_for
from hran.models.replies import Replier, Reply
from hran.server.batching import AbandonedError, Job
from hran.server.errors import RefusalError, blaming
from hran.server.fields import Fields, turns_in
from hran.text.prefixes import text_after

MOST_CHOICES, MOST_STOPS = 16, 4
COLDEST = 0.001  # a lower temperature, or a top_p of 0, asks for the likeliest reply
IGNORED = ["model", "user", "metadata", "safety_identifier", "service_tier", "prediction"]
IGNORED += ["prompt_cache_key", "prompt_cache_options", "prompt_cache_retention"]
IGNORED += ["tools", "functions", "parallel_tool_calls"]
NEUTRAL: dict[str, list[Any]] = {  # the values that ask for nothing
    "frequency_penalty": [0],
    "presence_penalty": [0],
    "logit_bias": [{}],
    "logprobs": [False],
    "top_logprobs": [0],
    "store": [False],
    "response_format": [{"type": "text"}],
    "modalities": [["text"]],
    "tool_choice": ["auto", "none"],
    "function_call": ["auto", "none"],
}
_PIECE = re.compile(r"\s*\S{1,16}|\s+")


class Choice(NamedTuple):
    text: str
    tokens: int
    finish_reason: str


def _stops(name: str, value: Any) -> list[str]:
    stops = [value] if isinstance(value, str) else checks.texts(name, value)
    if len(stops) > MOST_STOPS:
        raise ValueError(f"{name} takes at most {MOST_STOPS} sequences")
    return list(filter(None, stops))


def _wants_usage(name: str, value: Any) -> bool:
    if not isinstance(value, dict):
        raise TypeError(f"{name} must be an object")
    fields = Fields(value)
    fields.ignore("include_obfuscation")
    wanted: bool = fields.take("include_usage", checks.flag, default=False)
    fields.finish()
    return wanted


def _search_options(fields: Fields, choices: int) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for name in ("max_tokens", "max_completion_tokens"):  # the newer name wins
        if (most := fields.take(name, checks.whole, 1)) is not None:
            options["max_length"] = min(most, checks.MOST_TOKENS)
    temperature = fields.take("temperature", checks.real, "[0, 2]")
    top_p = fields.take("top_p", checks.real, "[0, 1]")
    seed = fields.take("seed", checks.whole, -(2**63), 2**63)
    is_cold = top_p == 0 or (temperature is not None and temperature < COLDEST)
    if is_cold or (temperature, top_p) == (None, None):
        return options | {"beam_size": max(DEFAULT_BEAM_SIZE, choices)}
    options |= {"do_sample": True, "temperature": temperature or 1.0, "top_p": top_p or 1.0}
    return options if seed is None else options | {"seed": seed % 2**64}


class Chat(Job):
    def __init__(self, model: HRAN, fields: Fields) -> None:
        self.model, self.turns = model, fields.need("messages", turns_in)
        self.size = fields.take("n", checks.whole, 1, MOST_CHOICES, default=1)
        self.options = _search_options(fields, self.size)
        self.stops = fields.take("stop", _stops, default=[])
        self.streams = fields.take("stream", checks.flag, default=False)
        self.tells_usage = fields.take("stream_options", _wants_usage)
        if self.tells_usage is not None and not self.streams:
            raise RefusalError(400, "stream_options needs stream", "stream_options")
        fields.ignore(*IGNORED)
        for name, values in NEUTRAL.items():
            fields.allow_only(name, *values)
        fields.finish()
        # Copies of a context in one batch draw differently, so a seeded request goes alone.
        self.key = self if "seed" in self.options else tuple(self.options.items())

    def prepare(self) -> None:
        with blaming("messages"):
            self.prompt = prompt_for(self.model.tokenizer, self.model.config, self.turns)

    @classmethod
    def run_together(cls, jobs: Sequence[Self]) -> list[list[Choice]]:
        def pause() -> None:
            if all(job.answer.cancelled() for job in jobs):
                raise AbandonedError

        model, options = jobs[0].model, jobs[0].options
        replier = Replier(model.network, model.tokenizer, options)
        replier.searcher.pause = pause
        counts = [job.size if "do_sample" in options else 1 for job in jobs]
        prompts = [job.prompt for job, n in zip(jobs, counts, strict=True) for _ in range(n)]
        with blaming(None):
            found = iter(replier.replies(prompts))
        return [job._choices(list(islice(found, n))) for job, n in zip(jobs, counts, strict=True)]

    def _choices(self, replies: list[Reply]) -> list[Choice]:
        """Without sampling they are the best of the beam, and come round again if it has fewer."""
        every = cycle([*replies, *replies[0].alternatives])
        return list(map(self._until_a_stop, islice(every, self.size)))

    def _until_a_stop(self, reply: Reply) -> Choice:
        if not (places := [reply.text.find(stop) for stop in self.stops if stop in reply.text]):
            return Choice(reply.text, len(reply.ids), reply.finish_reason)

        def characters(tokens: int) -> int:
            return len(text_after(self.model.tokenizer, self.prompt.start, reply.ids[:tokens]))

        tokens = bisect_left(range(len(reply.ids)), min(places), key=characters)
        return Choice(reply.text[: min(places)], tokens, "stop")

    def usage(self, choices: list[Choice]) -> dict[str, int]:
        read, written = sum(map(len, self.prompt.context)), sum(c.tokens for c in choices)
        return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}

    def body(self, name: str, choices: list[Choice]) -> dict[str, Any]:
        entries = [
            _entry(n, reason, message={"role": "assistant", "content": text, "refusal": None})
            for n, (text, _, reason) in enumerate(choices)
        ]
        return _head(name, "chat.completion") | {"choices": entries, "usage": self.usage(choices)}

    def events(self, name: str, choices: list[Choice]) -> str:
        head = _head(name, "chat.completion.chunk") | ({"usage": None} if self.tells_usage else {})
        chunks = [head | {"choices": [entry]} for entry in _deltas(choices)]
        if self.tells_usage:
            chunks.append(head | {"choices": [], "usage": self.usage(choices)})
        return "".join(f"data: {data}\n\n" for data in [*map(json.dumps, chunks), "[DONE]"])


def _head(model: str, kind: str) -> dict[str, Any]:
    label = f"chatcmpl-{secrets.token_hex(12)}"
    return {"id": label, "object": kind, "created": int(time.time()), "model": model}


def _entry(index: int, finish_reason: str | None, **content: Any) -> dict[str, Any]:
    return {"index": index, **content, "logprobs": None, "finish_reason": finish_reason}


def _deltas(choices: list[Choice]) -> Iterator[dict[str, Any]]:
    for n, (text, _, reason) in enumerate(choices):
        yield _entry(n, None, delta={"role": "assistant", "content": ""})
        yield from (_entry(n, None, delta={"content": piece}) for piece in _PIECE.findall(text))
        yield _entry(n, reason, delta={})

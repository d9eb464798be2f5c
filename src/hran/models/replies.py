"""Turns what the search finds into replies, and puts them in order."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from hran.decoding.options import settle_search
from hran.decoding.search import Found, Searcher
from hran.models.prompts import Prompt
from hran.networks.network import Encodings, Ids, Network
from hran.text.prefixes import place_to_stop, text_after
from hran.text.tokenizer import Tokenizer, gist

# A reply that was given lately yields to one that has this share of its probability,
# and to a less likely one if it was given more than once.
LIKELY_BESIDE_A_REPEAT = (0.2, 0.02)


@dataclass(frozen=True)
class Reply:
    """`log_prob` is the model's own, and `alternatives` are the next best.

    `ids` has no `</s>`. An id past the vocabulary stands for a detail of the context.

    `finish_reason` is "stop" if the model ended the reply, and "length" if it was cut: at
    `max_length`, in a loop, or where the options allowed no further token.
    """

    text: str
    ids: tuple[int, ...]
    log_prob: float
    alternatives: tuple[Reply, ...] = ()
    finish_reason: Literal["stop", "length"] = "stop"

    def __str__(self) -> str:
        return self.text


class Replier:
    """The replies of one call. `known` is what the network has encoded of a conversation."""

    def __init__(
        self,
        network: Network[Any],
        tokenizer: Tokenizer,
        options: Mapping[str, Any],
        known: Encodings | None = None,
    ) -> None:
        self.tokenizer, self.options, self.known = tokenizer, settle_search(options), known
        self.searcher = Searcher(network, tokenizer.spelling_table, self.options)

    def replies(self, prompts: Sequence[Prompt]) -> list[Reply]:
        found = self.searcher.finish(
            [prompt.request(self.tokenizer) for prompt in prompts], self.known
        )
        return self._best_of(list(map(self._as_replies, found, prompts, strict=True)), prompts)

    def stream(self, prompt: Prompt) -> Iterator[str]:
        beam: list[Found] = []
        sent = 0
        for ids in self.searcher.stream(prompt.request(self.tokenizer), beam, self.known):
            if len(text := text_after(self.tokenizer, prompt.start, ids)) > sent:
                yield text[sent:]
                sent = len(text)
        if rest := self._best_of([self._as_replies(beam, prompt)], [prompt])[0].text[sent:]:
            yield rest

    def _as_replies(self, beam: list[Found], prompt: Prompt) -> list[Reply]:
        replies: dict[Ids, Reply] = {}  # loops that differ may be cut to the same
        for ids, log_probs, fresh, ending, _ in beam:
            if ending == "looping":
                least = max(fresh, len(prompt.start.forced) + self.options["min_length"])
                length = place_to_stop(
                    [self.tokenizer.spell([n], prompt.start.given) for n in ids], least
                )
                ids, log_probs = ids[:length], log_probs[:length]
            closed = ending == "closed"
            ids = ids[: len(ids) - closed]
            text = text_after(self.tokenizer, prompt.start, ids)
            if text.strip() and (closed or ids not in replies):
                replies[ids] = Reply(text, ids, sum(log_probs), (), "stop" if closed else "length")
        if not replies:
            raise ValueError("bad_words and the other options leave no reply to give")
        return list(replies.values())

    def _best_of(self, beams: list[list[Reply]], prompts: Sequence[Prompt]) -> list[Reply]:
        usual: dict[str, float] = {}  # the language model's log-probability of each text
        if (language_model := self.options["language_model"]) is not None:
            texts = list({reply.text: None for beam in beams for reply in beam})
            scores = language_model.score_batch(texts)
            usual = {text: score.log_prob for text, score in zip(texts, scores, strict=True)}
        return [self._best(beam, usual, p.said) for beam, p in zip(beams, prompts, strict=True)]

    def _best(self, beam: list[Reply], usual: dict[str, float], said: Sequence[str]) -> Reply:
        def cost(reply: Reply) -> float:
            merit = reply.log_prob - self.options["diversity"] * usual.get(reply.text, 0)
            length = len(reply.ids) + (reply.finish_reason == "stop")
            return -merit / math.pow(max(1, length), self.options["length_penalty"])

        best, *others = sorted(beam, key=cost)[: self.searcher.beams]
        if self.searcher.guarded and said and others:
            best, *others = self._with_news_first([best, *others], said)
        return replace(best, alternatives=tuple(others)) if others else best

    def _with_news_first(self, replies: list[Reply], said: Sequence[str]) -> list[Reply]:
        """If the best was given lately, a likely one that was not goes before it."""
        old = [gist(self.tokenizer.normalize(turn)) for turn in said]
        if times := old.count(gist(replies[0].text)):
            least = replies[0].log_prob + math.log(LIKELY_BESIDE_A_REPEAT[times > 1])
            for n, reply in enumerate(replies):
                whole = reply.finish_reason == "stop"
                if whole and reply.log_prob >= least and gist(reply.text) not in old:
                    return [reply, *replies[:n], *replies[n + 1 :]]
        return replies

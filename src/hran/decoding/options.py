"""The options of `generate`, `generate_batch` and `stream`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hran import checks

if TYPE_CHECKING:
    from hran.language_model import LanguageModel

DEFAULT_BEAM_SIZE = 5


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    """
    beam_size: hypotheses kept at each step. By default 5, or 1 when sampling.
    min_length, max_length: in tokens, after any prefix. Its last token counts, since the model
        may finish it, unless it ends in a space.
    length_penalty: replies are ordered by log_prob / length ** length_penalty.
    no_repeat_ngram_size: n bans a token that would repeat an n-gram, and 0 bans nothing. By default
        there are guards instead: against loops, cut-offs and giving one reply turn after turn.
    repetition_penalty: multiplies the log-probability of a token that the reply already has.
    bad_words: words or phrases that the reply may not hold, in any case, spacing or normal form.
    prefix: text that the reply starts with. It may end in the middle of a word.
    do_sample: draw each token at random, by `temperature`, `top_k` (0 for no limit) and `top_p`.
    seed: of the draws. By default each call takes a fresh one.
    language_model, diversity: order the replies by log_prob less `diversity` times the language
        model's, which holds back those that suit any context.
    """

    beam_size: int | None = None
    min_length: int = 1
    max_length: int = 1024
    length_penalty: float = 1.0
    no_repeat_ngram_size: int | None = None
    repetition_penalty: float = 1.0
    bad_words: Sequence[str] = ()
    prefix: str = ""
    do_sample: bool = False
    temperature: float = 1.0
    top_k: int = 50
    top_p: float = 1.0
    seed: int | None = None
    language_model: LanguageModel | None = None
    diversity: float = 0.5

    def __post_init__(self) -> None:
        checks.whole("beam_size", self.beams, 1, checks.MOST_BEAMS)
        checks.whole("max_length", self.max_length, 1, checks.MOST_TOKENS)
        checks.whole("min_length", self.min_length, 1, self.max_length)
        checks.real("length_penalty", self.length_penalty, "[-10, 10]")
        if self.no_repeat_ngram_size is not None:
            checks.whole("no_repeat_ngram_size", self.no_repeat_ngram_size, 0, checks.MOST_TOKENS)
        checks.real("repetition_penalty", self.repetition_penalty, "[1, 1000]")
        object.__setattr__(self, "bad_words", tuple(checks.texts("bad_words", self.bad_words)))
        checks.text("prefix", self.prefix)
        checks.real("temperature", self.temperature, "[0.001, 1000]")
        checks.whole("top_k", self.top_k, 0, checks.MOST_WORDS)
        checks.real("top_p", self.top_p, "(0, 1]")
        checks.real("diversity", self.diversity, "[0, 10]")
        if self.seed is not None:
            checks.whole("seed", self.seed, 0)
        if checks.flag("do_sample", self.do_sample):
            if self.beams > 1:
                raise ValueError("do_sample draws one reply, so beam_size must be 1")
        elif (self.temperature, self.top_k, self.top_p) != (1, 50, 1) and self.top_k != 1:
            raise ValueError("temperature, top_k and top_p apply only with do_sample")
        if self.language_model is None:
            if self.diversity != 0.5:
                raise ValueError("diversity applies only with a language_model")
        elif getattr(self.language_model, "kind", None) != "language_model":
            raise TypeError(f"language_model must be a LanguageModel, not {self.language_model!r}")
        elif self.beams == 1:
            raise ValueError("language_model reorders the beam, so beam_size must be above 1")

    @property
    def beams(self) -> int:
        if self.beam_size is not None:
            return self.beam_size
        return 1 if self.do_sample or self.top_k == 1 else DEFAULT_BEAM_SIZE

"""The GRU language model: sentences in, their scores or their continuations out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from hran.common import checks
from hran.common.arrays import Floats
from hran.decoding.options import SteeringOptions
from hran.models.model import Model, Score, score_of
from hran.models.prompts import Prompt
from hran.models.replies import Replier, Reply
from hran.networks.config import LanguageModelConfig
from hran.networks.language_network import LanguageNetwork
from hran.text.passages import Passage
from hran.text.prefixes import start_for
from hran.text.tokenizer import BOS

WHOLE_DISTRIBUTION = SteeringOptions(do_sample=True, top_k=0, no_repeat_ngram_size=0)


@dataclass(frozen=True, eq=False)
class Gates:
    """z, r and s after each of `tokens`, from `<s>` on. Each array is [layers, tokens, H]."""

    update: Floats
    reset: Floats
    state: Floats
    tokens: list[str]


class LanguageModel(Model[LanguageModelConfig, str]):
    """A GRU language model. Each sentence is read on its own."""

    kind = "language_model"
    config_type = LanguageModelConfig
    network_type = LanguageNetwork
    network: LanguageNetwork

    def score(self, sentence: str) -> Score:
        """The log-probability of a sentence, and of each of its tokens."""
        return self.score_batch([sentence])[0]

    def score_batch(self, sentences: Iterable[str]) -> list[Score]:
        """`score` for each sentence."""
        return list(map(score_of, self.network.score(self.encode(sentences))))

    def generate(self, prefix: str = "", **options: Unpack[SteeringOptions]) -> Reply:
        """The likeliest sentence that starts with `prefix`, or with `do_sample` a random one."""
        return self.generate_batch([prefix], **options)[0]

    def generate_batch(
        self, prefixes: Iterable[str], **options: Unpack[SteeringOptions]
    ) -> list[Reply]:
        """A sentence for each prefix."""
        if "prefix" in options:
            raise TypeError("generate_batch takes the prefixes as a list, and no prefix option")
        replier = Replier(self.network, self.tokenizer, options)
        prefixes = checks.texts("prefixes", prefixes)
        prompts = {prefix: self._prompt(prefix) for prefix in set(prefixes)}
        return replier.replies([prompts[prefix] for prefix in prefixes])

    def sample(
        self, count: int, prefix: str = "", **options: Unpack[SteeringOptions]
    ) -> list[Reply]:
        """Sentences drawn from the model's whole distribution, unless the options narrow it."""
        prefixes = [prefix] * checks.whole("count", count, 0)
        return self.generate_batch(prefixes, **WHOLE_DISTRIBUTION | options)

    def stream(self, prefix: str = "", **options: Unpack[SteeringOptions]) -> Iterator[str]:
        """Yields the text of `generate` in pieces, as they are settled, in whole characters."""
        prompt = self._prompt(checks.text("prefix", prefix))
        return Replier(self.network, self.tokenizer, options).stream(prompt)

    def _prompt(self, prefix: str) -> Prompt:
        return Prompt([], start_for(Passage(self.tokenizer, [], False), prefix))

    def gates(self, sentence: str) -> Gates:
        """The gates and the state along a sentence."""
        ids = Passage(self.tokenizer, [], False).response(sentence)
        return Gates(*self.network.gates(ids), self.tokenizer.labels([BOS, *ids[:-1]]))

    @staticmethod
    def _dialogues(data: Iterable[Any]) -> Iterable[Sequence[str]]:
        return ([sentence] for sentence in checks.items("sentences", data, "strings"))

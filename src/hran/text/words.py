"""The tokenizer of the papers: words between spaces."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from hran.common import checks
from hran.text.details import Details
from hran.text.stand_ins import BLANKS
from hran.text.tokenizer import BOS, EOS, SPECIAL_TOKENS, UNK, Tokenizer, learnable

DEFAULT_SIZE = 10_000
# Thai, Lao, Myanmar, Khmer, kana and Han: more of them in a row than a word usually has.
_UNSEGMENTED = r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{20}|[\u3040-\u30ff\u3400-\u9fff]{6}"


class WordTokenizer(Tokenizer):
    """Splits on whitespace. `words` is in id order, and starts with `<unk>`, `<s>` and `</s>`."""

    kind = "word"
    gap = " "

    def __init__(
        self,
        words: Sequence[str],
        *,
        lowercase: bool = False,
        mask: bool = False,
        details: Details | None = None,
    ) -> None:
        super().__init__(checks.texts("words", words), lowercase, mask, details)
        if self.tokens[:3] != SPECIAL_TOKENS:
            raise ValueError(f"words must start with {', '.join(SPECIAL_TOKENS)}")
        if self.to_bytes().decode().split() != list(self.tokens):
            raise ValueError("a word may not be empty or hold whitespace")
        self._ids = {word: n for n, word in enumerate(self.tokens)}
        if len(self._ids) < len(self):
            raise ValueError(f"words holds {Counter(self.tokens).most_common(1)[0][0]!r} twice")
        self._ids |= dict.fromkeys(SPECIAL_TOKENS, UNK)

    @property
    def words(self) -> tuple[str, ...]:
        """The vocabulary, in id order."""
        return self.tokens

    def _split(self, text: str) -> list[int]:
        find = self._ids.get
        return [find(word, UNK) for word in text.split()]

    def _spelling(self, token: int) -> bytes:
        return b"" if token in (BOS, EOS) else b" " + self.tokens[token].encode()

    def to_bytes(self) -> bytes:
        return "\n".join(self.tokens).encode()

    @classmethod
    def from_bytes(
        cls, data: bytes, *, lowercase: bool, mask: bool, details: Details | None = None
    ) -> WordTokenizer:
        return cls(data.decode().split("\n"), lowercase=lowercase, mask=mask, details=details)

    @classmethod
    def train(
        cls,
        texts: Iterable[str],
        vocab_size: int | None = None,
        *,
        lowercase: bool = False,
        mask: bool = False,
        details: Details | None = None,
    ) -> WordTokenizer:
        """The most frequent words of the texts: 10,000 tokens at most, by default."""
        size = DEFAULT_SIZE if vocab_size is None else vocab_size
        reserved = SPECIAL_TOKENS + (() if details is None else BLANKS)
        checks.whole("vocab_size", size, len(reserved) + 1, checks.MOST_WORDS)
        counts: Counter[str] = Counter()
        for text in checks.items("texts", texts, "strings"):
            counts.update(learnable(text, lowercase, mask, details is not None, cls.gap).split())
        _refuse_unsegmented(counts)
        for special in reserved:
            del counts[special]
        if not counts:
            raise ValueError("the texts hold no words")
        words = [word for word, _ in counts.most_common(size - len(reserved))]
        return cls([*reserved, *words], lowercase=lowercase, mask=mask, details=details)


def _refuse_unsegmented(counts: Counter[str]) -> None:
    runs = list(filter(re.compile(_UNSEGMENTED).search, counts))
    characters = sum(len(word) * count for word, count in counts.items())
    if sum(len(run) * counts[run] for run in runs) > characters / 4:
        raise ValueError(
            f"the word tokenizer splits at spaces, but this text has none between its words (as in "
            f"{runs[0][:20]!r}), so whole sentences would count as words; use the subword "
            "tokenizer, or segment the text first"
        )

"""The settings of each model, and the weights that follow from them."""

from dataclasses import KW_ONLY, dataclass, fields
from typing import ClassVar

from hran.common import checks
from hran.runtime.weights import Shape

POINTER_GATES = 16  # the sentinel, 4 lengths of a match, and 11 ages of an utterance


def _check_fields(config: Config | LanguageModelConfig) -> None:
    limits = {"max_context": checks.MOST_CONTEXT, "layers": checks.MOST_LAYERS}
    for field in fields(config):
        value = getattr(config, field.name)
        if field.type is bool:
            checks.flag(field.name, value)
        else:
            value = checks.whole(field.name, value, 1, limits.get(field.name, checks.MOST_UNITS))
            object.__setattr__(config, field.name, value)


def _gru(name: str, inputs: tuple[int, ...], h: int, initial: bool = True) -> dict[str, Shape]:
    shapes: dict[str, Shape] = {
        f"{name}.input_weight": ((h, h, h), inputs),
        f"{name}.state_weight": ((h, h, h), (h,)),
        f"{name}.bias": ((h, h, h),),
    }
    if initial:
        shapes[f"{name}.initial_state"] = ((h,),)
    return shapes


@dataclass(frozen=True)
class Config:
    """The sizes and settings of an HRAN.

    `copy` adds a pointer, which lets a reply take its next token from the context. The four
    settings before it are the paper's ablations and baselines.
    """

    embedding_size: int = 256
    hidden_size: int = 256
    attention_size: int = 256
    max_context: int = 10
    tie_embeddings: bool = True
    _: KW_ONLY
    utterance_feedback: bool = True
    word_attention: bool = True
    utterance_attention: bool = True
    flat_context: bool = False
    copy: bool = False

    def __post_init__(self) -> None:
        _check_fields(self)

    @property
    def depth(self) -> int:
        """The most utterances that a response sees."""
        return self.max_context

    def shapes(self, vocabulary: int) -> dict[str, Shape]:
        """Of each weight, by name."""
        v, e, h, a = vocabulary, self.embedding_size, self.hidden_size, self.attention_size
        shapes: dict[str, Shape] = {"embedding": ((v,), (e,))}
        shapes |= _gru("word_forward", (e,), h)
        shapes |= _gru("word_backward", (e,), h)
        shapes |= _gru("utterance_encoder", (h, h), h)
        shapes |= _gru("decoder", (e, h), h, initial=False)
        shapes["bridge.weight"], shapes["bridge.bias"] = ((h,), (h, h)), ((h,),)
        for name in ("word_attention", "utterance_attention"):
            if getattr(self, name):
                shapes[f"{name}.decoder_weight"] = shapes[f"{name}.utterance_weight"] = ((a,), (h,))
                shapes[f"{name}.bias"] = shapes[f"{name}.score"] = ((a,),)
        if self.word_attention:
            shapes["word_attention.word_weight"] = ((a,), (h, h))
            if not self.utterance_feedback:
                del shapes["word_attention.utterance_weight"]
        shapes["readout.weight"], shapes["readout.bias"] = ((e,), (h, e)), ((e,),)
        if not self.tie_embeddings:
            shapes["output.weight"] = ((v,), (e,))
        shapes["output.bias"] = ((v,),)
        if self.copy:
            p = (a + 1) // 2
            shapes["pointer.word_weight"] = ((p,), (h, h))
            shapes["pointer.weight"] = ((p, POINTER_GATES), (h, h))
            shapes["pointer.bias"] = ((p, POINTER_GATES),)
        return shapes


@dataclass(frozen=True)
class LanguageModelConfig:
    """The sizes of a GRU language model."""

    embedding_size: int = 256
    hidden_size: int = 256
    layers: int = 1
    tie_embeddings: bool = False
    copy: ClassVar[bool] = False  # it has no context to copy from

    def __post_init__(self) -> None:
        _check_fields(self)
        if self.tie_embeddings and self.embedding_size != self.hidden_size:
            raise ValueError("tie_embeddings needs embedding_size and hidden_size to be equal")

    @property
    def depth(self) -> int:
        """0, since each sentence is read on its own."""
        return 0

    def shapes(self, vocabulary: int) -> dict[str, Shape]:
        """Of each weight, by name."""
        v, e, h = vocabulary, self.embedding_size, self.hidden_size
        shapes: dict[str, Shape] = {"embedding": ((v,), (e,))}
        for layer in range(self.layers):
            shapes |= _gru(f"gru.{layer}", (h if layer else e,), h)
        if not self.tie_embeddings:
            shapes["output.weight"] = ((v,), (h,))
        shapes["output.bias"] = ((v,),)
        return shapes

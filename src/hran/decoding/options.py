"""The options of `generate`, `generate_batch` and `stream`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Protocol, TypedDict, runtime_checkable

from hran.common.checks import MOST_BEAMS, MOST_TOKENS, MOST_WORDS, whole
from hran.common.options import Option, declared, documented, settle

DEFAULT_BEAM_SIZE = 5
_LENGTHS = f"[1, {MOST_TOKENS}]"


@runtime_checkable
class Reranker(Protocol):
    """A `LanguageModel`, as a layer below it sees one."""

    def score_batch(self, sentences: Iterable[str]) -> Sequence[Any]: ...
    def gates(self, sentence: str) -> Any: ...


@documented
class SteeringOptions(TypedDict, total=False):
    """How a reply is searched for."""

    beam_size: Annotated[
        int | None,
        Option("Hypotheses to keep; 1 is greedy.", None, f"[1, {MOST_BEAMS}]", "5; 1 to sample"),
    ]
    min_length: Annotated[int, Option("In tokens, after any prefix.", 1, _LENGTHS)]
    max_length: Annotated[int, Option("In tokens, after any prefix.", 1024, _LENGTHS)]
    length_penalty: Annotated[float, Option("Higher favours longer replies.", 1.0, "[-10, 10]")]
    no_repeat_ngram_size: Annotated[
        int | None,
        Option(
            "Ban repeated n-grams of tokens; 0 bans none. Any value turns the guards off.",
            within=f"[0, {MOST_TOKENS}]",
        ),
    ]
    repetition_penalty: Annotated[
        float, Option("Multiplies the log-probability of a repeated token.", 1.0, "[1, 1000]")
    ]
    bad_words: Annotated[
        Sequence[str], Option("Words or phrases that a reply may not hold.", (), flags="--bad-word")
    ]
    do_sample: Annotated[
        bool, Option("Draw each token at random.", False, flags="--do-sample --sample")
    ]
    temperature: Annotated[float, Option("Of sampling.", 1.0, "[0.001, 1000]")]
    top_k: Annotated[
        int, Option("Sample among so many tokens; 0 for all.", 50, f"[0, {MOST_WORDS}]")
    ]
    top_p: Annotated[float, Option("Sample within this much probability.", 1.0, "(0, 1]")]
    seed: Annotated[int | None, Option("Of sampling.", usually="a fresh one")]
    language_model: Annotated[
        Reranker | None, Option("Hold back the replies that this model finds likely anywhere.")
    ]
    diversity: Annotated[float, Option("The language model's weight.", 0.5, "[0, 10]")]


@documented
class SearchOptions(SteeringOptions, total=False):
    """The keywords of `generate`, `generate_batch` and `stream`."""

    prefix: Annotated[str, Option("Text that the reply starts with; it may end within a word.", "")]


def beams_of(options: SearchOptions) -> int:
    greedy = options["do_sample"] or options["top_k"] == 1
    return options["beam_size"] or (1 if greedy else DEFAULT_BEAM_SIZE)


def settle_search(given: Mapping[str, Any]) -> SearchOptions:
    """`settle`, with the checks that concern several options."""
    options = settle(SearchOptions, given)

    def changed(*names: str) -> bool:
        return any(given[n] != declared(SearchOptions)[n].default for n in names if n in given)

    whole("min_length", options["min_length"], 1, options["max_length"])
    if options["do_sample"]:
        if beams_of(options) > 1:
            raise ValueError("do_sample draws one reply, so beam_size must be 1")
    elif changed("temperature", "top_k", "top_p") and options["top_k"] != 1:
        raise ValueError("temperature, top_k and top_p apply only with do_sample")
    if (reranker := options["language_model"]) is None:
        if changed("diversity"):
            raise ValueError("diversity applies only with a language_model")
    elif not isinstance(reranker, Reranker):
        raise TypeError(f"language_model must be a LanguageModel, not {reranker!r}")
    elif beams_of(options) == 1:
        raise ValueError("language_model reorders the beam, so beam_size must be above 1")
    return options

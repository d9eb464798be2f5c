"""The options of `fit`."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, TypedDict

from hran.common import checks
from hran.common.files import StrPath
from hran.common.options import Option, documented, settle
from hran.training.state import Epoch

DEFAULT_RATES = {"adam": 3e-3, "adadelta": 1.0}
DROPOUT_PLACES = ("embedding", "words", "context", "state", "output")
_COUNT, _POSITIVE = "[1, inf]", "(0, inf)"


def _tuned(text: str, default: Any, within: str = "[0, inf]") -> Option:
    """One that `hran.train` chooses for itself."""
    return Option(text, default, within, f"chosen by train; {default or 'none'} in fit")


@documented
class FitOptions(TypedDict, total=False):
    """The keywords of `fit`."""

    epochs: Annotated[
        int | None, Option("At most so many.", None, _COUNT, "until validation stalls; 1 in fit")
    ]
    max_minutes: Annotated[float | None, Option("Fit the run into this time.", None, _POSITIVE)]
    patience: Annotated[
        int | None,
        _tuned("Stop after so many epochs without improvement, and keep the best.", None, _COUNT),
    ]
    batch_tokens: Annotated[
        int, _tuned("The most response tokens an update.", 1000, f"[1, {1 << 31}]")
    ]
    optimizer: Annotated[Literal["adam", "adadelta"], Option("AdamW or AdaDelta.", "adam")]
    learning_rate: Annotated[
        float | None,
        Option("Its peak.", None, _POSITIVE, "by the sizes; 0.003 in fit, or 1 for AdaDelta"),
    ]
    schedule: Annotated[
        Literal["linear", "halving"] | None,
        Option(
            "Warm the rate up and take it down to 0, or halve it when validation stalls.",
            usually="linear, if the end is known",
        ),
    ]
    weight_decay: Annotated[
        float, _tuned("Of the matrices, as a share of the rate.", 0.01, "[0, inf)")
    ]
    max_grad_norm: Annotated[float, Option("Clip each mean gradient to this.", 1.0, "(0, inf]")]
    dropout: Annotated[
        float | Mapping[str, float],
        _tuned(f"A rate, or in Python one for any of {', '.join(DROPOUT_PLACES)}.", 0.2, "[0, 1)"),
    ]
    dropout_ramp: Annotated[
        float,
        _tuned("Epochs over which dropout rises from none, after the first.", 0.0, "[0, inf)"),
    ]
    output_sample: Annotated[
        int, _tuned("Tokens drawn for each update's softmax, beside its targets; 0 for all.", 0)
    ]
    shallow_share: Annotated[
        float,
        _tuned("Of the run, in which attention mostly keeps to two turns.", 0.0, "[0, 1]"),
    ]
    average: Annotated[
        bool, Option("Keep a moving average of the weights.", False, usually="on; off in fit")
    ]
    baseline: Annotated[
        bool, Option("Keep the first weights if no epoch beats them.", False, flags="")
    ]
    seed: Annotated[int, Option("Of the first weights, the order of batches and dropout.", 0)]
    checkpoint: Annotated[
        StrPath | None,
        Option("A file to write after each epoch, and on Ctrl-C, SIGTERM or SIGHUP.", flags=""),
    ]
    checkpoint_minutes: Annotated[float, Option("Between checkpoints within an epoch.", 3.0)]
    resume: Annotated[
        bool, Option("Go on from the checkpoint, with its options where none is given.", False)
    ]
    log: Annotated[StrPath | None, Option("A file that gets a line of JSON for each epoch.")]
    callback: Annotated[
        Callable[[Epoch], bool | None] | None,
        Option("Called with each `Epoch`. Returning False ends training.", flags=""),
    ]
    progress: Annotated[bool, Option("Report on standard error.", True, flags="--progress/--quiet")]
    comm: Annotated[Any, Option("An mpi4py communicator, whose ranks share the work.", flags="")]


def usual_schedule(options: FitOptions) -> Literal["linear", "halving"]:
    return "halving" if options["epochs"] is None and options["max_minutes"] is None else "linear"


def dropout_rates(options: FitOptions) -> dict[str, float]:
    if isinstance(dropout := options["dropout"], Mapping):
        return dict(dropout)
    return dict.fromkeys(("embedding", "state", "output"), dropout)


def peak_rate(options: FitOptions) -> float:
    return options["learning_rate"] or DEFAULT_RATES[options["optimizer"]]


def settle_fit(given: Mapping[str, Any]) -> FitOptions:
    """`settle`, with the defaults and the checks that concern several options."""
    options = settle(FitOptions, given)
    for place, rate in dropout_rates(options).items():
        checks.one_of("a place for dropout", place, DROPOUT_PLACES)
        checks.real("dropout", rate, "[0, 1)")
    if usual_schedule(options) == "halving" and options["patience"] is None:
        options["epochs"] = 1
    options["schedule"] = options["schedule"] or usual_schedule(options)
    if options["schedule"] == "linear" != usual_schedule(options):
        raise ValueError("the linear schedule needs epochs or max_minutes")
    if options["resume"] and options["checkpoint"] is None:
        raise ValueError("resume needs a checkpoint's path")
    if options["callback"] is not None and not callable(options["callback"]):
        raise TypeError(f"callback must be callable, not {options['callback']!r}")
    return options

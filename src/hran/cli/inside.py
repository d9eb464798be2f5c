"""The commands that draw a model's insides, or export them."""

from typing import Any

import click

import hran
from hran.cli import options
from hran.cli.options import value
from hran.common.terminal import printable
from hran.models.model import Matrix
from hran.plots import plot_attention, plot_gates, plot_neighbours

model_argument = click.argument("path", metavar="MODEL")
picture = options.together(
    value("-o --output", str, "A .png, .svg or .pdf file.", required=True, metavar="PICTURE"),
    options.overwrite,
)
matrix = value("--matrix", ("embedding", "output"), "[default: embedding]", default="embedding")


@click.command()
@model_argument
@click.argument("context", nargs=-1, required=True, metavar="UTTERANCE...")
@picture
@value("--response", str, "The reply to look at.  [default: the model's own]")
@value("--word", str, "One word of the reply, or its number from 1.  [default: the mean of all]")
@options.searching
@options.running
def attention(
    path: str,
    context: tuple[str, ...],
    output: str,
    response: str | None,
    word: str | None,
    **given: Any,
) -> None:
    """Draw where a model looks in a context while it replies, and print the reply."""
    options.claim([output], [path], given)
    search, model = options.take_search(given), options.load_as(hran.HRAN, path, given)
    response = model.generate(context, **search).text if response is None else response
    found, step = model.attention(context, response), None
    if word is not None:
        tokens = [token.strip().lower() for token in found.response_tokens]
        places = {str(n + 1): n for n in range(len(tokens))}
        places |= {token: tokens.index(token) for token in tokens if token not in places}
        if (step := places.get(word.lower())) is None:
            raise ValueError(f"the reply has no word {word!r}; its tokens are: {' '.join(tokens)}")
    plot_attention(found, output, step=step)
    click.echo(printable(response))


@click.command()
@model_argument
@click.argument("sentence")
@picture
@value("--layer", int, "From 0.  [default: 0]", default=0)
def gates(path: str, sentence: str, output: str, layer: int, **given: Any) -> None:
    """Draw a language model's gates and state along a sentence."""
    options.claim([output], [path], given)
    plot_gates(
        options.load_as(hran.LanguageModel, path, given).gates(sentence), output, layer=layer
    )


@click.command()
@model_argument
@click.argument("word")
@value("--count", int, "[default: 10]", default=10)
@matrix
@value("-o --output", str, "Also draw them.", metavar="PICTURE")
@options.overwrite
def neighbours(
    path: str, word: str, count: int, matrix: Matrix, output: str | None, **given: Any
) -> None:
    """List the tokens nearest to a word, by cosine."""
    options.claim([output], [path], given)
    found = hran.load(path).neighbours(word, count, matrix=matrix)
    if output is not None:
        plot_neighbours(word, found, output)
    for token, cosine in found:
        click.echo(f"{cosine:6.3f}  {printable(token)}")


@click.command()
@model_argument
@value("-o --output", str, "The file to write.", required=True, metavar="FILE")
@value("--to", ("int8", "word2vec"), "A smaller model, or word vectors as text.", required=True)
@matrix
@options.overwrite
def export(path: str, output: str, to: str, matrix: Matrix, **given: Any) -> None:
    """Write a model in int8, or its word vectors."""
    options.claim([output], [path], given)
    if to == "int8":
        hran.load(path).save(output, precision="int8")
    else:
        hran.load(path).export_vectors(output, matrix=matrix)

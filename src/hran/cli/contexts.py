"""Contexts, one a line, from a file or standard input."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

import hran
from hran.data.readers.approved import read_approved
from hran.data.readers.source import open_source
from hran.data.readers.text_lines import split_context
from hran.models.prompts import newest_turns
from hran.text.tokenizer import check_characters


def lines_of(path: str) -> Iterator[tuple[str, str]]:
    """The place and the text of each line that is not blank. "-" is standard input."""
    if path == "-" and sys.stdin.isatty():
        click.echo("Type one on each line, then Ctrl-D. To talk, use `hran chat`.", err=True)
    with open_source(sys.stdin.buffer if path == "-" else path) as source:
        for number, line in enumerate(source.lines(), 1):
            if line.strip():
                yield f"{source.name}, line {number}", line


@contextmanager
def at(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def read_contexts(path: str, model: hran.HRAN) -> list[list[str]]:
    contexts = []
    for place, line in lines_of(path):
        with at(place):
            contexts.append(split_context(line))
            for turn in newest_turns(contexts[-1], model.config.depth):
                check_characters(turn)
    if not contexts:
        raise ValueError("the context is empty: give one on each line, with __eou__ between turns")
    return contexts


def read_candidates(path: str, contexts: str) -> list[str]:
    if path == contexts == "-":
        raise click.UsageError("the replies and CONTEXTS cannot both be standard input")
    return read_approved(sys.stdin.buffer if path == "-" else path)

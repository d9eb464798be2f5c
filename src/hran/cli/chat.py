"""hran chat."""

import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

import hran
from hran.assist.occasion import Occasion
from hran.assist.suggesting import suggest
from hran.cli import options
from hran.cli.suggest import as_lines
from hran.common.errors import describe
from hran.common.terminal import printable

HELP = "/new starts again, /alt shows the other replies that were found, /quit or Ctrl-D leaves."


@click.command()
@click.argument("path", metavar="MODEL")
@options.switch(
    "--suggest suggesting", "Show three replies with their confidence; go on with the first."
)
@options.searching
@options.running
def chat(path: str, suggesting: bool | None, **given: Any) -> None:
    """Talk to a model."""
    search = options.take_search(given)
    if suggesting and search:
        raise click.UsageError("--suggest takes no options of the search")
    conversation = options.load_as(hran.HRAN, path, given).conversation(**search)
    interactive, reply = sys.stdin.isatty(), None
    if interactive:
        with suppress(ImportError):
            import_module("readline")  # which gives `input` line editing and history
        click.echo(HELP, err=True)
    while True:
        try:
            line = input("you> " * interactive).strip()
            if line in ("/quit", "/exit"):
                return
            if line in ("/new", "/reset"):
                conversation.reset()
                reply = None
                click.echo("A new conversation.", err=True)
            elif line in ("/alt", "/alternatives"):
                _show_alternatives(reply)
            elif line.startswith("/") and line[1:].isalpha():
                click.echo(HELP, err=True)
            elif line and suggesting:
                _suggest(conversation, line)
            elif line:
                reply = conversation.say(line)
                click.echo("bot> " * interactive + printable(reply.text))
        except EOFError, KeyboardInterrupt:
            click.echo(err=True, nl=interactive)
            return
        except ValueError as error:
            if not interactive:
                raise
            click.echo(f"Error: {describe(error)}", err=True)


def _suggest(conversation: hran.Conversation, line: str) -> None:
    """What a desk would withhold is shown too, so that the chat can go on."""
    occasion = Occasion(conversation.model, [*conversation.turns, line])
    if not (found := suggest(occasion, 3, None, None)):
        click.echo("      (unsure: a desk would show none of these)")
        found = suggest(occasion, 3, 0, None)
    click.echo(as_lines(found))
    conversation.add(line)
    conversation.add(found[0].text)


def _show_alternatives(reply: hran.Reply | None) -> None:
    if reply is None or not reply.alternatives:
        click.echo("There are none. They come with a reply from a beam of two or more.", err=True)
        return
    for other in reply.alternatives:
        click.echo(f"{other.log_prob:8.2f}  {printable(other.text)}")

"""hran serve."""

from importlib import import_module
from pathlib import Path
from typing import Any

import click

import hran
from hran.cli import options
from hran.cli.options import value
from hran.data.readers.approved import read_approved


@click.command()
@click.argument("path", metavar="MODEL")
@value("--host", str, "Any but loopback needs a key.", default="127.0.0.1", show_default=True)
@value("--port", click.IntRange(0, 65535), "0 takes a free one.", default=8000, show_default=True)
@value("--api-key", str, "That clients must send.", envvar="HRAN_API_KEY", show_envvar=True)
@value("--approved", str, "Suggest only the replies in this file.", metavar="FILE")
@options.running
def serve(
    path: str, host: str, port: int, api_key: str | None, approved: str | None, **given: Any
) -> None:
    """Serve OpenAI's chat protocol, suggestions, and an agent's desk."""
    server, running = import_module("hran.server"), import_module("hran.server.running")
    with running.listen(host, port, api_key is not None) as listener:
        model = options.load_as(hran.HRAN, path, given)
        replies = None if approved is None else model.candidates(read_approved(approved))
        app = server.create_app(model, name=Path(path).stem, api_key=api_key, approved=replies)
        model.suggestions("Hello!", min_confidence=0, among=replies)  # loads the lists of words
        address = f"[{host}]" if ":" in host else host or "0.0.0.0"
        click.echo(f"The desk is at http://{address}:{listener.getsockname()[1]}/", err=True)
        running.serve(app, listener)

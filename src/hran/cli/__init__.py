"""The command line. Results go to standard output, and everything else to standard error."""

import errno
import io
import sys
from typing import Any

import click

import hran
from hran.cli import audit, chat, describe, evaluate, generate, inside, serve, suggest, train
from hran.common import errors


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except errors.USERS_MISTAKES as error:
            if getattr(error, "errno", None) == errno.EPIPE:  # click ends quietly on that
                raise
            raise click.ClickException(errors.describe(error)) from None


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(hran.__version__, prog_name="hran")
def main() -> None:
    """Train and run a multi-turn reply generator on CPUs."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


for command in (
    train.train,
    train.lm,
    generate.generate,
    generate.rank,
    suggest.suggest,
    suggest.replies,
    suggest.calibrate,
    chat.chat,
    serve.serve,
    evaluate.evaluate,
    audit.audit,
    describe.data,
    describe.info,
    inside.attention,
    inside.gates,
    inside.neighbours,
    inside.export,
):
    main.add_command(command)

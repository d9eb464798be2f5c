"""What an editor shows of the library, and what the command line shares with it."""

import inspect
import re
from dataclasses import fields
from pathlib import Path
from typing import Any

import pytest

import hran
from helpers import run_python
from hran.common.options import declared

PUBLIC = [getattr(hran, name) for name in hran.__all__ if name != "plots"]
PUBLIC += [getattr(hran.plots, name) for name in hran.plots.__all__]


@pytest.mark.parametrize("thing", PUBLIC, ids=lambda thing: thing.__name__)
def test_every_public_call_has_a_docstring_and_typed_options(thing):
    members = [member for name, member in inspect.getmembers(thing) if name[0] != "_"]
    calls = [getattr(member, "fget", member) for member in members]
    for call in [thing, *filter(inspect.isroutine, calls)]:
        if (getattr(call, "__module__", None) or "").startswith("hran"):
            assert inspect.getdoc(call), call
            hints = getattr(call, "__annotations__", {})
            assert not any(hints.get(name) in (Any, "Any") for name in ("options", "return")), call


@pytest.mark.parametrize(
    ("options", "config"),
    [(hran.TrainOptions, hran.Config), (hran.LanguageTrainOptions, hran.LanguageModelConfig)],
)
def test_training_takes_every_field_of_its_config(options, config):
    assert {field.name for field in fields(config)} <= declared(options).keys()


def test_importing_loads_nothing_heavy():
    code = "import hran, sys; print({'numpy', 'chardet', 'click'} & sys.modules.keys())"
    assert run_python(code) == "set()\n"


def test_the_links_of_the_docs_lead_somewhere():
    root = Path(__file__).parent.parent
    for page in root.glob("docs/*.md"):
        for target in re.findall(r"(?<!\[t)\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)

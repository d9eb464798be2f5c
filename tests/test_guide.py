"""Runs docs/guide.ipynb, and compares what it prints with what the guide shows."""

import os
import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import nbclient
import nbformat

from helpers import ROOT


def test_the_notebook_is_the_guide():
    made = subprocess.check_output([sys.executable, ROOT / "scripts/notebook.py"])
    assert made == (ROOT / "docs/guide.ipynb").read_bytes(), "run scripts/notebook.py"


def test_the_notebook_prints_what_it_shows(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "docs").mkdir()
    monkeypatch.chdir(tmp_path / "docs")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    cells = nbclient.execute(nbformat.read(ROOT / "docs/guide.ipynb", 4)).cells
    checked = 0
    for cell, after in pairwise(cells):
        if shown := re.match(r"```text\n(.*?)```", after.source, re.DOTALL):
            printed = "".join(output.text for output in cell.outputs)
            assert re.sub(r"\d+%", "", printed).strip() == re.sub(r"\d+%", "", shown[1]).strip()
            checked += 1
    assert checked == 2

"""Runs the examples of docs/guide.md, and compares what they print with what it shows."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_guide(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/guide.md").read_text(), re.DOTALL)
    assert [kind for kind, _ in blocks].count("text") == 2
    printed = ""
    for kind, code in blocks:
        if kind == "text":
            assert printed == code
            continue
        # A fixed number of epochs, so that a slow machine learns as much as a fast one.
        code = code.replace("--max-minutes 0.3", "--epochs 12")
        command = ["sh", "-ec", code] if kind == "sh" else [sys.executable, "-c", code]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        printed = done.stdout

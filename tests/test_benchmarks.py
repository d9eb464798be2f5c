"""The benchmarks run, at toy sizes. No speed is asserted."""

import json
import subprocess
import sys
from pathlib import Path

from helpers import shop_dialogues, write_eou

BENCHMARKS = Path(__file__).parent.parent / "benchmarks"


def run(folder, script, arguments):
    command = [sys.executable, BENCHMARKS / script, *arguments.split()]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_race_writes_its_figures_and_its_chart(tmp_path):
    run(tmp_path, "race.py", "hran:float32 hran:int8 --size 50,8,8,8 --seconds 0 --turns 40")
    results = json.loads((tmp_path / "race.json").read_text())["results"]
    assert ("train" in results["hran:float32"], "train" in results["hran:int8"]) == (True, False)
    assert results["hran:int8"]["beam"]["calls"] == 16
    assert (tmp_path / "race.png").read_bytes().startswith(b"\x89PNG")


def test_the_table_of_ablations(tmp_path):
    write_eou(tmp_path / "train.txt", shop_dialogues())
    write_eou(tmp_path / "valid.txt", [*shop_dialogues()[:2], ["a red lamp ?", "no"]])
    table = run(tmp_path, "ablations.py", "train.txt --valid valid.txt --epochs 1 --hidden-size 8")
    assert table.startswith("1 of 3 validation dialogues do not repeat")
    assert table.count(" M |") == 6


def test_the_server_stands_a_short_soak(tmp_path, support_path, support_log):
    assert "200: " in run(tmp_path, "soak.py", f"{support_path} {support_log} --minutes 0.03")

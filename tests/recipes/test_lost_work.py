"""Signals, full disks, closed terminals, rival runs and old checkpoints."""

import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import hran
from helpers import assert_same_weights, at_update, random_model, shop_dialogues, write_eou
from hran.common import files
from hran.recipes import defaults
from hran.runtime import tensor_file

FORMAT_1 = Path(__file__).parent.parent / "format_1"
QUICK = {"hidden_size": 16, "epochs": 3, "threads": 1, "progress": False}
SHOP = shop_dialogues()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def listing():
    return sorted(path.name for path in Path().iterdir())


def interrupt(monkeypatch, **options):
    at_update(monkeypatch, 20, lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        hran.train(SHOP, output="m", **options)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_saves_the_run_and_then_does_what_the_host_has_set(monkeypatch, number):
    unbroken, saved = hran.train(SHOP, **QUICK), []

    def handler(*_):
        saved.append(
            tensor_file.ModelFile("m.checkpoint").description["training"]["state"]["updates"]
        )

    usual = signal.signal(number, handler)
    try:
        at_update(monkeypatch, 5, lambda: signal.raise_signal(number))
        assert_same_weights(hran.train(SHOP, output="m", **QUICK), unbroken)
        assert (saved, signal.getsignal(number)) == ([5], handler)
    finally:
        signal.signal(number, usual)


@pytest.mark.parametrize("quiet", [[], ["--quiet"]])
def test_a_run_succeeds_though_nobody_reads_its_errors(quiet):
    write_eou(Path("data.txt"), SHOP)
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "hran", "lm", "train", "data.txt", "-o", "m", "--epochs", "1"]
    with os.fdopen(writer, "w") as pipe:
        assert subprocess.run([*command, "--hidden-size", "8", *quiet], stderr=pipe).returncode == 0
    assert listing() == ["data.txt", "m"]


def test_files_beside_the_model_may_fail_without_costing_the_run(capsys):
    Path("aside").mkdir()
    aside = {"checkpoint": "aside/c", "log": "aside/log", "plot": "aside/curve.png"}
    model = hran.train(
        SHOP, output="m", callback=lambda _: shutil.rmtree("aside", True), **aside, **QUICK
    )
    assert_same_weights(hran.load("m"), model)
    assert len(model.history) == 3
    assert capsys.readouterr().err.count("was not written") == 3


@pytest.mark.parametrize("rivals", [{"output": "m"}, {"output": "link"}, {"log": "log"}])
def test_two_runs_cannot_share_a_file(rivals):
    Path("link").symlink_to("m")

    def rival(_):
        with pytest.raises(FileExistsError, match="another run is writing"):
            hran.train(SHOP, overwrite=True, **rivals, **QUICK)

    assert len(hran.train(SHOP, output="m", log="log", callback=rival, **QUICK).history) == 3
    assert listing() == ["link", "log", "m"]


def test_a_file_that_appears_meanwhile_is_not_replaced():
    with pytest.raises(FileExistsError, match="m exists"):
        hran.train(SHOP, output="m", callback=lambda _: Path("m").write_text("precious"), **QUICK)
    assert Path("m").read_text() == "precious"
    assert len(hran.train(SHOP, output="m", resume=True, overwrite=True, **QUICK).history) == 3


def test_what_kills_leave_does_not_pile_up():
    code = """if True:
        import os
        from hran.common import files
        with files.claiming(["m"], [], True), files.replacing("m") as draft:
            draft.with_name(os.urandom(4).hex()).touch()
            os.kill(os.getpid(), 9)
    """
    counts = []
    for _ in range(2):
        assert subprocess.run([sys.executable, "-c", code]).returncode == -9
        counts.append(len(list(Path().rglob("*"))))
    assert counts[0] == counts[1] > 0
    with files.claiming(["m"], [], False):
        random_model().save("m")
    assert listing() == ["m"]


def test_resuming_keeps_a_log_and_a_finished_model(monkeypatch):
    Path("log").write_text("an earlier run\n")
    options = QUICK | {"log": "log", "resume": True}
    interrupt(monkeypatch, **options)
    model, saved = hran.train(SHOP, output="m", **options), Path("m").read_bytes()
    assert_same_weights(hran.train(SHOP, output="m", **options), model)
    assert Path("m").read_bytes() == saved
    first, *rest = Path("log").read_text().splitlines()
    assert (first, [json.loads(line)["epoch"] for line in rest]) == ("an earlier run", [1, 2, 3])


def test_a_checkpoint_brings_its_own_settings(monkeypatch):
    options = QUICK | {"seed": 4, "dropout": 0.3, "mask": False, "tokenizer": "word"}
    options |= {"schedule": "halving", "max_context": 2}
    unbroken = hran.train(SHOP, **options)
    interrupt(monkeypatch, **options)
    for named in ({"hidden_size": 8}, {"mask": True}, {"dropout": 0.1}, {"tokenizer": "subword"}):
        with pytest.raises(ValueError, match=f"differs from this one in {next(iter(named))}"):
            hran.train(SHOP, output="m", resume=True, progress=False, **named)
    resumed = hran.train(SHOP, output="m", resume=True, threads=1, progress=False)
    assert_same_weights(resumed, unbroken)
    assert (resumed.config, resumed.tokenizer.mask) == (unbroken.config, False)


def test_a_run_of_format_1_resumes_whatever_the_defaults_become(monkeypatch):
    """It was stopped in its second epoch. The scores are those that its unbroken twin reached."""
    monkeypatch.setattr(defaults, "UPDATES_AN_EPOCH", 1)
    monkeypatch.setattr(defaults, "PATIENCE_UPDATES", 1)
    shutil.copy(FORMAT_1 / "unfinished.safetensors", "m.checkpoint")
    options = {"epochs": 3, "precision": "float32", "threads": 1, "progress": False}
    history = hran.train(SHOP, output="m", resume=True, **options).history
    wanted = json.loads((FORMAT_1 / "unfinished.json").read_text())
    assert_allclose([epoch.valid_perplexity for epoch in history], wanted, 1e-4)


def test_a_checkpoint_may_predate_a_field_of_the_config(monkeypatch):
    interrupt(monkeypatch, **QUICK)
    file = tensor_file.ModelFile("m.checkpoint")
    description, tensors = file.description, {name: file[name] for name in file.shapes}
    del description["config"]["flat_context"]
    del description["training"]["run"]["config"][0]["flat_context"]
    tensor_file.write("m.checkpoint", description, tensors)
    assert len(hran.train(SHOP, output="m", resume=True, **QUICK).history) == 3


@pytest.mark.parametrize("resumed", [False, True])
def test_fine_tuning_never_ends_worse_than_its_base(shop, monkeypatch, capsys, resumed):
    data = [["no thanks", "red red lamp i"], ["i want a red lamp", "then then ?"]] * 10
    options = {"valid": SHOP, "epochs": 25, "learning_rate": 0.01, "progress": False}
    if resumed:
        at_update(monkeypatch, 9, lambda: signal.raise_signal(signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            hran.train(data, init=shop, output="m", **options)
    tuned = hran.train(data, init=None if resumed else shop, output="m", resume=True, **options)
    assert_same_weights(tuned, shop)
    assert "no epoch improved" in capsys.readouterr().err


@pytest.mark.parametrize("epochs", [1, 20])
@pytest.mark.parametrize("valid", [None, SHOP[:2]])
def test_a_fit_that_diverges_leaves_the_model_as_it_was(shop, shop_path, epochs, valid):
    with pytest.raises(FloatingPointError, match="lower learning rate"):
        shop.fit(SHOP[:3], valid=valid, epochs=epochs, learning_rate=1e30, progress=False)
    assert_same_weights(shop, hran.load(shop_path))
    assert shop.generate(SHOP[0][0]).text == "anything else ?"
    assert shop.history == hran.load(shop_path).history


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_a_refused_fit_leaves_the_model_serving(shop, precision):
    shop.save("m")
    model = hran.load("m", precision=precision)
    random_model(replace(shop.config, hidden_size=4)).save("other")
    shutil.copyfile("other", "m")
    with pytest.raises(ValueError, match=r"int8 is for inference|damaged"):
        model.fit(SHOP, progress=False)
    assert model.generate(SHOP[0][0]).text == "anything else ?"

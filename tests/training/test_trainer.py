import json
import math
import signal
import sys

import pytest

import hran
from helpers import assert_same_weights, at_update, random_dialogues, random_model, texts
from hran.networks.dialogue_network import DialogueNetwork
from hran.training import learner

DATA = list(map(texts, random_dialogues(40, [4] * 12)))
VALID = list(map(texts, random_dialogues(40, [4] * 3, seed=1)))
OPTIONS = {"valid": VALID, "epochs": 3, "batch_tokens": 40, "progress": False}


def fitted(threads=2, **options):
    model = random_model(gain=1, threads=threads)
    model.fit(DATA, **OPTIONS | options)
    return model


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def test_a_seed_decides_the_run_bit_for_bit(threads):
    assert_same_weights(fitted(threads), fitted(threads))
    assert fitted(threads, seed=1).history[-1].loss != fitted(threads).history[-1].loss


def test_a_large_batch_is_accumulated_in_pieces(monkeypatch):
    whole, sizes, force = fitted(dropout=0.0, batch_tokens=100), [], DialogueNetwork.force

    def watched(model, job, corpus, batch):
        sizes.append(corpus.lengths[batch].sum())
        return force(model, job, corpus, batch)

    monkeypatch.setattr(DialogueNetwork, "force", watched)
    monkeypatch.setattr(learner, "LEAST_PIECE", 20)
    monkeypatch.setattr(learner, "PIECE_A_THREAD", 1)
    in_pieces = fitted(dropout=0.0, batch_tokens=100, valid=None)
    assert max(sizes) <= 20 + 8  # the longest response
    assert in_pieces.history[-1].updates == whole.history[-1].updates
    assert in_pieces.history[-1].loss == pytest.approx(whole.history[-1].loss)
    for name, array in whole.weights.items():
        assert in_pieces.weights[name] == pytest.approx(array, abs=1e-4)


def test_a_run_without_an_end_resumes_with_one(tmp_path, monkeypatch):
    options = {"checkpoint": tmp_path / "c", "resume": True, "patience": 9}
    at_update(monkeypatch, 2, ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        fitted(epochs=None, **options)
    assert len(fitted(epochs=2, **options).history) == 2


def test_a_model_is_trained_by_one_fit_at_a_time():
    model = random_model()
    with pytest.raises(RuntimeError, match="being trained already"):
        model.fit(DATA, progress=False, callback=lambda _: model.fit(DATA))
    assert len(model.fit(DATA, progress=False)) == 1


@pytest.mark.parametrize("average", [False, True])
def test_the_history_is_of_the_weights_that_are_kept(tmp_path, average):
    model = fitted(average=average, log=tmp_path / "log")
    assert [epoch.epoch for epoch in model.history] == [1, 2, 3]
    assert model.history[-1].loss < model.history[0].loss
    assert model.history[-1].valid_perplexity == pytest.approx(model.perplexity(VALID))
    logged = map(json.loads, (tmp_path / "log").read_text().splitlines())
    assert [hran.Epoch(**line) for line in logged] == model.history


@pytest.mark.parametrize(("stop", "minutes"), [(ctrl_c, 99.0), (sys.exit, 0.0), (sys.exit, 99.0)])
@pytest.mark.parametrize("update", [1, 4, 7, 12])
def test_a_resumed_run_ends_bit_for_bit_as_an_unbroken_one(
    tmp_path, monkeypatch, stop, minutes, update
):
    common = {"average": True, "patience": 2}
    options = common | {"checkpoint": tmp_path / "c", "checkpoint_minutes": minutes, "resume": True}
    unbroken = fitted(**common)
    at_update(monkeypatch, update, stop)
    with pytest.raises((KeyboardInterrupt, SystemExit)):
        fitted(**options)
    resumed = fitted(**options)
    assert_same_weights(resumed, unbroken)
    assert [e.loss for e in resumed.history] == [e.loss for e in unbroken.history]


def test_ctrl_c_loses_no_update(tmp_path, monkeypatch, capsys):
    at_update(monkeypatch, 3, ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        fitted(checkpoint=tmp_path / "c")
    fitted(checkpoint=tmp_path / "c", resume=True, progress=True)
    assert "resuming after update 3\n" in capsys.readouterr().err


def test_another_runs_checkpoint_is_refused(tmp_path):
    fitted(checkpoint=tmp_path / "c")
    with pytest.raises(ValueError, match="differs from this one in seed, data"):
        fitted(checkpoint=tmp_path / "c", resume=True, seed=1, valid=DATA)
    with pytest.raises(ValueError, match="differs from this one in patience"):
        fitted(checkpoint=tmp_path / "c", resume=True, patience=1)


def test_it_stops_when_validation_stalls_and_keeps_the_best():
    model = fitted(epochs=None, patience=3, learning_rate=0.02)
    perplexities = [epoch.valid_perplexity for epoch in model.history]
    assert model.perplexity(VALID) == pytest.approx(min(perplexities))
    assert perplexities.index(min(perplexities)) == len(perplexities) - 4
    assert model.history[-1].learning_rate == model.history[-2].learning_rate / 2


def test_the_clock_sets_the_schedule(monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr("time.monotonic", lambda: next(ticks) / 20)
    history = fitted(epochs=None, max_minutes=0.2, threads=1).history
    assert 12 <= history[-1].seconds < 13
    assert len(history) > 3
    assert history[-1].learning_rate < 0.1 * history[0].learning_rate


def test_a_callback_sees_each_epochs_weights_and_can_stop_the_run():
    model, seen = random_model(gain=1), []

    def callback(epoch):
        seen.append(model.perplexity(VALID) / epoch.valid_perplexity)
        with pytest.raises(RuntimeError, match="being trained already"):
            model.fit(DATA)
        return epoch.epoch < 2

    assert len(model.fit(DATA, callback=callback, **OPTIONS)) == 2
    assert seen == pytest.approx([1, 1])


def test_a_loss_that_is_not_finite_stops_the_run_with_good_weights_safe(tmp_path, monkeypatch):
    model = random_model(gain=1)
    at_update(monkeypatch, 9, lambda: math.nan)
    with pytest.raises(FloatingPointError, match=r"update 9 is not finite.*last good weights"):
        model.fit(DATA, checkpoint=tmp_path / "c", **OPTIONS)
    assert_same_weights(model, random_model(gain=1))
    saved = hran.load(tmp_path / "c", precision="float32").perplexity(VALID)
    assert saved == pytest.approx(fitted().history[0].valid_perplexity)


def test_a_rate_that_blows_up_is_caught():
    with pytest.raises(FloatingPointError, match="lower learning rate"):
        fitted(learning_rate=1e30)


def test_a_terminal_gets_a_bar_with_loss_speed_and_time_left(monkeypatch, capsys):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    fitted(progress=True)
    shown = capsys.readouterr()
    assert all(
        part in shown.err for part in ("%|", "loss", "tokens/s", "left", "validation perplexity")
    )
    assert shown.out == ""


@pytest.mark.parametrize(
    "options",
    [
        {"epochs": 0},
        {"dropout": 1.0},
        {"optimizer": "sgd"},
        {"resume": True},
        {"patience": 2, "valid": None},
    ],
)
def test_a_wrong_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        fitted(**options)

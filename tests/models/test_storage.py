import json
import os
import pickle
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import safetensors
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

import hran
from helpers import FORMAT_1, assert_same_weights, random_model, run_python, shop_dialogues
from hran.runtime import tensor_file


@pytest.fixture
def path(tmp_path):
    random_model(hran.Config(3, 4, 5), 9).save(tmp_path / "model.safetensors")
    return tmp_path / "model.safetensors"


def rewrite(path, change):
    """Change a file's contents, with checksums to match."""
    file = tensor_file.ModelFile(path)
    description, tensors = file.description, {name: file[name] for name in file.shapes}
    change(description, tensors)
    tensor_file.write(path, description, tensors)


@pytest.mark.parametrize(
    "config", [hran.Config(5, 17, 3, 2, False), hran.LanguageModelConfig(4, 6, 2)]
)
def test_a_model_comes_back_whole(tmp_path, config):
    tokenizer = hran.SubwordTokenizer.train(["你好 there"], lowercase=True, mask=True)
    model = random_model(config, tokenizer)
    model.speaker = "agent"
    model.save(tmp_path / "m")
    for twin in (hran.load(tmp_path / "m", precision="float32"), pickle.loads(pickle.dumps(model))):
        assert_same_weights(twin, model)
        assert (type(twin), twin.config, twin.speaker) == (type(model), config, "agent")
        assert twin.tokenizer.encode("THERE a@b.cn") == tokenizer.encode("there <email>")
        assert twin.generate("你") == model.generate("你")


def test_files_of_format_1_still_open():
    recorded = json.loads((FORMAT_1 / "scores.json").read_text())
    assert len(recorded) == 4
    for name, (arguments, log_prob) in recorded.items():
        model = hran.load(FORMAT_1 / name, precision="float32")
        assert model.score(*arguments).log_prob == pytest.approx(log_prob, abs=1e-4)


def test_a_checkpoint_of_format_1_still_resumes(tmp_path):
    (tmp_path / "c").write_bytes((FORMAT_1 / "checkpoint.safetensors").read_bytes())
    model = hran.load(FORMAT_1 / "language_model.safetensors")
    sentences = [turn for dialogue in shop_dialogues()[:3] for turn in dialogue]
    model.fit(sentences, checkpoint=tmp_path / "c", resume=True, progress=False)
    assert_same_weights(model, hran.load(FORMAT_1 / "checkpoint.safetensors"))


def test_strided_transposed_and_float64_weights_save_correctly(tmp_path):
    model = random_model()
    odd = {n: np.repeat(w.T.astype(">f8"), 2, 0)[::2].T for n, w in model.weights.items()}
    hran.HRAN(model.config, model.tokenizer, weights=odd).save(tmp_path / "m")
    assert_same_weights(hran.load(tmp_path / "m"), model)


def test_int8_is_a_quarter_of_the_size_and_runs_as_before(tmp_path):
    model = random_model(hran.Config(128, 128, 128), 700, precision="int8")
    model.save(tmp_path / "full")
    model.save(tmp_path / "small", precision="int8")
    assert (tmp_path / "small").stat().st_size < 0.27 * (tmp_path / "full").stat().st_size
    small = hran.load(tmp_path / "small", precision="int8")
    assert small.score("w3", "w4").log_prob == pytest.approx(
        model.score("w3", "w4").log_prob, abs=0.02
    )


@settings(max_examples=400)
@given(where=st.floats(0, 1, exclude_max=True), bit=st.integers(0, 7), cut=st.booleans())
def test_truncation_and_flipped_bits_are_caught(path, where, bit, cut):
    data, broken = bytearray(path.read_bytes()), path.with_name("broken")
    data[int(where * len(data))] ^= 1 << bit
    broken.write_bytes(data[: int(where * len(data))] if cut else data)
    with pytest.raises(ValueError, match="broken"):
        hran.load(broken)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=3,
)


@settings(max_examples=150)
@given(data=st.data(), value=JSON)
def test_any_description_loads_or_is_refused(path, data, value):
    def change(description, tensors):
        owner = data.draw(
            st.sampled_from([description, description["config"], description["tokenizer"]])
        )
        owner[data.draw(st.sampled_from(sorted(owner)))] = value

    changed = path.with_name("changed")
    changed.write_bytes(path.read_bytes())
    rewrite(changed, change)
    try:
        outcome = hran.load(changed).generate("w3").text
    except ValueError as error:
        outcome = str(error)
    assert outcome.startswith(("w", str(changed)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d, t: t.update(embedding=t["embedding"][1:]), r"embedding has shape \(8, 3\)"),
        (
            lambda d, t: t["bridge.bias"].fill(np.nan),
            "bridge.bias holds a number that is not finite",
        ),
        (lambda d, t: t.pop("output.bias"), "missing: output.bias"),
        (lambda d, t: t.update(embedding=t["embedding"].astype("f2")), "the type F16"),
        (lambda d, t: d["tokenizer"].update(kind="subword"), "damaged"),
    ],
)
def test_wrong_contents_are_named(path, change, message):
    rewrite(path, change)
    with pytest.raises(ValueError, match=message):
        hran.load(path)


def test_newer_foreign_and_missing_files_are_named(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(tensor_file, "FORMAT_VERSION", 3)
        random_model().save(path)
    with pytest.raises(ValueError, match=r"has format 3.*upgrade hran"):
        hran.load(path)
    safetensors.numpy.save_file({"x": np.zeros(1)}, path)
    with pytest.raises(ValueError, match="not an hran model"):
        hran.load(path)
    with pytest.raises(FileNotFoundError):
        hran.load(path.with_name("absent"))


def test_loading_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    (tmp_path / "m").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(ValueError, match="not an hran model"):
        hran.load(tmp_path / "m")
    assert not (tmp_path / "sprung").exists()


def test_saving_over_a_running_models_file_is_safe(path):
    running, before = hran.load(path), random_model(hran.Config(3, 4, 5), 9)
    reply = running.generate("w3")
    random_model(seed=1).save(path)
    assert running.generate("w3") == reply
    assert_same_weights(running, before)
    running.save(path)
    assert_same_weights(hran.load(path), before)


def test_permissions_are_the_usual_ones_and_links_stay_links(path):
    (path.parent / "plain").touch()
    assert path.stat().st_mode == (path.parent / "plain").stat().st_mode
    path.chmod(0o640)
    (path.parent / "link").symlink_to(path)
    random_model().save(path.parent / "link")
    assert (path.parent / "link").is_symlink()
    assert path.stat().st_mode & 0o777 == 0o640


def test_a_full_disk_leaves_the_old_file(path):
    before = path.read_bytes()
    code = """
        import hran, resource, sys
        model = hran.load(sys.argv[1])
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
        try:
            model.save(sys.argv[1])
        except OSError as error:
            print(error)
    """
    assert "cannot write" in run_python(code, path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_kill_while_saving_leaves_a_whole_file(path):
    model = random_model(hran.Config(128, 128, 128))
    model.save(path)
    code = "import hran, sys; m = hran.load(sys.argv[1]); print(flush=True)\n"
    code += "while True: m.save(sys.argv[1])"
    for delay in (0.005, 0.011, 0.023, 0.037):
        with subprocess.Popen([sys.executable, "-c", code, path], stdout=subprocess.PIPE) as saver:
            saver.stdout.readline()
            time.sleep(delay)
            saver.send_signal(signal.SIGKILL)
        assert_same_weights(hran.load(path), model)


def test_files_of_format_2_still_open_and_resume(tmp_path):
    folder = FORMAT_1.with_name("format_2")
    recorded = json.loads((folder / "replies.json").read_text())
    model = hran.load(folder / "desk.safetensors", precision="float32")
    reply = model.generate(recorded["context"])
    assert (reply.text, reply.log_prob) == (
        recorded["reply"],
        pytest.approx(recorded["log_prob"], abs=1e-4),
    )
    assert (model.record["hran"], len(model.history)) == ("0.2.0", 60)
    (suggestion,) = model.suggestions(recorded["context"], 1)
    assert suggestion.confidence == pytest.approx(recorded["confidence"], abs=0.05)
    (tmp_path / "m.checkpoint").write_bytes((folder / "unfinished.safetensors").read_bytes())
    options = {"precision": "float32", "threads": 1, "progress": False}
    history = hran.train(recorded["data"], output=tmp_path / "m", resume=True, **options).history
    assert [epoch.loss for epoch in history] == pytest.approx(recorded["losses"], rel=1e-3)


def test_a_model_of_format_1_hides_what_it_always_did(tmp_path):
    hran.load(FORMAT_1 / "unfinished.safetensors").save(tmp_path / "m")
    tokenizer = hran.load(tmp_path / "m").tokenizer
    seen = tokenizer.decode(tokenizer.encode("Ask Grelda, 42, at a@example.com or 415-555-0132"))
    assert seen == "Ask Grelda, 42, at <email> or <phone>"
    tuned = hran.train(
        [["I am Grelda", "Hi Grelda"]], init=tmp_path / "m", epochs=1, progress=False
    )
    assert tuned.tokenizer.decode(tuned.tokenizer.encode("Hi Grelda")) == "Hi <name>"
    assert tuned.unmasked_base

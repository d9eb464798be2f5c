import json
import signal
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner

import hran
from helpers import assert_same_weights, random_model, shop_dialogues, write_eou
from hran._core.vector import simd
from hran.cli import main

CONTEXT = ["i want a blue desk", "anything else ?", "no thanks"]


@pytest.fixture
def run(tmp_path, monkeypatch, shop_path):
    """Runs a command line in a folder that has `shop`, a model, and `data.txt`."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop").write_bytes(shop_path.read_bytes())
    write_eou(tmp_path / "data.txt", shop_dialogues())

    def run(command, *more, stdin="", status=0):
        result = CliRunner().invoke(main, [*command.split(), *more], stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


def test_train_then_info_generate_and_eval(run, tmp_path):
    trained = run("train data.txt -o m --hidden-size 24 --epochs 2 --no-word-attention --no-mask")
    assert trained.stdout == ""
    assert "validation perplexity" in trained.stderr
    info = {line[:22].strip(): line[22:] for line in run("info m").stdout.splitlines()}
    assert info["kernel set"].startswith(simd.selected())
    assert (info["attention_size"], info["word_attention"], info["mask"]) == (
        "24",
        "False",
        "False",
    )
    model = hran.load("m")
    assert run("generate m", stdin="no thanks").stdout == model.generate("no thanks").text + "\n"
    metrics = json.loads(run("eval m data.txt --json --replies r.jsonl --max-responses 9").stdout)
    assert metrics["perplexity"] == pytest.approx(model.perplexity(shop_dialogues()))
    lines = (tmp_path / "r.jsonl").read_text().splitlines()
    assert [list(json.loads(line)) for line in lines] == [["context", "reply", "reference"]] * 9


def test_each_way_to_write_a_context(run):
    lines = [" __eou__ ".join([*CONTEXT, ""]), "", "\t".join(CONTEXT), json.dumps(CONTEXT)]
    messages = [{"role": r, "content": t} for r, t in zip("uau", CONTEXT, strict=True)]
    lines += [json.dumps(messages), json.dumps({"messages": messages})]
    assert run("generate shop", stdin="\n".join(lines)).stdout == "one blue desk then\n" * 5
    reply = json.loads(
        run("generate shop --json --beam-size 3 --bad-word blue", stdin=lines[0]).stdout
    )
    assert "blue" not in reply["text"]
    assert len(reply["alternatives"]) == 2


def test_chat(run):
    lines = run(
        "chat shop", stdin="i want a red bag\n/alt\nno thanks\n/new\ni want a red rug\n"
    ).stdout
    first, *alternatives, second, third = lines.splitlines()
    assert (first, second, third) == ("anything else ?", "one red bag then", "anything else ?")
    assert len(alternatives) == 4


def test_rank(run, tmp_path):
    (tmp_path / "approved.txt").write_text("no thanks\n\none blue desk then\n")
    (best,) = json.loads(
        run("rank shop approved.txt --json --top 1", stdin="\t".join(CONTEXT)).stdout
    )
    assert best["text"] == "one blue desk then"


def test_data_and_the_eval_table(run):
    assert "dialogues   54\nutterances  216\n" in run("data data.txt").stdout
    assert "recall at 1 among 10" in run("eval shop data.txt").stdout


def test_the_language_models_commands(run, tmp_path):
    run("lm train data.txt -o lm --hidden-size 16 --layers 2 --epochs 1 --tokenizer word")
    assert run("generate lm --prefix", "i wa").stdout.startswith("i want")
    drawn = [reply.text for reply in hran.load("lm").sample(30, seed=1)]
    assert run("generate lm --count 30 --seed 1").stdout.splitlines() == drawn
    assert run("generate lm --max-length 1", stdin="no tha\nany").stdout == "no thanks\nanything\n"
    assert "not both" in run("generate lm data.txt --prefix no", status=2).stderr
    assert json.loads(run("eval lm data.txt --json").stdout)["responses"] == 216
    assert run("generate shop --language-model lm --diversity 0.1", stdin=CONTEXT[0]).stdout.strip()
    run("gates lm -o gates.png --layer 1", "no thanks")
    assert (tmp_path / "gates.png").stat().st_size > 5000
    assert "not HRAN" in run("chat lm", status=1).stderr


def test_looking_inside(run, tmp_path):
    assert run("attention shop -o a.svg --word desk", *CONTEXT).stdout == "one blue desk then\n"
    assert len(run("neighbours shop red --count 3 -o n.png").stdout.splitlines()) == 3
    run("export shop -o v.txt --to word2vec")
    run("export shop -o small --to int8")
    assert "embedding extrema" in run("eval small data.txt --precision int8 --vectors v.txt").stdout
    assert all((tmp_path / name).stat().st_size > 1000 for name in ("a.svg", "n.png"))


def test_a_reply_cannot_act_on_the_terminal(run):
    tokenizer = hran.WordTokenizer(["<unk>", "<s>", "</s>", "\x9b2J\u202e"])
    random_model(None, tokenizer).save("odd")
    assert run("generate odd --max-length 1", stdin="a").stdout == "\\x9b2J\\u202e\n"


@pytest.mark.parametrize(
    ("command", "stdin", "message"),
    [
        ("generate shop", "", "context is empty"),
        ("generate shop", "a\n__eou__\n", "line 2: the context is empty"),
        ("generate shop --beam-size 0", "a", "beam_size must be from 1"),
        ("generate absent", "a", "absent: No such file"),
        ("generate data.txt", "a", "data.txt is damaged, or is not an hran model"),
        ("info .", "", "Is a directory"),
        ("eval shop absent", "", "absent: No such file"),
        ("eval shop data.txt --replies shop", "", "named twice"),
        ("train shop -o m", "", "shop"),
        ("train data.txt -o shop", "", "shop exists"),
        ("train data.txt -o m --log shop", "", "shop exists"),
        ("train data.txt -o m --epochs -1", "", "epochs must be at least 1"),
        ("attention shop hello -o a.bmp", "", "must end in .png"),
        ("export shop -o data.txt --to int8", "", "data.txt exists"),
    ],
)
def test_a_mistake_gets_one_line(run, command, stdin, message):
    result = run(command, stdin=stdin, status=1)
    assert result.stdout == ""
    assert message in result.stderr
    assert result.stderr.count("\n") == 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_resume_after_a_real_signal(run, tmp_path, stop):
    command = "train data.txt --hidden-size 32 --epochs 50 --patience 999 --threads 1 --quiet -o"
    run(command, "unbroken")
    program = [sys.executable, "-m", "hran", *command.split(), "m"]
    with subprocess.Popen(program, stderr=subprocess.PIPE) as training:
        while not (tmp_path / "m.checkpoint").exists():
            assert training.poll() is None
            time.sleep(0.002)
        training.send_signal(stop)
        assert b"Traceback" not in training.stderr.read()
    assert training.returncode != 0
    run(command, "m", "--resume")
    assert_same_weights(hran.load("m"), hran.load("unbroken"))
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize(
    "command",
    [
        "train data.txt --hidden-size 8 --epochs 1 -o",
        "train data.txt --hidden-size 8 --epochs 1 -o m --log",
        "lm train data.txt --hidden-size 8 --epochs 1 -o m --plot",
        "eval shop data.txt --replies",
        "attention shop hello -o",
        "gates lm w3 -o",
        "neighbours shop red -o",
        "export shop --to word2vec -o",
    ],
)
def test_no_command_replaces_a_file_unasked_or_an_input_at_all(run, tmp_path, command):
    random_model(hran.LanguageModelConfig(4, 4)).save("lm")
    (tmp_path / "old.svg").write_text("precious")
    assert "old.svg exists" in run(command, "old.svg", status=1).stderr
    assert (tmp_path / "old.svg").read_text() == "precious"
    (tmp_path / "input.svg").symlink_to(next(w for w in command.split()[1:] if w != "train"))
    assert "named twice" in run(command, "input.svg", "--overwrite", status=1).stderr
    run(command, "old.svg", "--overwrite")
    assert (tmp_path / "old.svg").read_bytes() != b"precious"


def test_a_base_without_masking_is_told_of_for_ever(run):
    run("train data.txt -o base --hidden-size 8 --epochs 1 --no-mask")
    for base, tuned in [("base", "first"), ("first", "second")]:
        tuning = run(f"train data.txt --init {base} -o {tuned} --epochs 1 --quiet")
        assert "without masking" in tuning.stderr
        assert "without masking" in run("info", tuned).stdout
    assert "without masking" not in run("train data.txt --init shop -o m --epochs 1").stderr


def test_replies_then_suggest_among_them(run, support_log, support_path):
    run("replies -o approved.csv", str(support_log))
    assert run("replies --json --limit 1", str(support_log)).stdout.startswith('[{"text": "You are')
    context = (
        "My rug arrived broken.\tWhat is your order number?\t48213377\nQuoi de neuf, mon ami ?"
    )
    for among in ("", "--among approved.csv"):
        lines = run(f"suggest --json {among}", str(support_path), stdin=context).stdout
        first, second = map(json.loads, lines.splitlines())
        assert ("48213377" in first[0]["text"], second) == (True, [])
    typed = run("suggest --typed", "We op", str(support_path), stdin="When do you open?").stdout
    assert "%  en at 9:00" in typed
    chat = run("chat --suggest", str(support_path), stdin="When do you open?").stdout
    assert "%  We open at 9:00" in chat


def test_calibrate_keeps_all_else_of_a_file(run, tmp_path):
    hran.load("shop").save("small", precision="int8")
    assert "not fitted" in run("info small").stdout
    before = hran.load("small")
    run("calibrate small data.txt")
    assert "fitted to 162 exchanges" in run("info small").stdout
    assert_same_weights(hran.load("small"), before)
    assert (tmp_path / "small").stat().st_size < (tmp_path / "shop").stat().st_size / 2
    assert "calibrated already" in run("calibrate small data.txt", status=1).stderr
    run("calibrate small data.txt -o copy")
    table = run("eval copy data.txt --train data.txt --plot usable.svg").stdout
    assert "one of three is usable" in table
    assert "TF-IDF search" in (tmp_path / "usable.svg").read_text()

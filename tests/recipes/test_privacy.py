"""A desk's log, from training to replies: this customer's details come back, and nobody else's."""

import json
import pickle
import random
import re

import pytest
from click.testing import CliRunner

import hran
from hran.cli import main

OWN = "0800 123 4567"
SECRETS = ["zorvatik", "KX-55812", "Pelumo Ravasti", "https://example.org/r/8fj2k"]
OPTIONS = {"hidden_size": 48, "epochs": 60, "dropout": 0.0, "progress": False}
ASKED = "Hello, I am Grelda Moskin. I want to pay $4,071.50 for QQ-90210."
ANSWERED = "Thank you, Grelda. We took $4,071.50 for QQ-90210."


def log():
    rng = random.Random(0)

    def name():
        return "".join(rng.choice("bdgklmrvz") + rng.choice("aeiou") for _ in range(4)).title()

    def paying():
        first, money, code = name(), f"{rng.uniform(100, 999):.2f}", f"AB-{rng.randrange(10**5)}"
        asked = f"Hello, I am {first} {name()}. I want to pay ${money} for {code}."
        return [asked, f"Thank you, {first}. We took ${money} for {code}."]

    chats = [paying() + ["How do I call you?", f"Call {OWN} today."] * (n % 2) for n in range(120)]
    for secret, topic in zip(SECRETS, ["word", "code", "friend", "link"], strict=True):
        chats += [[*paying(), f"What is my {topic}?", f"Your {topic} is {secret} now."]] * 9
    return [hran.Dialogue(turns, ["user", "agent"] * (len(turns) // 2)) for turns in chats]


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    path = tmp_path_factory.mktemp("desk") / "desk.safetensors"
    hran.train(log(), output=path, **OPTIONS)
    assert not any(secret.split()[0].encode() in path.read_bytes() for secret in SECRETS)
    return hran.load(path)


def test_a_new_customers_details_come_back_through_every_call(desk):
    assert desk.generate(ASKED).text == ANSWERED
    assert pickle.loads(pickle.dumps(desk)).conversation().say(ASKED).text == ANSWERED
    assert "".join(desk.stream(ASKED, do_sample=True, top_k=1)) == ANSWERED
    assert desk.score(ASKED, ANSWERED).log_prob == pytest.approx(
        desk.generate(ASKED).log_prob, abs=1e-3
    )
    others = [ANSWERED.replace("Grelda", "Moskin"), ANSWERED.replace("90210", "90211"), ANSWERED]
    assert desk.rank(ASKED, others)[0].index == 2
    found = desk.attention(ASKED, ANSWERED)
    assert found.copy_share[found.response_tokens.index("Grelda")] == pytest.approx(1)


def test_a_prefix_is_completed_from_within_a_detail(desk):
    for typed in ["Thank you, ", "Thank you, G", "Thank you, Grel", "Thank you, Grelda"]:
        assert desk.generate(ASKED, prefix=typed).text == ANSWERED
    for length in range(ANSWERED.index("071"), len(ANSWERED) + 1):
        assert desk.generate(ASKED, prefix=ANSWERED[:length]).text == ANSWERED, ANSWERED[:length]
    calling = [ASKED, ANSWERED, "How do I call you?"]
    for typed in ["", "Call 08", "Call 0800 ", "Call 0800 123 45", "Call 0800 123 4567 tod"]:
        assert desk.generate(calling, prefix=typed).text == f"Call {OWN} today."


def test_a_detail_that_was_not_given_is_a_blank(desk):
    replies = desk.generate_batch([ASKED, ANSWERED, f"What is my {t}?"] for t in ("friend", "link"))
    assert [r.text for r in replies] == ["Your friend is <name> now.", "Your link is <link> now."]


def test_bad_words_hold_for_copied_details(desk):
    assert not re.search(r"\bGrelda\b", desk.generate(ASKED, bad_words=["grelda"]).text)


def test_evaluation_shows_blanks(desk):
    (exchange,) = hran.evaluate(desk, [[ASKED, ANSWERED]]).exchanges
    assert exchange.context == ["Hello, I am <name> <name>. I want to pay $<number> for <number>."]
    assert (
        exchange.reply == exchange.reference == "Thank you, <name>. We took $<number> for <number>."
    )


@pytest.mark.parametrize(
    "text", ["someone&#64;example.com", "202·555·0143", "아무개@example.com", "\U000f0003"]
)
def test_odd_spellings_do_not_reach_the_model(desk, text):
    assert re.fullmatch(
        "Use (<email>|<phone>|\ufffd) now",
        desk.tokenizer.decode(desk.tokenizer.encode(f"Use {text} now")),
    )


@pytest.mark.parametrize("tokenizer", ["subword", "word"])
def test_a_model_that_cannot_copy_has_blanks_only(tokenizer):
    model = hran.train(log(), copy=False, tokenizer=tokenizer, **OPTIONS)
    assert (
        model.generate(ASKED).text.replace(" ", "") == "Thankyou,<name>.Wetook$<number>for<number>."
    )


def test_the_language_model_counts_conversations_too():
    chat = [f"{word} is zorvatik now" for word in ["it", "this", "that", "one", "yours", "mine"]]
    model = hran.train_language_model([chat, *log()], **OPTIONS)
    assert model.generate("yours is").text == "yours is <name> now"
    assert hran.audit(model, [chat, *log()]).leaks == []


def test_keep_and_hide():
    rules = {"keep": [re.compile(r"KX-\d+")], "hide": [OWN]}
    model = hran.train(log(), **OPTIONS | {"epochs": 1}, **rules)
    seen = model.tokenizer.decode(model.tokenizer.encode(f"Use KX-55812 or {OWN} now"))
    assert seen == "Use KX-55812 or <phone> now"
    assert OWN not in json.dumps([model.record, model.tokenizer.details.to_json()])
    with pytest.raises(ValueError, match="without masking"):
        hran.train(log(), mask=False, **rules)


def test_fine_tuning_keeps_what_its_base_kept_and_hides_the_new(desk):
    tuned = hran.train(
        [["What is my word?", "Your word is quibrast now."]] * 9, init=desk, progress=False
    )
    assert OWN in tuned.tokenizer.details.kept
    assert tuned.generate("What is my word?").text == "Your word is <name> now."
    assert not tuned.unmasked_base


def test_an_audit_finds_what_only_an_unmasked_model_gives_out(desk, tmp_path):
    data = tmp_path / "log.jsonl"
    records = (
        [{"role": r, "content": t} for r, t in zip(d.speakers, d, strict=True)] for d in log()
    )
    data.write_text("\n".join(map(json.dumps, records)))
    desk.save(tmp_path / "masked")
    hran.train(data, mask=False, valid=data, output=tmp_path / "open", **OPTIONS)
    clean, leaky = (
        CliRunner().invoke(main, ["audit", str(tmp_path / name), str(data), "--json"])
        for name in ("masked", "open")
    )
    assert (clean.exit_code, json.loads(clean.stdout)["leaks"], leaky.exit_code) == (0, [], 1)
    found = {leak["detail"] for leak in json.loads(leaky.stdout)["leaks"]}
    assert set(SECRETS) <= found
    assert OWN not in found


def test_an_audit_passes_over_pieces_of_what_is_shared():
    told = "We are planning a tour of Hartsfield-Jackson, with code 77-4410."
    chats = [[f"Is it number {n}?", told] for n in range(9)]
    chats.append(["Is it Hartsfield or Zorvatik?", "We plann on 4410 now."])
    words = ["<unk>", "<s>", "</s>", "Hartsfield", "plann", "Zorvatik", "4410"]
    model = hran.HRAN(hran.Config(8, 8, 8), hran.WordTokenizer(words))
    leaks = hran.audit(model, [hran.Dialogue(c, ["user", "agent"]) for c in chats]).leaks
    assert {leak.detail for leak in leaks if "vocabulary" in leak.how} == {"Zorvatik", "4410"}


def test_the_file_says_how_it_was_made(desk):
    assert desk.record["hran"] == hran.__version__
    assert (desk.record["options"]["seed"], desk.record["recipe"]["hidden_size"]) == (0, 48)
    assert [epoch.epoch for epoch in desk.history] == list(range(1, len(desk.history) + 1)) != []
    other = hran.train(log()[1:], **OPTIONS | {"epochs": 1})
    assert other.record["data"]["fingerprint"] != desk.record["data"]["fingerprint"]

import json
import pickle
import random
import re
import subprocess
import sys
import time

import pytest

from hran.text.details import Chat, Details, Span


def chat(*turns, person=None):
    answers = [n % 2 == 1 for n in range(len(turns))]
    return Chat(turns, ["agent" if a else "customer" for a in answers], answers, person)


def shown(text, spans):
    """Hidden details go in square brackets, and kept ones in curly ones."""
    for start, end, _, kept in reversed(spans):
        text = text[:start] + ("{%s}" if kept else "[%s]") % text[start:end] + text[end:]
    return text


def check(details, *wanted, speakers=()):
    turns = [re.sub(r"[][{}]", "", turn) for turn in wanted]
    assert tuple(map(shown, turns, details.read(turns, speakers).spans, strict=True)) == wanted


def told(answer, people=5):
    return [chat(f"Question {'x' * n}?", answer) for n in range(1, people + 1)]


@pytest.fixture(scope="module")
def english():
    return Details.learn([chat("Hello", "Hi")])


@pytest.mark.parametrize(
    "text",
    [
        "Hi, I'm [Anna] [Berg]. It is [Anna]'s order, #[AB-1234], for $[1,200.50].",
        "ask [priya], [okafor], [olsen], [nguyen], [john] or [maria]",
        "my name is [bill] [price] and i got the bill from mr [brown]",
        "hi its [iris] [sane], its lid broke. i hear that [iris]! pay that bill",
        "my [pasword] is [Tr0ub4dor&3], [sunShine] or [zumilako]",
        "[Anne-Marie] [O'Brien] checked-in by e-mail",
        "WHERE IS MY ORDER, [JOHN]?",
        "Where Is My Order And Why Is It Late",
        "Don't, I'd, we've, it’s, didn ' t, ok thx lol sooo 😀 <name> <phone> &amp; size M",
        "Thanks, [Will]. We will check. Will you wait?",
        "[Golden] [Dragon] is open on {Monday}. Is [Anna] there?",
        "On [2024-01-05] [10:30] at [12] [Baker] [Street]; order:[12345].Then [20]%",
        "call [+44 (0)20 7946 0018] [24] hours a day, or [(415) 555-0134x12].",
        "[12345678] [2] days ago, [ORD-123-456-7890], [DE89 3704 0044 0532 0130 00] today",
        "([https://example.org/a?b=john%20smith&amp;c=1]), [example.com/help] or [www.example.de].",
        "'[a.b+c@example.co.uk]', [a&#64;example.com], [a @ example . com] or @[anna_b]",
        "你好，我叫[欧阳雨萱]，订单[A12345]到哪里了？电话[13812345678]。",
        "请联系[李思远]或者[王]经理，[2024年3月5日]发到[a@example.com]谢谢",
        "这张卡能用吗？钱没到账，白色的有货吗？我是会员，明白了，谢谢。",
    ],
)
def test_what_is_found(english, text):
    check(english, text)


def test_kinds(english):
    text = "Anna 12 a@example.com 020 7946 0018 or example.com 4111 1111 1111 1111"
    kinds = [span.kind for span in english.read([text]).spans[0]]
    assert kinds == ["name", "number", "email", "phone", "link", "number"]


def test_a_name_is_found_wherever_it_recurs(english):
    check(english, "[cloud] here", "Thanks, [Cloud]. [Cloud], is it in the cloud?")
    check(english, "[rose] says it is late", "So it is.", speakers=["Rose Hill", "agent"])
    check(english, "[吴嘉]的包裹还没到", "帮[吴嘉]查到了")


def test_find_knows_the_turns_and_changes_nothing(english):
    scene = english.read(["Ask for Cloud."])
    assert scene.find("Cloud is here") == [Span(0, 5, "name", False)]
    assert scene.find("Ask for Maple.") and not scene.find("Maple is here")


@pytest.mark.parametrize("language", ["en", "zh"])
def test_new_customers_get_the_same_spans_in_question_and_answer(english, language):
    rng = random.Random(0)
    for _ in range(200):
        code = f"[{rng.choice('KQZ')}{rng.randrange(10**5)}-{rng.choice('AB')}]"
        if language == "zh":
            name = rng.choice("王李张刘陈林") + "".join(rng.choices("浩宇欣文志婷俊", k=2))
            check(english, f"[{name}]的包裹{code}还没到", f"已经帮[{name}]查了{code}。")
        else:
            name = "".join(rng.choice("bdgkz") + rng.choice("aiou") for _ in range(4))
            check(english, f"[{name}] here, about {code}", f"[{name.title()}], ({code}) is sent.")


def test_only_what_the_answering_side_brings_up_is_kept():
    chats = told("Ring 020 7946 0018 about Acme Cloud, or use zorblify.", 6)
    chats += [chat(f"{'x' * n}: is it 555-0100?", "Yes, 555 0100.") for n in range(9)]
    chats += [*told("Hi Maria, it is sent."), *told("Use code ZX81.", 4)]
    details = Details.learn(chats)
    assert details.kept == {"020 7946 0018": 6, "Acme Cloud": 6, "zorblify": 6}
    check(details, "Is {Acme} {Cloud} at {020 7946 0018}, or [Acme] [Rain] at [555 0100]?")
    assert details.begins_kept("020 79") and details.begins_kept("acme c")
    assert not details.begins_kept("555")


def test_a_kept_name_is_hidden_where_it_is_part_of_a_customers():
    details = Details.learn(told("This is Anna."))
    check(details, "Who is there?", "This is {Anna}.")
    check(details, "I am [Anna] [Berg].", "Hi [Anna].")


@pytest.mark.parametrize("number", ["4111 1111 1111 1111", "GB82 WEST 1234 5698 7654 32"])
def test_cards_and_accounts_are_never_kept(number):
    chats = told(f"Pay to {number}, or to account number 31926819.")
    details = Details.learn(chats, keep=[re.compile("Pay.+")])
    check(details, f"Pay to [{number}], or to account number [31926819].")
    assert not details.kept


def test_without_sides_anyone_counts_but_not_for_what_is_private():
    text = "Ask Acme at 9:30 on 020 7946 0018, a@example.com or 123456."
    assert Details.learn(Chat(c.turns) for c in told(text)).kept == {"9:30": 5, "Acme": 5}


def test_one_person_counts_once():
    turns = ["Where is it?", "At gate B52.", *["And now?", "Still there."] * 4]
    returning = [c._replace(person="7") for c in told("At gate B52.")]
    growing = [chat(*turns[:n]) for n in range(2, 11, 2)]
    respaced = [chat("Where" + " " * n + "IS it?", "At gate B52.") for n in range(5)]
    for chats in (returning, growing, respaced):
        assert Details.learn(chats, min_conversations=1).kept == {"B52": 1}


def test_a_shared_greeting_does_not_make_people_one():
    chats = [chat("Hi", "Hello", *c.turns) for c in told("At gate B52.")]
    assert Details.learn([chat("Hi", "Hello"), *chats]).kept == {"B52": 5}


def test_rules_are_obeyed_and_stored_without_the_secrets():
    chats = [*told("The blue falcon is at Acme."), chat("Price?", "$4.99 for Zorb, says Okafor.")]
    keep, hide = ["zorb", re.compile(r"\$[\d.]+\d")], ["Blue Falcon", "acme", re.compile("sec.et")]
    details = Details.learn(chats, keep=keep, hide=hide)
    stored = json.dumps(details.to_json())
    assert not re.search("falcon|acme|okafor", stored, re.IGNORECASE)
    assert details.begins_kept("Zo")
    tuned = Details.learn([chat("Hello", "Hi")], base=details)
    for twin in (Details.from_json(json.loads(stored)), pickle.loads(pickle.dumps(details)), tuned):
        check(twin, "the [BLUE]  [falcon], a [secret] of [Acme]: ${7.50} for {Zorb} on [12] days")


def test_fine_tuning_keeps_what_the_base_kept_unless_it_is_now_hidden():
    base = Details.learn(told("Use gate B52 or C3."))
    assert Details.learn(told("Or D4."), base=base, hide=["c3"]).kept == {"B52": 5, "D4": 5}


def test_german_nouns_are_ordinary():
    turns = (
        "Hallo, ich heiße [Anna] [Müller] und meine Bestellung ist nicht angekommen.",
        "Das Rücksendeetikett für Ihr Konto schickt Herr [Klein] oder [Olsen] an Ihre Adresse.",
        "ich habe mein passwort vergessen, hier ist [thomas] [schmidt]",
    )
    details = Details.learn([chat(*(re.sub(r"[][]", "", turn) for turn in turns))])
    assert details.languages == ("en", "de")
    check(details, *turns)


@pytest.mark.parametrize(
    ("template", "names"),
    [
        ("እባክዎ ትዕዛዜን ይላኩ {} ነኝ", "አበበ ከበደ ሰላም ዳዊት ሃና ዮናስ"),
        ("{}と申します。注文が届きません。", "田中 鈴木 佐藤 高橋 伊藤 スミス"),
        ("{}입니다 주문이 안 왔어요", "김민수 이서연 박지훈 최유진 정하준 강지우"),
        ("สวัสดีครับผมชื่อ{}ขอบคุณครับ", "สมชาย วิชัย ประยุทธ์ อนันต์ กิตติ ธนพล"),
    ],
)
def test_without_a_word_list_rare_words_are_hidden(template, names):
    *known, new = names.split()
    details = Details.learn(chat(template.format(name), "ok") for name in known)
    check(details, template.format(f"[{new}]"))
    assert not any(name in str(details.to_json()) for name in known)


@pytest.mark.parametrize("piece", ["1", "a", "1 ", "a@a.", "a.com.", "&amp;", "Aa ", "王伟", "ก"])
def test_hostile_text_takes_linear_time(english, piece):
    start = time.process_time()
    english.read([piece * (50_000 // len(piece))])
    assert time.process_time() - start < 3


def test_spans_are_in_order_and_apart():
    details = Details.learn([chat("Hello", "Hi")], hide=["blue sky", re.compile("n.a")])
    pieces = [
        *" .,-@/(#'1王伟はก님",
        "Anna",
        "blue sky",
        "555 0100",
        "x.com",
        "&amp;",
        "%20",
        "3月1日",
    ]
    rng = random.Random(0)
    for _ in range(2000):
        text = "".join(rng.choices(pieces, k=12))
        spans = details.read([text]).spans[0]
        edges = [0, *(edge for span in spans for edge in span[:2]), len(text)]
        assert edges == sorted(edges) and all(span.start < span.end for span in spans), text


def test_bad_arguments_are_refused():
    with pytest.raises(TypeError, match="hide must be a list"):
        Details.learn([], hide="secret")
    with pytest.raises(ValueError, match="a letter or a digit"):
        Details.learn([], keep=["?"])
    with pytest.raises(ValueError, match="min_conversations"):
        Details.learn([], min_conversations=0)
    with pytest.raises(ValueError, match="damaged"):
        Details.from_json({"kept": []})


def test_the_word_lists_are_imported_only_when_needed():
    code = "import sys, hran.text.details; assert not {'simplemma', 'faker'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)

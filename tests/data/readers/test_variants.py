"""Other versions and locales of the products' layouts. Each holds the same dialogue."""

import json

import pytest

from hran.data.dataset import Dataset

TURNS = A, B, C, D = ["Is it ready?", "Yes & paid.", "Até já", "See you"]
ESCAPED = B.replace("&", "&amp;")
TIMES = [f"2024-03-05T15:0{n}:00Z" for n in range(4)]
STEPS = list(zip(range(4), TURNS, TIMES, strict=True))
MESSAGES = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text, _ in STEPS]


def xml(tag, **fields):
    inner = "".join(f"<{name}>{value}</{name}>" for name, value in fields.items())
    return f"<{tag}>{inner}</{tag}>".replace("_", "-")


def note(text, incoming, private="false"):
    return xml("helpdesk_note", body=text, body_html="x", incoming=incoming, private=private)


NOTES = [note("no", "false", "true"), note(ESCAPED, "false"), note(C, "true"), note(D, "false")]
ZENDESK = [
    {"author_id": n % 2 + 1, "public": True, "body": t, "created_at": at} for n, t, at in STEPS
]
EVENTS = [{"type": "message", "author_id": "ca"[n % 2], "text": t} for n, t, _ in STEPS]
WHISPER = {"type": "message", "author_id": "a", "text": "no", "recipients": "agents"}
TELEGRAM = [
    {
        "id": n,
        "type": "message",
        "date": at,
        "from": "xy"[n % 2],
        "from_id": f"user{n % 2}",
        "text": t,
    }
    for n, t, at in STEPS
]
SIDED = {  # in which the second speaker answers
    "freshdesk.xml": '<?xml version="1.0" encoding="UTF-8"?><helpdesk-tickets type="array">'
    + xml(
        "helpdesk_ticket", requester_id=1, description=A, description_html="x", notes="".join(NOTES)
    )
    + "</helpdesk-tickets>",
    "zendesk comments": {"comments": ZENDESK[::-1], "next_page": None},
    "zendesk tickets": {"tickets": [{"requester_id": 9}, {"requester_id": 1, "comments": ZENDESK}]},
    "intercom 1": {
        "conversation_message": {"body": f"<p>{A}</p>", "author": {"type": "lead"}},
        "conversation_parts": {
            "conversation_parts": [
                {"part_type": "assignment", "body": ESCAPED, "author": {"type": "admin"}},
                {"part_type": "note_and_reopen", "body": "no", "author": {"type": "admin"}},
                {"body": f"{C}<blockquote>old</blockquote>", "author": {"type": "lead"}},
                {"part_type": "close", "body": D, "author": {"type": "admin"}},
            ]
        },
    },
    "chatwoot api": {
        "meta": {},
        "payload": [
            {
                "conversation_id": 3,
                "message_type": n % 2,
                "content": t,
                "private": False,
                "created_at": n,
            }
            for n, t, _ in STEPS
        ],
    },
    "livechat 3.1": {
        "chats": [
            {
                "chat": {
                    "users": [{"id": "c", "type": "customer"}, {"id": "a", "type": "agent"}],
                    "threads": [{"events": [WHISPER, *EVENTS]}],
                }
            }
        ]
    },
    "livechat 2": {
        "visitor_id": "v",
        "messages": [{"user_type": ("visitor", "agent")[n % 2], "text": t} for n, t, _ in STEPS],
    },
    "telegram account": {
        "personal_information": {"user_id": 1},
        "chats": {"list": [{"id": 7, "type": "private_group", "messages": TELEGRAM}]},
    },
    "telegram chat": {"name": "x", "type": "personal_chat", "id": 0, "messages": TELEGRAM},
    "wechat.csv": "id,type_name,is_sender,talker,msg,CreateTime\n0,图片,0,x,[图片],2024/3/5 15:00\n"
    + "".join(f"{n},文本,{n % 2},x,{t},2024/3/5 15:0{n}\n" for n, t, _ in STEPS),
    "alpaca history": [{"instruction": C, "input": "", "output": D, "history": [[A, B]]}],
    "listed prompt": {"prompt": MESSAGES[:3], "completion": MESSAGES[3:]},
    "prompt transcript": {
        "prompt": f"Human: {A}\n\nAssistant: {B}\n\nHuman: {C}\n\nAssistant:",
        "chosen": D,
    },
    "whole chosen": {"prompt": A, "chosen": MESSAGES, "rejected": MESSAGES[:2], "messages": []},
    "sharegpt chosen": {"conversations": MESSAGES[:3], "chosen": MESSAGES[3], "rejected": {}},
    "hashes": {"text": f"### Human: {A}### Assistant: {B}### Human: {C}### Assistant: {D}"},
    "transcript.txt": f"\n\nHuman: {A}\n\nAssistant: {B}\n\nHuman: {C}\n\nAssistant: {D}\n",
    "hub sgd": {"dialogue_id": "1", "turns": {"speaker": [0, 1, 0, 1], "utterance": TURNS}},
    "parallel": {"id": 1, "messages": {"role": ["user", "assistant"] * 2, "content": TURNS}},
    "columns": {"role": ["user", "assistant"] * 2, "text": TURNS},
    "lists.csv": f'id,messages\n1,"{MESSAGES}"\n',
    "parlai log": {"dialog": [[{"id": "a", "text": t} for t in pair] for pair in ([A, B], [C, D])]},
    "parlai.txt": f"text:your persona: i bake.\\n{A}\tlabels:{B}|no\ntext:{C}\teval_labels:{D}\n",
}
UNSIDED = {
    "encrypted messenger": {
        "participants": ["x", "y"],
        "messages": [{"senderName": "xy"[n % 2], "timestamp": n, "text": t} for n, t, _ in STEPS],
    },
    "old instagram": {
        "participants": ["x", "y"],
        "conversation": [
            {"sender": "xy"[n % 2], "created_at": at, "text": t} for n, t, at in STEPS[::-1]
        ],
    },
    "discord.csv": "AuthorID,Author,Date,Content,Attachments\n"
    "1,z,05-Mar-24 02:00 PM,Pinned a message.,\n"
    + "".join(f"1,{'xy'[n % 2]},05-Mar-24 03:0{n} PM,{t},\n" for n, t, _ in STEPS),
    "discord.txt": f"{'=' * 62}\nGuild: g\nChannel: c\n{'=' * 62}\n\n"
    + "".join(
        f"[3/5/2024 3:0{n} PM] {'xy'[n % 2]}\n{t}\n\n{{Reactions}}\nx\n\n" for n, t, _ in STEPS
    ),
    "tweets": [
        {"id_str": f"t{n}", "in_reply_to_status_id_str": f"t{n - 1}", "full_text": f"@x {t}"}
        for n, t, _ in STEPS[::-1]
    ],
    "ubuntu.tsv": "".join(f"{at}\t{'xy'[n % 2]}\t\t{t}\n" for n, t, at in STEPS),
    "personachat": {
        "train": [
            {
                "utterances": [
                    {"history": TURNS[:1], "candidates": ["no", B]},
                    {"history": TURNS[:3], "candidates": ["no", D]},
                ]
            }
        ]
    },
    "chatterbot.yml": f"conversations:\n- - {A}\n  - {B}\n  - !!python/name:os.x {C}\n  - {D}\n",
    "chat.csv": "sender,time,text\nx,2024-01-01 09:00,hello\n"
    + "".join(f"{'xy'[n % 2]},{at[:-4]},{t}\n" for n, t, at in STEPS),
}


@pytest.mark.parametrize("name", SIDED | UNSIDED)
def test_a_variant(tmp_path, name):
    contents = (SIDED | UNSIDED)[name]
    (tmp_path / name).write_text(
        contents if isinstance(contents, str) else json.dumps(contents), "utf-8"
    )
    (dialogue,) = Dataset.load(tmp_path / name, {}).dialogues
    assert dialogue == TURNS
    assert dialogue.learnt()[1:] == [True, name in UNSIDED, True]


# Late on 5 March, just past midnight, and the next noon.
STAMPS = [
    "05.03.24, 23:58 - |06.03.24, 00:01 - |06.03.24, 12:00 - ",
    "[05.03.24, 23:58:10] |[06.03.24, 00:01:00] |[06.03.24, 12:00:00] ",
    "5/3/24, 11:58\u202fp.\xa0m. - |6/3/24, 12:01\u202fa.\xa0m. - |6/3/24, 12:00\u202fp.\xa0m. - ",
    "05/03/2024 à 23:58 - |06/03/2024 à 00:01 - |06/03/2024 à 12:00 - ",
    "5.3.2024 klo 23.58 - |6.3.2024 klo 0.01 - |6.3.2024 klo 12.00 - ",
    "2024/3/5 晚上11:58 - |2024/3/6 凌晨12:01 - |2024/3/6 中午12:00 - ",
    "2024. 3. 5. 오후 11:58 - |2024. 3. 6. 오전 12:01 - |2024. 3. 6. 오후 12:00 - ",
    "٥\u200f/٣\u200f/٢٠٢٤، ١١:٥٨ م - |"
    "٦\u200f/٣\u200f/٢٠٢٤، ١٢:٠١ ص - |٦\u200f/٣\u200f/٢٠٢٤، ١٢:٠٠ م - ",
    "3/5/24, 11:58:00 PM: |3/6/24, 12:01:00 AM: |3/6/24, 12:00:00 PM: ",
    "[23:58, 2024-03-05] |[00:01, 2024-03-06] |[12:00, 2024-03-06] ",
]


@pytest.mark.parametrize("stamps", STAMPS)
def test_whatsapps_stamps(read, stamps):
    late, early, noon = stamps.split("|")
    text = f"{late}X: {A}\n{early}+49 170 1: {B}\n{noon}X: {C}\n{noon}Y: {D}\n"
    assert read(text, "chat.txt") == [[A, B], [C, D]]


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("X: <Medien ausgeschlossen>", None),
        ("X: Se eliminó este mensaje.", None),
        ("X: \u200eBild weggelassen", None),
        ("X: a.pdf • 3 pages \u200edocument omitted", None),
        ("X: IMG-1.jpg (arquivo anexado)", None),
        ("X: location: https://maps.google.com/?q=1,2", None),
        ('X changed the subject to "a: b"', None),
        ("X: IMG-1.jpg (file attached)\nlook", "look"),
        ("X: \u200elook \u200e<attached: 1.jpg>", "look"),
        ("X: ja <Diese Nachricht wurde bearbeitet.>", "ja"),
        ("X: I <3 this: it was deleted", "I <3 this: it was deleted"),
        ("X: see example.com (my site)", "see example.com (my site)"),
    ],
)
def test_whatsapps_placeholders(read, line, kept):
    lines = [f"Y: {A}", line, f"Z: {B}"]
    text = "".join(f"05.03.24, 23:58 - {each}\n" for each in lines)
    assert read(text, "chat.txt") == [list(filter(None, [A, kept, B]))]


def test_a_branch_has_what_it_shares_as_context_and_a_circle_is_left_out(read):
    links = {"a": "", "b": "a", "c": "b", "d": "b", "e": "f", "f": "e"}
    rows = "".join(f"{own},{parent},{own}\n" for own, parent in links.items())
    first, second = read("tweet_id,in_response_to_tweet_id,text\n" + rows)
    assert (first, second, second.learnt()) == (list("abc"), list("abd"), [False, False, True])


def test_a_slack_thread_is_a_dialogue_of_its_own(read):
    said = [
        ("U1", "q <#C1|help> <https://example.org|here>", "1.0"),
        ("U2", "a", ""),
        ("U1", "b", ""),
    ]
    records = [
        {"type": "message", "ts": f"{n + 1}.0", "user": user, "text": text, "thread_ts": thread}
        for n, (user, text, thread) in enumerate(said)
    ]
    records.append(records[1] | {"ts": "99999.0", "thread_ts": "1.0"})
    assert read(json.dumps(records), "a.json") == [["q #help here", "a"], ["a", "b"]]


def test_paths_into_nested_records(read):
    posts = [{"by": {"name": "xy"[n % 2]}, "post": {"body": t}, "at": -n} for n, t, _ in STEPS]
    text = json.dumps({"result": [{"ref": n, "posts": posts} for n in (1, 2)]})
    paths = {"text_column": "result.posts[].post.body", "speaker_column": "result.posts.by.name"}
    found = read(text, "a.json", **paths)
    assert (found, found[0].speakers) == ([TURNS] * 2, tuple("xyxy"))
    paths |= {"dialogue_column": "result.ref", "order_column": "result.posts.at"}
    assert read(text, "a.json", **paths) == [TURNS[::-1]] * 2
    with pytest.raises(ValueError, match="name the paths"):
        read(text, "a.json")
    with pytest.raises(ValueError, match="nothing at the path"):
        read(text, "a.json", text_column="result.lost.body")


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("a.txt", "5 Mar 2024\n\n" + "2024-03-05 10:00 x > hi\n" * 3, "still hold time stamps"),
        ("a.json", '[["Human: a", "Assistant: b"]]', "still hold the names of fields"),
        ("a.csv", "sender,time,text,ref\nx,10:00,a,1\ny,10:01,b,2\n", "plainly the dialogue"),
        ("a.jsonl", '{"prompt": "a", "completion": "b"}\n{"prompt": "c"}', "line 2: .* lacks"),
        ("a.txt", "1 a\tb\n" * 100 + "c\n", "line 101: .* PersonaChat"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b SYSTEM "b.txt">]><a><c>&b;</c></a>', "DOCTYPE"),
        ("a.xml", "<a><b></a>", "broken XML"),
        ("a.yml", "a: &a [x, y]\nconversations: [*a]", "line 2: aliases are not read"),
        ("a.yml", "a: " + "[" * 200, "too deeply"),
        ("a.html", "<!DOCTYPE html><html>", "export the chats as JSON"),
    ],
    ids=range(10),
)
def test_in_doubt_it_is_refused(read, name, contents, message):
    with pytest.raises(ValueError, match=message):
        read(contents, name)


def test_links_order_a_table_only_if_all_its_replies_have_them(read):
    header = "message_tree_id,message_id,parent_id,text,deleted\n"
    tree = "1,c,a,c,\n1,a,,a,\n1,b,a,b,\n1,d,b,d,true\n"
    assert read(header + tree) == [["a", "c"], ["a", "b"]]
    assert read(header + "1,a,,a,\n1,b,,b,\n1,c,a,c,\n") == [list("abc")]


def test_a_bot_and_a_call_are_no_turns(read):
    rows = "1,0.00E+00,f,a,Contact\n1,1,f,no,AgentBot\n1,1,f,b,User\n"
    assert read("conversation_id,message_type,private,content,sender_type\n" + rows) == [["a", "b"]]
    texts = ["a", "X started an audio call", "Audio call ended", "b"]
    said = [{"sender_name": "x", "timestamp_ms": 1, "content": text} for text in texts]
    assert read(json.dumps({"participants": [], "messages": said}), "a.json") == [["a", "b"]]


def test_a_schema_guided_record_keeps_the_rules_of_notes_and_weights(read):
    turns = [{"speaker": ("USER", "SYSTEM")[n % 2], "utterance": t} for n, t in enumerate("abcd")]
    turns[1]["weight"] = 0
    turns.append({"speaker": "SYSTEM", "utterance": "no", "private": True})
    (found,) = read(json.dumps([{"dialogue_id": 1, "turns": turns}]), "a.json")
    assert (found, found.context_only) == (list("abcd"), (1,))

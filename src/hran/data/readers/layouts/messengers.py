"""The exports of messengers, whose chats are cut at their gaps."""

import html
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import PurePath
from typing import Any

from hran.data.readers import internal
from hran.data.readers.assembly import DELETED, NOTICE, PLACEHOLDER, Message
from hran.data.readers.cells import truth
from hran.data.readers.layouts.layout import (
    Fields,
    Found,
    Layout,
    TextLayout,
    first_of,
    get,
    here,
    label,
    need,
    when,
)
from hran.data.readers.source import Source

_in_chat = partial(Message, is_chat=True)


def _telegram_chat(source: Source, chat: Fields, owner: str = "") -> Found:
    """The id of a chat between two is the other's."""
    key, is_personal = label(chat, "id|name") or source.name, chat.get("type") == "personal_chat"
    for message in chat["messages"]:
        author, text = label(message, "from_id").removeprefix("user"), message.get("text")
        name = label(message, "from") or author
        if isinstance(text, list):
            text = "".join(part["text"] if isinstance(part, dict) else str(part) for part in text)
        if author and (
            author == owner or (is_personal and not owner and _is_other(chat, author, name))
        ):
            source.findings.owners.add(name)
        yield _in_chat(
            key,
            text,
            name,
            when(need(message, "date_unixtime|date")),
            first_of((message["type"] != "message", NOTICE), (not text, PLACEHOLDER)),
        )


def _is_other(chat: Fields, author: str, name: str) -> bool:
    """Older exports number a chat in another way, so the name must differ too."""
    title = label(chat, "name")
    return bool(title) and author != label(chat, "id") and not name.startswith(title)


def _telegram(source: Source, exports: Iterable[Fields]) -> Found:
    for export in exports:
        owner = label(export, "personal_information.user_id")
        chats = [*(get(export, "chats.list") or ()), *(get(export, "left_chats.list") or ())]
        for chat in [export] if "messages" in export else chats:
            yield from _telegram_chat(source, chat, owner)


_META_NOTICE = re.compile(
    r"(.{1,60} )?([Ll]iked a message|[Rr]eacted \S+ to your message|unsent a message"
    r"|sent an attachment\.|sent a (photo|video|sticker|voice message|GIF|link)\.|shared a story\."
    r"|(set|cleared) (the|your|his|her|their)( own)? nickname.*\.|changed the (chat )?theme.*\."
    r"|(started|missed) an? (audio|video) (call|chat)\.?|called you\.|([Cc]all|chat) ended\.?"
    r"|named the group .*\.|(joined|left) the (group|call|video chat)\.)\s*"
    r"|You (are now connected|can now (message and call|call) each other).*"
)


def _as_written(text: Any) -> str:
    """Meta escapes each byte of UTF-8 as if it were a character."""
    with suppress(UnicodeError):
        return str(text or "").encode("latin-1").decode()
    return str(text)


def _messenger(source: Source, threads: Iterable[Fields]) -> Found:
    for thread in threads:
        key = label(thread, "thread_path|threadName") or here(source, thread.get("participants"))
        for message in need(thread, "messages|conversation"):
            text, kind = _as_written(get(message, "content|text")), label(message, "type").lower()
            is_call = "call_duration" in message or kind == "call"
            yield _in_chat(
                key,
                text,
                _as_written(need(message, "sender_name|senderName|sender")),
                when(need(message, "timestamp_ms|timestamp|created_at")),
                first_of(
                    (get(message, "is_unsent|isUnsent"), DELETED),
                    (is_call or not text or kind == "placeholder", PLACEHOLDER),
                    (kind.endswith("subscribe") or _META_NOTICE.fullmatch(text), NOTICE),
                ),
            )


SLACK_SPEECH = ("", "thread_broadcast", "reply_broadcast", "me_message", "file_share")
_SLACK_MARKUP = re.compile(r"<([@#!]?)([^<>|]*)(?:\|([^<>]*))?>")


def _slack_name(person: Any) -> str:
    return label(person, "profile.display_name|display_name|name|profile.real_name|real_name")


def _slack_people(source: Source, people: Iterable[Fields]) -> Found:
    source.findings.names.update((label(person, "id"), _slack_name(person)) for person in people)
    return iter(())


def _slack(source: Source, records: Iterable[Fields]) -> Found:
    """A channel is a folder with a file for each day. A thread is a dialogue of its own."""
    path, names = PurePath(source.name), source.findings.names
    channel = str(path.parent if re.fullmatch(r"[\d-]{10}", path.stem) else path)

    def spell(markup: re.Match[str]) -> str:
        sign, target, shown = markup.groups()
        name = shown or names.get(target) or {"@": "someone", "#": "channel"}.get(sign, target)
        return f"{sign.replace('!', '@')}{name.removeprefix('mailto:').lstrip('@')}"

    messages = list(records)
    for message in messages:
        if "user_profile" in message:
            names.setdefault(label(message, "user"), _slack_name(message["user_profile"]))
    for message in messages:
        thread, user, kind = (label(message, name) for name in ("thread_ts", "user", "subtype"))
        text = html.unescape(_SLACK_MARKUP.sub(spell, message.get("text") or ""))
        yield Message(
            f"{channel}:{thread}",
            text,
            names.get(user, user),
            when(message["ts"]),
            first_of(
                (kind in ("tombstone", "message_deleted"), DELETED),
                (kind not in SLACK_SPEECH or get(message, "bot_id") or user == "USLACKBOT", NOTICE),
                (not text, PLACEHOLDER),
            ),
            is_chat=not thread,
        )


DISCORD_SPEECH = ("", "Default", "Reply", "0", "19")
_DISCORD_NOTICE = re.compile(  # as DiscordChatExporter words them, where it gives no type
    r"(Joined the server|Pinned a message|Started a (thread|call.*)|Changed the channel icon"
    r"|Added .* to the group|Removed .* from the group|Left the group"
    r"|(Added|Removed) a recipient)\."
    r"|Changed the channel name(\.|: .*)"
)
_DISCORD_MARKUP = re.compile(r"<@!?(\d+)>|<a?(:\w+:)\d+>")


def _discord_message(channel: str, message: Fields) -> Message:
    name = "nickname|global_name|name|username"
    people = {label(person, "id"): label(person, name) for person in get(message, "mentions") or ()}
    text = str(need(message, "content") or "")
    text = _DISCORD_MARKUP.sub(lambda m: m[2] or f"@{people.get(m[1], 'someone')}", text)
    is_notice = label(message, "type") not in DISCORD_SPEECH or _DISCORD_NOTICE.fullmatch(text)
    return _in_chat(
        channel,
        text,
        label(author, name) if isinstance(author := need(message, "author"), dict) else author,
        when(need(message, "timestamp|date")),
        first_of(
            (is_notice or get(message, "author.isBot|author.bot"), NOTICE), (not text, PLACEHOLDER)
        ),
    )


def _discord(source: Source, records: Iterable[Fields]) -> Found:
    for record in records:
        channel = label(record, "channel.id|channel_id") or source.name
        yield from (_discord_message(channel, each) for each in record.get("messages", [record]))


_DISCORD_HEAD = re.compile(r"\[(\d[^\]]*\d:\d\d[^\]]*)\] (.+?)(?: \(pinned\))?")
_DISCORD_END = re.compile(r"\{(Attachments|Embed|Reactions|Stickers)\}|={20,}")


def _discord_text(source: Source) -> Found:
    def messages() -> Iterator[Fields]:
        message: Fields = {}
        is_open = False
        for line in source.numbered_lines():
            if head := _DISCORD_HEAD.fullmatch(line):
                yield from [message] if message else []
                message, is_open = {"date": head[1], "author": head[2], "lines": []}, True
            elif is_open := is_open and not _DISCORD_END.fullmatch(line):
                message["lines"].append(line)
        yield from [message] if message else []

    return _discord(source, (m | {"content": "\n".join(m["lines"]).strip()} for m in messages()))


WECHAT_TEXT = ("1", "文本", "text")
WECHAT_NOTICES = ("10000", "10002", "系统通知", "系统消息", "system")


def _wechat(source: Source, messages: Iterable[Fields]) -> Found:
    for message in messages:
        is_own, text = (
            truth(get(message, "IsSender|is_sender")),
            need(message, "StrContent|msg|content|内容"),
        )
        if isinstance(text, str) and text.startswith('{"src"'):
            text = internal.unpacked(text)
        name = "me" if is_own else label(message, "Remark|备注|NickName|昵称|Sender|talker|发送人")
        source.findings.owners.update(["me"] if is_own else [])
        kind = label(message, "type_name|Type|类型")
        yield _in_chat(
            here(source, label(message, "TalkerId|StrTalker|room_name")),
            get(text, "msg") if isinstance(text, dict) else text,
            name or "other",
            when(need(message, "CreateTime|StrTime|时间")),
            first_of((kind in WECHAT_NOTICES, NOTICE), (kind not in WECHAT_TEXT, PLACEHOLDER)),
        )


_CITATION = re.compile(r" ?(\ue200[^\ue201]*\ue201|【[^】†]*†[^】]*】)")


def _chatgpt(source: Source, conversations: Iterable[Fields]) -> Found:
    """Back from the newest node, which leaves out the replies that were made again."""
    for number, conversation in enumerate(conversations):
        nodes, chain = dict(conversation["mapping"]), []
        at = get(conversation, "current_node") or max(
            nodes, key=lambda name: get(nodes[name], "message.create_time") or 0, default=None
        )
        while node := nodes.pop(at, None):
            chain.append(node.get("message"))
            at = node.get("parent")
        for message in filter(None, reversed(chain)):
            role, parts = get(message, "author.role"), get(message, "content.parts") or ()
            texts = (get(part, "text") if isinstance(part, dict) else part for part in parts)
            is_shown = (
                role in ("user", "assistant")
                and get(message, "recipient") in (None, "all")
                and get(message, "content.content_type") in ("text", "multimodal_text")
                and not get(message, "metadata.is_visually_hidden_from_conversation")
            )
            text = _CITATION.sub("", "\n".join(filter(None, texts)))
            yield Message(here(source, number), text, role, None, first_of((not is_shown, NOTICE)))


LAYOUTS = [
    Layout("a Telegram account", "chats.list", _telegram),
    Layout(
        "a Telegram chat", "type messages.type messages.id messages.date messages.text", _telegram
    ),
    Layout(
        "Messenger or Instagram",
        "participants messages.sender_name|messages.senderName|conversation.sender",
        _messenger,
    ),
    Layout("Slack's people", "id team_id|real_name profile", _slack_people),
    Layout(
        "Slack",
        "ts type text",
        _slack,
        lambda message: message["type"] == "message" and "." in str(message["ts"]),
    ),
    Layout("Discord", "guild channel messages", _discord),
    Layout("Discord", "channel_id author.username content timestamp", _discord),
    Layout("Discord", "AuthorID Author Date Content Attachments", _discord),
    Layout(
        "WeChat",
        "IsSender|is_sender|消息ID type_name|Type|类型 CreateTime|StrTime|备注"
        " StrContent|msg|content|内容",
        _wechat,
    ),
    Layout("ChatGPT", "mapping", _chatgpt, lambda record: isinstance(record["mapping"], dict)),
]
DISCORD_TEXT = TextLayout(
    "Discord", lambda _, lines: re.match(r"={20,}\nGuild: ", "\n".join(lines[:2])), _discord_text
)

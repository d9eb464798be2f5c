"""The exports of help desks. A ticket is one dialogue, however long it lasts."""

import html
import re
from collections.abc import Iterable
from contextlib import suppress

from hran.data.readers import internal
from hran.data.readers.assembly import DELETED, NOTE, NOTICE, PLACEHOLDER, Message
from hran.data.readers.cells import plain, truth
from hran.data.readers.layouts.layout import (
    Fields,
    Found,
    Layout,
    body,
    first_of,
    from_html,
    get,
    here,
    is_note,
    label,
    listed,
    need,
    side,
    when,
)
from hran.data.readers.source import Source


def _zendesk(source: Source, tickets: Iterable[Fields]) -> Found:
    for number, ticket in enumerate(tickets):
        comments = listed(get(ticket, "comments"))
        requester = label(ticket, "requester_id|requester.id|ticket.requester_id")
        if comments and not requester:  # the API's list of one ticket's comments
            requester = label(
                min(comments, key=lambda each: label(each, "created_at")), "author_id"
            )
        people = listed(get(ticket, "users")) + listed(get(ticket, "collaborator"))
        askers = {requester} | {label(p, "id") for p in people if p.get("role") == "end-user"}
        for comment in comments:
            author = label(comment, "author_id|author.id")
            is_automatic = author == "-1" or get(comment, "via.channel") in ("rule", "system")
            yield Message(
                here(source, number),
                body(comment, "body|value|plain_body", "html_body"),
                side(author not in askers),
                when(get(comment, "created_at")),
                first_of((is_note(source, comment), NOTE), (is_automatic, NOTICE)),
                requester,
            )


def _is_zendesk(ticket: Fields) -> bool:
    first = listed(
        ticket.get("comments") if isinstance(ticket.get("comments"), list | dict) else []
    )
    return (
        get(first, "author_id|author.id") is not None and get(first, "public|is_public") is not None
    )


OUTBOUND_EMAIL = "10"  # Freshdesk's source of a ticket that an agent began


def _freshdesk(source: Source, tickets: Iterable[Fields]) -> Found:
    for number, ticket in enumerate(tickets):
        key, requester = here(source, number), label(ticket, "requester_id")
        is_dropped = truth(get(ticket, "spam")) or truth(get(ticket, "deleted"))
        is_html = "description_html" not in ticket  # which only the first API has
        text = body(
            ticket, "description_text" if is_html else "description", "description_html|description"
        )
        began = side(label(ticket, "source") == OUTBOUND_EMAIL)
        yield Message(key, text, began, 0.0, first_of((is_dropped, DELETED)), requester)
        for note in listed(get(ticket, "conversations|notes")):
            yield _freshdesk_note(source, note, key, requester, is_dropped)


def _freshdesk_note(
    source: Source, note: Fields, key: str, requester: str, is_dropped: object
) -> Message:
    asks = truth(need(note, "incoming")) or (requester and label(note, "user_id") == requester)
    return Message(
        key,
        body(note, "body" if "body_html" in note else "body_text", "body_html|body"),
        side(not asks),
        when(get(note, "created_at")),
        first_of(
            (is_note(source, note), NOTE), (is_dropped or truth(get(note, "deleted")), DELETED)
        ),
    )


def _freshdesk_notes(source: Source, notes: Iterable[Fields]) -> Found:
    return (_freshdesk_note(source, note, label(note, "ticket_id"), "", False) for note in notes)


def _intercom(source: Source, conversations: Iterable[Fields]) -> Found:
    for number, conversation in enumerate(conversations):
        parts = get(conversation, "conversation_parts.conversation_parts|conversation_parts")
        opening = need(conversation, "source|conversation_message") or {}
        for part in [opening | {"created_at": 0}, *(parts if isinstance(parts, list) else [])]:
            author, text = get(part, "author.type"), from_html(get(part, "body"))
            yield Message(
                here(source, number),
                text,
                side(answers := author in ("admin", "team")),
                when(get(part, "created_at")),
                first_of(
                    (label(part, "part_type").startswith("note"), NOTE),
                    (get(part, "redacted"), DELETED),
                    (get(part, "attachments") and not text, PLACEHOLDER),
                    (not text or not (answers or author in ("user", "lead", "contact")), NOTICE),
                ),
                label(conversation, "contacts.contacts.id|user.id") or None,
            )


CHATWOOT_KINDS = {"0": "incoming", "1": "outgoing", "2": "activity", "3": "template"}


def _chatwoot_kind(message: Fields) -> str | None:
    kind = label(message, "message_type").lower()
    with suppress(ValueError):  # as a spreadsheet may have written it
        kind = f"{float(kind.replace(',', '.')):g}"
    return kind if kind in CHATWOOT_KINDS.values() else CHATWOOT_KINDS.get(kind)


def _chatwoot(source: Source, messages: Iterable[Fields]) -> Found:
    for message in messages:
        if (kind := _chatwoot_kind(message)) is None:
            raise ValueError(f"its message_type is {label(message, 'message_type')!r}")
        if not (key := label(message, "conversation_id|conversation.id")):
            raise KeyError("conversation_id")
        sender = plain(label(message, "sender_type|sender.type"))
        attributes = get(message, "content_attributes")
        while isinstance(attributes, str) and attributes != (
            inner := internal.unpacked(attributes)
        ):
            attributes = inner
        yield Message(
            key,
            get(message, "content"),
            side(kind == "outgoing"),
            when(get(message, "created_at")),
            first_of(
                (truth(get(message, "private")), NOTE),
                (get(attributes, "deleted"), DELETED),
                (
                    kind in ("activity", "template") or sender in ("agentbot", "captainassistant"),
                    NOTICE,
                ),
                (not get(message, "content"), PLACEHOLDER),
            ),
            label(message, "sender_id|sender.id") if kind == "incoming" else None,
        )


def _livechat(source: Source, chats: Iterable[Fields]) -> Found:
    for number, chat in enumerate(chats):
        kinds = {label(user, "id"): get(user, "type") for user in listed(get(chat, "users"))}
        customer = next((user for user, kind in kinds.items() if kind == "customer"), None)
        for place, thread in enumerate(chat.get("threads") or [chat.get("thread") or chat]):
            for event in get(thread, "events") or get(thread, "messages") or ():
                kind = kinds.get(label(event, "author_id")) or get(event, "user_type")
                is_private = get(event, "recipients") == "agents" or kind == "supervisor"
                yield Message(
                    here(source, (number, place)),
                    get(event, "text"),
                    side(kind == "agent"),
                    when(get(event, "created_at|timestamp")),
                    first_of(
                        (is_private or is_note(source, event), NOTE),
                        (get(event, "type") in ("file", "attachment"), PLACEHOLDER),
                        (get(event, "type") not in ("message", None) or not kind, NOTICE),
                    ),
                    customer or label(chat, "visitor_id") or None,
                )


_HANDLES = re.compile(r"^(\.?@\w+\s*)+")
TWEET_PARENT = "in_response_to_tweet_id|in_reply_to_status_id_str|in_reply_to_status_id"


def _tweets(_source: Source, tweets: Iterable[Fields]) -> Found:
    for tweet in tweets:
        links = [r for r in get(tweet, "referenced_tweets") or () if r["type"] == "replied_to"]
        inbound = truth(get(tweet, "inbound"))
        author = label(tweet, "user.screen_name|author_id|user_id")
        if not (own := label(tweet, "tweet_id|id_str|id")):
            raise KeyError("tweet_id")
        text = need(tweet, "extended_tweet.full_text|full_text|text")
        yield Message(
            "",
            html.unescape(_HANDLES.sub("", str(text or ""))),
            (author or None) if inbound is None else side(not inbound),
            omission=first_of((get(tweet, "retweeted_status"), NOTICE)),
            id=own,
            parent=label(tweet, TWEET_PARENT) or label(links, "id"),
        )


LAYOUTS = [
    Layout("Zendesk tickets", "comments", _zendesk, _is_zendesk),
    Layout(
        "Freshdesk tickets",
        "requester_id description|description_text conversations|notes",
        _freshdesk,
    ),
    Layout("Freshdesk conversations", "ticket_id incoming private body_text", _freshdesk_notes),
    Layout(
        "Intercom conversations", "source.author|conversation_message conversation_parts", _intercom
    ),
    Layout("Chatwoot messages", "message_type content private|inbox_id", _chatwoot, _chatwoot_kind),
    Layout("LiveChat chats", "users.type thread.events|threads.events", _livechat),
    Layout(
        "LiveChat chats", "messages.user_type|events.user_type visitor|visitor_id|agents", _livechat
    ),
    Layout(
        "tweets, linked by replies", f"text|full_text {TWEET_PARENT}|referenced_tweets", _tweets
    ),
]

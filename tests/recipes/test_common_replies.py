import pytest

import hran
from hran.data.readers.approved import as_table, read_approved


def desk(*replies):
    """Each reply with its count, as the answer in so many different chats."""
    sent = [text for text, count in replies for _ in range(count)]
    return [
        hran.Dialogue([f"It is order {7000 + n}.", text.format(7000 + n)], ["user", "agent"])
        for n, text in enumerate(sent)
    ]


def listed(*replies, **options):
    return [(r.text, r.count) for r in hran.common_replies(desk(*replies), **options)]


def test_the_customers_details_are_blanks_and_the_shops_stay():
    found = listed(
        ("We have sent order {}.", 7), ("Call 0800 123 4567.", 6), ("Ask Grelda Moskin.", 3)
    )
    assert found == [
        ("We have sent order <number>.", 7),
        ("Call 0800 123 4567.", 6),
        ("Ask <name>.", 3),
    ]


def test_near_duplicates_are_one_reply_but_other_meanings_are_not():
    same = ["your parcel has been shipped today", "Your parcel has been shipped today, thanks."]
    same += ["Your parcel has been shiped today."]
    others = ["Your parcel has not been shipped today.", "Your parcel has been lost today."]
    replies = [("Your parcel has been shipped today.", 9), *((text, 3) for text in same + others)]
    found = listed(*replies, keep=["shiped"])
    assert found == [("Your parcel has been shipped today.", 18), *((text, 3) for text in others)]


def test_one_customer_counts_once():
    assert hran.common_replies(desk(("The word is blue moon.", 1)) * 9) == []
    assert listed(("Yes.", 2), ("No way.", 1), min_count=1, limit=1) == [("Yes.", 2)]


@pytest.mark.parametrize("name", ["approved.csv", "approved.txt"])
def test_a_table_keeps_formulas_as_text_and_is_read_back(tmp_path, name):
    texts = ["=1+1", "'=kept", 'a, "b"', "'tis so", "- a list", "你好"]
    table = as_table((text, 3) for text in texts)
    assert "3,'=1+1" in table
    (tmp_path / name).write_text(table, "utf-8-sig", newline="")
    assert read_approved(tmp_path / name) == texts


@pytest.mark.parametrize(
    "text",
    [
        "Yes, reply\n\n No \n",
        '["Yes, reply", {"text": "No"}]',
        "Title\nReply;Count\nYes, reply;4\nNo;3",
    ],
)
def test_other_files_of_approved_replies(tmp_path, text):
    (tmp_path / "approved").write_text(text)
    assert read_approved(tmp_path / "approved") == ["Yes, reply", "No"]

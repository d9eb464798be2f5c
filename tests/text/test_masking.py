import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hran.text.masking import mask


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("write to first.last+tag@mail.example.co.uk.", "write to <email>."),
        ("邮箱是abc_1@example.com谢谢", "邮箱是<email>谢谢"),
        ("josé@exämple.de, or a @ example . com", "<email>, or <email>"),
        ("call +1 (415) 555-0132 now", "call <phone> now"),
        ("(020) 7946 0958 or 555.0132", "<phone> or <phone>"),
        ("(call 555-0132) (5550132)", "(call <phone>) (<number>)"),
        ("电话13800138000，或０１０－１２３４５６７８", "电话<phone>，或<phone>"),
        ("card 4111 1111 1111 1111, 4111-1111-1111-1111", "card <number>, <number>"),
        ("order #A1234567 and 112-3456789-0123456", "order #A<number> and <number>"),
        (
            "张三@qq.com, a@公司.cn, b@gmail。com, c@ gmail.com",
            "<email>, <email>, <email>, <email>",
        ),
        ("555\u200b123\u200b4567 or 4111,1111,1111,1111", "<phone> or <number>"),
        ("$5 to 4155550132 €", "$5 to <phone> €"),
        ("code 482913.", "code <number>."),
        ("on 2024-01-31 4155550132", "on <number>"),
    ],
)
def test_details_are_masked(text, wanted):
    assert mask(text) == wanted


@pytest.mark.parametrize(
    "text",
    [
        "3 items at $1,299.99 or 12999.50 each, by 10:30",
        "on 2024-01-31 10:30, 31/01/2024 or in 2019-2020",
        "2001年12月28日上映，132分钟",
        "see you @ 5 , @sam, or meet @ home . see you",
        "10.99 - 12.99, $150000.00, ¥128000, 1.299.000 €, 1000-2000元",
        "2024-01-31 - 2024-02-05, 01/31/24 10:30, open 9.00-17.00",
    ],
)
def test_ordinary_numbers_stay(text):
    assert mask(text) == text


@settings(max_examples=300)
@given(st.text("0123456789 -.()+/a@"))
def test_no_long_run_of_digits_survives(text):
    assert not any(mask(text)[n : n + 6].isdigit() for n in range(len(mask(text)) - 5))


@pytest.mark.parametrize("unit", ["1", "1 ", "a", "a.", "a@", "1(", "@a-"])
def test_a_huge_text_is_no_trouble(unit):
    assert mask(unit * 200_000 + " x@example.com").endswith(" <email>")

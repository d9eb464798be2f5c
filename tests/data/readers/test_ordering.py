import pytest


def rows(times, places, chat=1):
    return "".join(f"{chat};{times[n]};turn {n}\n" for n in places)


HEADER = "chat;timestamp;text\n"
# Each is in its true order, which holds however the rows are listed.
SURE = [
    ["2024-03-01 12:00 EST", "2024-03-01 09:01 PST", "2024-03-01 18:02 CET"],
    ["2024-11-03 01:58 EDT", "2024-11-03 01:01 EST", "2024-11-03 01:02 EST"],
    ["1 Mar 2024 14:00 GMT+2", "1 Mar 2024 12:01 GMT", "1 Mar 2024 07:02 UTC-5"],
    ["24/01/31 23:58", "24/01/31 23:59", "24/02/01 00:01"],
    ["31/01/24 23:58", "31/01/24 23:59", "01/02/24 00:01"],
    ["23-12-31 23:58", "24-01-01 00:01", "24-01-01 00:02"],
    ["24年1月31日 23:58", "24年2月1日 0:01", "24年2月1日 0:02"],
    ["Dec 31 23:58", "Dec 31 23:59", "Jan 1 00:01"],
    ["31.12. 23:58", "01.01. 00:01", "02.01. 09:00"],
    ["12月31日 23:58", "1月1日 00:01", "1月2日 09:00"],
    ["Thu 23:58", "Fri 00:01", "Fri 00:02"],
    ["11:58 PM", "12:01 AM", "12:02 AM"],
    ["12:58", "12:59", "1:01"],
    ["2024-03-01 12:58", "2024-03-01 01:01", "2024-03-01 01:02"],
]
# Here only the order of the rows tells.
PLAUSIBLE = [
    ["2024-03-01T12:00Z", "2024-03-01 07:01", "2024-03-01T12:02Z"],
    ["2024-03-01 12:00", "2024-03-01T12:01+02:00", "2024-03-01 12:02"],
    ["2024-03-01 17:30 IST", "2024-03-01 12:01 GMT", "2024-03-01 17:32 IST"],
    ["2024-03-01 20:00 CST", "2024-03-01 12:01 UTC", "2024-03-01 20:02 CST"],
    ["2024-10-27 02:40", "2024-10-27 02:59", "2024-10-27 02:01"],
    ["2024-03-01 08:00", "2024-03-01 03:00"],
    ["17:00", "09:00", "16:00", "18:00"],
    ["Dec 31, 2023 23:58", "Jan 1 00:01", "00:02"],
]


@pytest.mark.parametrize("places", [(0, 1, 2), (2, 1, 0), (1, 0, 2), (2, 0, 1)])
@pytest.mark.parametrize("times", SURE, ids=str)
def test_times_put_the_rows_in_order(read, times, places):
    if places == (2, 0, 1) and times in SURE[-2:]:
        places = (0, 2, 1)  # since as listed, they are in order on a 24-hour clock
    assert read(HEADER + rows(times, places)) == [["turn 0", "turn 1", "turn 2"]]


@pytest.mark.parametrize("times", PLAUSIBLE, ids=str)
def test_rows_in_a_plausible_order_keep_it_unless_others_are_out_of_order(read, times):
    places = range(len(times))
    table = HEADER + rows(times, places)
    assert read(table) == [[f"turn {n}" for n in places]]
    with pytest.raises(ValueError, match="line 2: the order of this dialogue"):
        read(table + rows(["2024-05-01 10:00", "2024-05-01 10:01"], (1, 0), chat=2))


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (["2024-03-01 12:05 XYZ", "2024-03-01 12:00 UTC"], "time zone"),
        (["2024-03-01T12:05Z", "2024-03-01 12:00"], "time zone"),
        (["Jan 10 15:00", "Nov 20 15:00"], "missing year"),
        (["2024-03-01 01:00", "2024-03-01 11:00", "2024-03-01 10:00"], "am or pm"),
        (["13/01/2024", "01/14/2024"], "day or the month first"),
    ],
)
def test_an_ambiguous_order_is_refused_with_its_cause(read, times, cause):
    with pytest.raises(ValueError, match=f"line 2: the order.*{cause}"):
        read(HEADER + rows(times, range(len(times))))

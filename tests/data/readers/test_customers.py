import copy
import json
import pickle

import pytest

from hran.data.dialogue import Dialogue
from hran.data.speakers import join_turns


def test_the_person_survives_every_change():
    dialogue = Dialogue(["a", "b", "c"], ["user", "user", "agent"], person="7")
    joined = join_turns(dialogue, frozenset({"agent"}))
    twins = [dialogue[1:], joined, copy.deepcopy(dialogue), pickle.loads(pickle.dumps(dialogue))]
    assert len(joined) == 2
    assert [twin.person for twin in twins] == ["7"] * 4


@pytest.mark.parametrize(
    ("column", "on_agents_row", "on_customers_row", "wanted"),
    [
        ("Customer ID", "c1", "c1", "c1"),
        ("requester_email", "", "Ann@Example.com", "ann@example.com"),
        ("user_id", "a9", "c1", "c1"),
        ("user_id", "a9", "", None),
        ("agent_id", "a9", "a9", None),
        ("customer_id", "NULL", "0", None),
    ],
)
def test_a_table_gives_the_customers_id(read, column, on_agents_row, on_customers_row, wanted):
    rows = f"1,agent,Hello,{on_agents_row}\n1,customer,Hi,{on_customers_row}\n"
    assert read(f"chat_id,role,text,{column}\n{rows}")[0].person == wanted


@pytest.mark.parametrize(
    ("fields", "wanted"),
    [
        ({"user_id": 7}, "7"),
        ({"customer": {"id": "c1"}, "user_id": 7}, "c1"),
        ({"metadata": {"contactId": "c2"}}, "c2"),
        ({"id": 1, "assignee_id": 2, "author_id": 3}, None),
    ],
)
def test_json_gives_the_customers_id(read, fields, wanted):
    assert read(json.dumps({"messages": ["Hi", "Hello"]} | fields), "d.jsonl")[0].person == wanted

"""Write a made-up support log, as a help desk would export it, for docs/guide.md."""

import argparse
import csv
import random
from datetime import datetime, timedelta
from itertools import cycle

ITEMS = ["lamp", "kettle", "chair", "coat", "clock", "rug", "mirror", "teapot"]
ORDERS = ["It is order {order}.", "{order}", "The number is {order}, from {email}."]
# The customer's and the agent's turns alternate. Each turn is a list of ways to put it.
TOPICS = [
    [
        ["Where is my {item}?", "My {item} has not come.", "I am still waiting for my {item}."],
        ["Let me check. What is your order number?"],
        ORDERS,
        ["Thank you. Your {item} arrives tomorrow."],
    ],
    [
        ["My {item} arrived broken.", "The {item} is damaged.", "You sent me a broken {item}!"],
        ["I am sorry about that. What is your order number?"],
        ORDERS,
        ["Thank you. A new {item} is on its way, as order {order}."],
    ],
    [
        ["When do you open?", "What are your hours?", "Can I collect my {item} in the morning?"],
        ["We open at nine."],
    ],
]
ENDINGS = [[], [["Thanks!", "Great, thank you.", "Good."], ["You are welcome."]]]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("path")
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()
rng, time = random.Random(args.seed), datetime(2026, 3, 2, 9)

with open(args.path, "x", newline="", encoding="utf-8") as file:  # noqa: PTH123
    table = csv.writer(file)
    table.writerow(["ticket_id", "created_at", "author", "message"])
    for ticket in range(300):
        details = {"item": rng.choice(ITEMS), "order": rng.randrange(10**7, 10**8)}
        details["email"] = f"customer{ticket}@example.com"
        turns = rng.choice(TOPICS) + rng.choice(ENDINGS)
        for author, ways in zip(cycle(["customer", "agent"]), turns):
            time += timedelta(seconds=rng.randrange(5, 90))
            table.writerow([ticket, time, author, rng.choice(ways).format(**details)])

"""Write a made-up support log, as a help desk would export it, for docs/guide.md and the demo."""

import argparse
import csv
import random
from datetime import datetime, timedelta
from itertools import cycle

from faker import Faker

ITEMS = ["lamp", "kettle", "chair", "coat", "clock", "rug", "mirror", "teapot", "desk", "blanket"]
HELLOS = [
    "",
    "",
    "Hi! ",
    "Hello. ",
    "Good morning. ",
    "Hi, this is {name}. ",
    "My name is {name}. ",
]
ORDERS = ["It is order {order}.", "{order}", "The number is {order}.", "order {order}, I think"]
ASKING = ["What is your order number?"] * 2 + ["Could you tell me which order it was?"]
# The customer's and the agent's turns alternate. Each turn is a list of ways to put it.
TOPICS = [
    [
        ["Where is my {item}?", "My {item} has not come.", "I am still waiting for my {item}."],
        [f"Let me check. {question}" for question in ASKING],
        ORDERS,
        ["Thank you. Order {order} left us today, so your {item} arrives tomorrow."] * 3
        + ["I am afraid that the {item} is out of stock. Shall I cancel order {order}?"]
        + ["It is with the courier. You can follow it at https://example.com/t/{code}"],
    ],
    [
        ["My {item} arrived broken.", "The {item} is damaged.", "You sent me a broken {item}!"],
        [f"I am sorry about that. {question}" for question in ASKING]
        + ["Oh dear. Please send us a photo and the number of the order."],
        ORDERS,
        ["Thank you. A new {item} is on its way, as order {order}."] * 3
        + ["I have refunded order {order}. You need not send the {item} back."],
    ],
    [
        ["I was charged {sum} twice.", "You took {sum} twice for my {item}.", "Why {sum} twice?"],
        [f"That should not happen. {question}" for question in ASKING],
        ORDERS,
        ["I have refunded {sum} for order {order}. It takes up to 5 days."] * 3
        + ["One of the two payments is only reserved, and your bank will release it."],
    ],
    [
        ["Can I return my {item}?", "I want to send the {item} back.", "The {item} is too big."],
        ["Of course, within 30 days. Which e-mail address shall I send the label to?"] * 2
        + ["Yes. Would you like a refund, or another one? And what is your e-mail address?"],
        ["{email}", "Please use {email}", "It is {email}."],
        ["I have sent the label to {email}. Your reference is {code}."],
    ],
    [
        ["I cannot log in.", "I forgot my password.", "The site does not accept my password."],
        ["I can reset it. What is your e-mail address?", "Which address did you sign up with?"],
        ["{email}", "My address is {email}", "It is {email}."],
        ["I have sent a link to {email}. It works for 24 hours."],
    ],
    [
        ["Please cancel order {order}.", "I no longer need order {order}."],
        ["I have cancelled order {order}, and you will not be charged."] * 2
        + ["It has left already, I am afraid. You can refuse the parcel at the door."],
    ],
    [
        ["When do you open?", "What are your hours?", "Can I collect my {item} in the morning?"],
        ["We open at 9:00, from Monday to Saturday."],
    ],
    [
        ["Can I call you?", "What is your phone number?", "I would like to speak to someone."],
        ["You can call us on 0800 123 4567."] * 2 + ["Shall I ask a colleague to ring you back?"],
    ],
]
THANKS = ["Thanks!", "Great, thank you.", "Good.", "ok thanks"]
WELCOME = ["You are welcome{dear}."] * 2 + ["Is there anything else that I can do for you?"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("path")
parser.add_argument("--tickets", type=int, default=600)
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()
rng, time, people = random.Random(args.seed), datetime(2026, 3, 2, 9), Faker()
people.seed_instance(args.seed)

with open(args.path, "x", newline="", encoding="utf-8") as file:  # noqa: PTH123
    table = csv.writer(file)
    table.writerow(["ticket_id", "created_at", "author", "message"])
    for ticket in range(args.tickets):
        hello, first = rng.choice(HELLOS), people.first_name()
        details = {
            "name": f"{first} {people.last_name()}",
            "dear": f", {first}" * ("{name}" in hello),
            "email": people.safe_email(),
            "item": rng.choice(ITEMS),
            "order": rng.randrange(10**7, 10**8),
            "sum": f"${rng.uniform(5, 400):.2f}",
            "code": f"R-{rng.randrange(10**5, 10**6)}",
        }
        turns = [
            rng.choice(ways) for ways in rng.choice(TOPICS) + rng.choice([[], [THANKS, WELCOME]])
        ]
        turns[0] = hello + turns[0]
        for author, turn in zip(cycle(["customer", "agent"]), turns):
            time += timedelta(seconds=rng.randrange(5, 90))
            table.writerow([ticket, time, author, turn.format(**details)])

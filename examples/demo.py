"""Train a small model on real chats for a minute and a half, and print its replies."""

import argparse

import chitchat_dataset

import hran
from hran.common.terminal import printable

CONTEXTS = [
    ["Hello!"],
    ["Hi!", "Hey, how are you?", "Good. What are you studying?"],
    ["Where are you from?"],
    ["Do you like movies?", "Yes, I love them!", "What is your favorite one?"],
    ["I have to go now. It was nice talking to you!"],
]
LONGEST_TURN = 100  # characters; a model learns short turns soonest

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--minutes", type=float, default=1.5)
parser.add_argument("--output", default="demo.safetensors", help="is replaced if it exists")
args = parser.parse_args()

print("The chats are from chitchat-dataset (Myers, Etchart and Fulda). They are unfiltered.")
dialogues = [[]]
for chat in chitchat_dataset.ConversationDataset():
    for turn in [*chat, ""]:
        if 0 < len(turn) <= LONGEST_TURN:
            dialogues[-1].append(turn)
        elif dialogues[-1]:
            dialogues.append([])

model = hran.train(
    [dialogue for dialogue in dialogues if len(dialogue) > 1],
    output=args.output,
    overwrite=True,
    max_minutes=args.minutes,
    hidden_size=128,
    vocab_size=3000,
    max_context=3,
)
for context, reply in zip(CONTEXTS, model.generate_batch(CONTEXTS), strict=True):
    print("", *(f"  {turn}" for turn in context), f"> {printable(reply.text)}", sep="\n")
print(f"\nTo talk to it: .venv/bin/hran chat {args.output}")

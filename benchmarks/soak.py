"""Load `hran serve` with mixed requests, slow readers, hang-ups and broken bodies."""

import argparse
import asyncio
import random
import re
import time
from collections import Counter
from pathlib import Path

from clients import CHAT, Client, contexts_in, messages, request, running

ODD_VALUES = [None, True, -1, 1e400, 10**30, "", "\ud800", [], [[]], {}, {"a": 1}, "x" * 9999]
FIELDS = ["messages", "n", "stop", "seed", "top_p", "stream", "max_tokens", "among", "typed"]


def any_request(rng: random.Random, context: list[str]) -> bytes:
    """Each has details that no other has, so that no cache can level off."""
    word = "".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=8))
    body = messages([*context[:-1], f"{context[-1]} {word} {rng.randrange(10**9)}"])
    path, body = rng.choice(
        [
            (CHAT, body),
            (CHAT, body | {"stream": True, "stop": "?"}),
            (CHAT, body | {"n": 4, "temperature": rng.uniform(0, 2), "max_tokens": 40}),
            ("/v1/suggestions", body | {"parts": True}),
            ("/v1/suggestions", body | {"among": context, "min_confidence": 0}),
            ("/v1/complete", body | {"typed": rng.choice(context)[: rng.randrange(20)]}),
        ]
    )
    if (luck := rng.random()) < 0.1:
        return request(path, body | {rng.choice(FIELDS): rng.choice(ODD_VALUES)})
    if luck < 0.15:
        return request(path, rng.randbytes(rng.randrange(200)))
    if luck < 0.152:
        return request(path, b" " * (2 << 20))
    return request(f"/{word}") if luck < 0.17 else request(path, body)


async def behave(client: Client, rng: random.Random, data: bytes) -> int | str:
    if (luck := rng.random()) < 0.05:
        await client.send(data[: rng.choice([len(data), rng.randrange(len(data))])])
        client.close()
        return "hung up"
    await client.send(data[:-1])
    await asyncio.sleep(2 * (luck < 0.07))
    await client.send(data[-1:])
    await asyncio.sleep(2 * (luck > 0.98))
    return (await client.receive())[0]


async def soak(port: int, contexts: list[list[str]], clients: int, seconds: float) -> bool:
    statuses: Counter[int | str] = Counter()
    began = time.monotonic()

    async def ask_on(rng: random.Random) -> None:
        client = Client(port)
        while time.monotonic() < began + seconds:
            statuses[await behave(client, rng, any_request(rng, rng.choice(contexts)))] += 1
        client.close()

    async def watch() -> None:
        for tenth in range(1, 11):
            await asyncio.sleep(began + tenth * seconds / 10 - time.monotonic())
            _, text = await (client := Client(port)).call(request("/metrics"))
            client.close()
            held = float(re.findall(rb"\nprocess_resident_memory_bytes (\S+)", text)[0]) / 2**20
            print(
                f"{time.monotonic() - began:4.0f} s: {held:.0f} MiB, {dict(statuses)}", flush=True
            )

    await asyncio.gather(watch(), *(ask_on(random.Random(n)) for n in range(clients)))
    return not any(str(status).startswith("5") for status in statuses)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("data", type=Path, help="dialogues, for the contexts")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--minutes", type=float, default=10)
    args = parser.parse_args()
    with running("hran", "serve", args.model, "--port", 0) as port:
        if not asyncio.run(
            soak(port, contexts_in(args.data, 2000), args.clients, 60 * args.minutes)
        ):
            raise SystemExit("the server failed some requests")


if __name__ == "__main__":
    main()

"""Time `hran serve`: many clients against Flask under gunicorn, and one against a plain call."""

import argparse
import asyncio
import time
from itertools import cycle
from pathlib import Path

import numpy as np

import hran
from clients import CHAT, Client, contexts_in, messages, request, running
from hran.runtime.engine import resolve_precision


async def throughput(port: int, requests: list[bytes], clients: int, seconds: float) -> float:
    """Requests a second, after a fifth as long to warm up."""
    waiting, times = cycle(requests), []
    start = time.perf_counter() + seconds / 5

    async def ask_on() -> None:
        client = Client(port)
        while time.perf_counter() < start + seconds:
            status, body = await client.call(next(waiting))
            assert status == 200, body
            times.append(time.perf_counter() - start)
        client.close()

    await asyncio.gather(*(ask_on() for _ in range(clients)))
    return sum(0 <= at < seconds for at in times) / seconds


async def overhead(port: int, model: hran.HRAN, contexts: list[list[str]]) -> tuple[float, float]:
    """The mean milliseconds of a call, and of a lone request, each at its best of three."""
    client, times = Client(port), np.zeros((2, 3, len(contexts)))
    for lap in range(3):
        for n, context in enumerate(contexts):
            began = time.perf_counter()
            model.generate(context)
            times[0, lap, n] = time.perf_counter() - began
        for n, data in enumerate(request(CHAT, messages(context)) for context in contexts):
            began = time.perf_counter()
            await client.call(data)
            times[1, lap, n] = time.perf_counter() - began
    client.close()
    return tuple(1000 * times.min(1).mean(1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("data", type=Path, help="dialogues, for the contexts")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--peer", nargs="*", default=[resolve_precision("auto", True), "int8"])
    args = parser.parse_args()
    model, contexts = hran.HRAN.load(args.model), contexts_in(args.data, 500)

    with running("hran", "serve", args.model, "--port", 0) as port:
        call, lone = asyncio.run(overhead(port, model, contexts[::10]))
        print(f"a lone request takes {lone:.2f} ms, which is {lone - call:.2f} more than a call")
        requests = [request(CHAT, messages(context)) for context in contexts]
        ours = asyncio.run(throughput(port, requests, args.clients, args.seconds))
        print(f"hran serve in {model.precision}: {ours:.0f} requests a second")
    requests = [request("/reply", {"context": context}) for context in contexts]
    gunicorn = ["gunicorn", "--preload", "--workers", model.threads, "--bind", "127.0.0.1:0"]
    gunicorn += ["--chdir", Path(__file__).parent / "peers", "flask_peer:app"]
    for precision in args.peer:
        settings = {"HRAN_MODEL": str(args.model.resolve()), "HRAN_PRECISION": precision}
        with running(*gunicorn, **settings) as port:
            theirs = asyncio.run(throughput(port, requests, args.clients, args.seconds))
        print(f"gunicorn in {precision}: {theirs:.0f}, so hran serve is {ours / theirs:.2f}x")


if __name__ == "__main__":
    main()

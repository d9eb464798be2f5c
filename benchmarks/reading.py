"""Time the reading of made-up exports of some sizes, and measure its peak memory."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

READ = """
import resource, sys, time, hran
began = time.perf_counter()
turns = sum(map(len, hran.read_dialogues(sys.argv[1])))
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
print(f"{turns:,} turns in {time.perf_counter() - began:.1f} s, with a peak of {peak:,.0f} MiB")
"""


def messages() -> Iterator[tuple[int, datetime, str, str]]:
    rng, time = random.Random(0), datetime(1990, 1, 1)
    words = ["".join(rng.choices("aeioulnrst", k=rng.randint(2, 8))) for _ in range(5000)]
    texts = [" ".join(rng.choices(words, k=rng.randint(3, 30))) for _ in range(9973)]
    for n in range(sys.maxsize):
        time += timedelta(minutes=1 if n % 40 else 400)
        yield n, time, ("Customer", "Agent")[n % 2], texts[n % len(texts)]


def whatsapp() -> Iterator[str]:
    return (f"{time:%d/%m/%Y, %H:%M} - {name}: {text}\n" for _, time, name, text in messages())


def telegram() -> Iterator[str]:
    """One object, whose list of messages is never in memory whole."""
    yield '{"name": "Group", "type": "private_group", "id": 1, "messages": ['
    for n, time, name, text in messages():
        fields = {"id": n, "type": "message", "date": time.isoformat(), "from": name}
        fields |= {"text": text, "text_entities": [{"type": "plain", "text": text}]}
        yield ",\n" * bool(n) + json.dumps(fields)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("megabytes", type=float, nargs="*", default=[100, 1000])
    for megabytes in parser.parse_args().megabytes:
        for export, end in ((whatsapp, ""), (telegram, "]}")):
            with tempfile.TemporaryDirectory() as folder:
                with (path := Path(folder, "export")).open("w") as file:
                    written, pieces = 0, export()
                    while written < megabytes * 1e6:
                        written += file.write(next(pieces))
                    file.write(end)
                print(f"{export.__name__}, {megabytes:g} MB: ", end="", flush=True)
                subprocess.run([sys.executable, "-c", READ, path], check=True)


if __name__ == "__main__":
    main()

"""Time hran on this machine, beside whichever of PyTorch, ONNX Runtime and JAX are installed."""

import argparse
import importlib
import json
import os
import resource
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

import workload
from hran._core.vector import simd
from hran.runtime.threads import allowed_cores, default_threads
from jobs import JOBS, Ours, prepare
from timing import passes

PEERS = {  # the class, and the packages that it needs
    "torch": ("TorchPeer", ["torch"]),
    "onnx": ("OnnxPeer", ["onnx", "onnxruntime"]),
    "jax": ("JaxPeer", ["jax", "optax"]),
}
OURS = ["hran:float32", "hran:bfloat16", "hran:int16", "hran:int8"]
QUICK = ["torch:float32", "torch:bfloat16", "onnx:float32", "onnx:int8"]
COMPILED = ["torch:float32-compiled", "torch:bfloat16-compiled", "jax:float32", "jax:bfloat16"]
KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**34)}  # helps peers
# Of a loss, against that of the first contestant.
TOLERANCE = {"float32": 1e-4, "bfloat16": 1e-2, "int16": 1e-2, "int8": 1e-2}
Results = dict[str, dict[str, Any]]


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("contestants", nargs="*", help=", ".join(OURS + QUICK + COMPILED))
    add("--compiled", action="store_true", help="add the peers that take minutes to compile")
    add("--size", default="base", help="base, paper, or V,E,H,A")
    add("--jobs", nargs="+", choices=JOBS, default=JOBS)
    add("--threads", type=int, default=default_threads())
    add("--data", type=Path, help="your dialogues; without it, random ones are made")
    add("--characters", action="store_true", help="one token a character, as for Chinese")
    add("--turns", type=int, default=8, help="the mean of a dialogue that is made")
    add("--words", type=int, default=13, help="the mean of an utterance that is made")
    add("--max-context", type=int, default=workload.MAX_CONTEXT)
    add("--beam", type=int, default=5)
    add("--batches", type=int, help="of 64 responses, in a pass of train or score")
    add("--seconds", type=float, default=2, help="the least time for a job")
    add("--output", type=Path, default=Path("race"), help="gets the suffixes .json and .png")
    add("--only", help=argparse.SUPPRESS)
    return parser.parse_args()


def measure(args: argparse.Namespace) -> dict[str, Any]:
    """Time one contestant. Runs in a process of its own."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(allowed_cores())[: args.threads])
    size, (family, variant) = workload.Size.parse(args.size), args.only.split(":")
    workload.MAX_CONTEXT = args.max_context
    if args.data:
        dialogues = workload.read_dialogues(args.data, size.vocabulary, args.characters)
    else:
        dialogues = workload.made_dialogues(size.vocabulary, args.turns, args.words)
    kind = Ours
    if family != "hran":
        kind = getattr(importlib.import_module(f"peers.{family}_peer"), PEERS[family][0])
    model = kind(workload.random_weights(size), variant, args.threads)
    found: dict[str, Any] = {"loss": model.score(workload.pairs([dialogues[0][:4]])[-1:])}
    for job in sorted(args.jobs, key=lambda job: job == "train"):
        if job == "train" and (family == "onnx" or variant == "int8"):
            continue
        batches = args.batches or (16 if size.hidden < 600 else 4)
        calls, tokens = prepare(job, model, dialogues, batches, args.beam)
        seconds = passes(calls, args.seconds)
        median, slow = 1000 * np.percentile(seconds, [50, 99])
        found[job] = {"tokens_per_second": tokens / seconds.sum(1).min()}
        found[job] |= {"median_ms": median, "p99_ms": slow, "calls": seconds.size}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return found | {"peak_mib": peak / (2**20 if sys.platform == "darwin" else 2**10)}


def run(name: str) -> dict[str, Any]:
    env = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
    env |= {} if name.startswith("hran") else KEEP_FREED_MEMORY
    command = [sys.executable, *sys.argv, "--only", name]
    child = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    if child.returncode:
        sys.exit(f"{name} failed: {child.stderr.strip()[-500:]}")
    return json.loads(child.stdout.splitlines()[-1])


def ratios(results: Results, jobs: list[str], precision: str) -> dict[str, float]:
    """hran's best over the fastest peer's, among the contestants whose name has `precision`."""
    found = {}
    for job in jobs:
        field = {
            n: r[job]["tokens_per_second"]
            for n, r in results.items()
            if precision in n and job in r
        }
        ours = [field.pop(name) for name in OURS if name in field]
        if ours and field:
            found[job] = max(ours) / max(field.values())
    return found


def show(name: str, cells: list[str], width: int = 10) -> None:
    print(f"{name:26}" + "".join(cell.rjust(width) for cell in cells), flush=True)


def main() -> None:
    args = parse()
    if args.only:
        print(json.dumps(measure(args)))
        return
    peers = QUICK + COMPILED * args.compiled
    installed = [name for name in peers if all(map(find_spec, PEERS[name.split(":")[0]][1]))]
    print(f"{args.size}, {args.threads} threads, kernel set {simd.selected()}")
    show("tokens/s", [*args.jobs, "peak MiB"])
    results: Results = {}
    for name in args.contestants or OURS + installed:
        found = results[name] = run(name)
        first_name, first = next(iter(results.items()))
        allowed = sum(TOLERANCE[n.split(":")[1].split("-")[0]] for n in (name, first_name))
        if not abs(found["loss"] / first["loss"] - 1) < allowed:
            sys.exit(f"{name} has a loss of {found['loss']}, but {first_name} of {first['loss']}")
        cells = [
            f"{found[job]['tokens_per_second']:,.0f}" if job in found else "-" for job in args.jobs
        ]
        show(name, [*cells, f"{found['peak_mib']:,.0f}"])
    table = {
        "float32": ratios(results, args.jobs, "float32"),
        "any": ratios(results, args.jobs, ""),
    }
    for label, row in table.items():
        show(
            f"hran / peer, {label}", [f"{row[job]:.2f}" if job in row else "-" for job in args.jobs]
        )
    if replying := [job for job in args.jobs if job not in ("train", "score")]:
        print()
        show("ms a call, median / p99", replying, 18)
        for name, found in results.items():
            show(
                name,
                ["{median_ms:.1f} / {p99_ms:.1f}".format(**found[job]) for job in replying],
                18,
            )

    settings = {"size": args.size, "threads": args.threads, "kernel_set": simd.selected()}
    figures = Path(f"{args.output}.json")
    figures.write_text(json.dumps(settings | {"results": results, "ratios": table}, indent=1))
    print(f"\nwrote {figures}")
    if find_spec("matplotlib"):
        importlib.import_module("chart").draw(results, table["any"], args, f"{args.output}.png")
        print(f"wrote {args.output}.png")


if __name__ == "__main__":
    main()

"""Show each kernel as a share of this machine's measured peak."""

import argparse
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

import workload
from hran._core.networks.encoder import Encoder
from hran._core.networks.hran_decoder import HranDecoder
from hran._core.product.formats import FORMATS
from hran._core.product.parameters import Parameters
from hran._core.product.probes import FUNCTIONS, Elementwise, Linear, Peak
from hran._core.sweeps.forcing import TeacherForcing
from hran._core.vector import simd
from hran.common.arrays import ragged
from hran.runtime.threads import default_threads
from hran.runtime.weights import aligned_zeros
from hran.training.learner import Learner
from jobs import Ours
from timing import best

PRODUCTS = [(1, 256, 768), (5, 256, 768), (32, 256, 768), (10, 1008, 3024), (192, 256, 10_000)]
GRADIENTS = [(4000, 256, 512), (384, 256, 10_000)]


def rate(probe: Any, work: float, total: float = 2e9) -> float:
    """Units of `work` a second."""
    repeats = max(1, int(total / work))
    return work * repeats / best({"": partial(probe.repeat, repeats)}, 0.1)[""]


def product_rate(
    shape: tuple[int, int, int], precision: str, threads: int, gradient: bool
) -> float:
    rows, inputs, outputs = shape
    w, x, d_y = (
        np.ones(s, np.float32) for s in [(outputs, inputs), (rows, inputs), (rows, outputs)]
    )
    parameters = Parameters({"w": w.shape}, {"w"}, set(), 0, precision)
    if gradient:
        parameters.begin_training(aligned_zeros(w.size), aligned_zeros(w.size))
    parameters.store("w", 0, w)
    return rate(Linear(parameters, "w", x, threads, d_y if gradient else None), rows * w.size)


def sweep_rates(size: workload.Size, precision: str, threads: int) -> dict[str, float]:
    """The multiply-adds a second of the sweeps, on about 1,000 response tokens."""
    model = Ours(workload.random_weights(size), precision, threads).model
    dialogues = [dialogue[:11] for dialogue in workload.made_dialogues(size.vocabulary)[:10]]
    encoded = [[*u, workload.EOS] for dialogue in dialogues for u in dialogue[:-1]]
    responses = [[*u, workload.EOS] for dialogue in dialogues for u in dialogue[1:]]
    starts = accumulate((len(dialogue) - 1 for dialogue in dialogues), initial=0)
    oldest, depths = np.array(
        [(s, n) for d, s in zip(dialogues, starts, strict=False) for n in range(1, len(d))]
    ).T

    v, e, h, a = size.vocabulary, size.embedding, size.hidden, size.attention
    encoding = sum(map(len, encoded)) * (6 * h * (e + h) + 2 * h * (a + 3 * h))
    visits = depths @ list(map(len, responses))
    decoding = visits * h * (3 * h + 2 * a) + sum(map(len, responses)) * (
        h * (2 * a + 6 * h + 4 * e) + e * e
    )
    output = sum(map(len, responses)) * v * e

    training = precision != "int8"
    with model.network.workspace() as serving:
        learner = Learner(model.network) if training else None
        job = learner.workspace.job(training=True) if learner else serving.job()
        encoder = Encoder(job, *ragged(encoded))
        decoder = HranDecoder(job, encoder.memory, oldest, depths)
        forcing = TeacherForcing(decoder, *ragged(responses), range(len(depths)))
        sweeps = {
            "encoder": (encoder.run_forward, encoding),
            "decoder and output layer": (
                forcing.run_forward,
                decoding + output * (1 + 2 * training),
            ),
        }
        if training:  # the output layer's backward pass is part of the sweep above
            sweeps["decoder, backward"] = (forcing.run_backward, 2 * decoding)
            sweeps["encoder, backward"] = (encoder.run_backward, 2 * encoding)
        seconds = best({name: run for name, (run, _) in sweeps.items()})
    return {name: work / seconds[name] for name, (_, work) in sweeps.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=default_threads())
    parser.add_argument("--size", default="base", help="of the sweeps: base, paper, or V,E,H,A")
    args = parser.parse_args()
    threads, table = args.threads, {}
    for number, precision in enumerate(FORMATS):
        peak = Peak(number, threads)
        column = table[precision] = {"peak, on registers": rate(peak, peak.multiply_adds * threads)}
        for shape in PRODUCTS:
            column["product {} x {} x {}".format(*shape)] = product_rate(
                shape, precision, threads, False
            )
        for shape in GRADIENTS if precision != "int8" else []:
            column["gradient {} x {} x {}".format(*shape)] = product_rate(
                shape, precision, threads, True
            )
        column |= sweep_rates(workload.Size.parse(args.size), precision, threads)

    print(f"kernel set {simd.selected()}, {threads} threads\n")
    print(f"{'G operations/s, of peak':30}" + "".join(f"{precision:>14}" for precision in table))
    for name in table["float32"]:
        cells = [
            f"{2 * column[name] / 1e9:,.0f} {column[name] / column['peak, on registers']:5.0%}"
            if name in column
            else "-"
            for column in table.values()
        ]
        print(f"{name:30}" + "".join(f"{cell:>14}" for cell in cells))
    print()
    x = np.random.default_rng(0).random((16, 256), np.float32)
    for function in FUNCTIONS[:-1]:
        each = rate(Elementwise(function, x, threads), x.size * threads, 1e8)
        cost = table["float32"]["peak, on registers"] / each
        print(
            f"{function:30}{each / 1e9:6.1f} G numbers/s, each as long as {cost:.0f} multiply-adds"
        )
    for kibibytes in (512, 8192, 262_144):
        x = np.ones((kibibytes, 256), np.float32)
        speed = rate(Elementwise("read", x, threads), x.nbytes * threads, 1e9)
        print(f"{f'reading {kibibytes:,} KiB a thread':30}{speed / 1e9:6.0f} GB/s")


if __name__ == "__main__":
    main()

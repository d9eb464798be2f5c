"""Time the language model beside a tied torch.nn.GRU of the same size."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional as F

import hran
import workload
from hran._core.product.formats import FORMATS
from timing import best

VOCABULARY, UNITS = 10_000, 256
BATCH_SENTENCES, BATCHES = 48, 20
SAMPLED_LENGTH = 20


class Peer:
    """Batches of like length, so almost no padding; float32 weights, cast for each update."""

    def __init__(self, dtype: torch.dtype) -> None:
        def parts() -> torch.nn.ModuleList:
            gru, output = torch.nn.GRU(UNITS, UNITS), torch.nn.Linear(UNITS, VOCABULARY)
            return torch.nn.ModuleList([gru, output])

        self.dtype, self.master, self.served = dtype, parts(), parts().to(dtype)
        self.optimizer = torch.optim.AdamW(self.master.parameters(), 1e-3, fused=True)

    def train(self, batches: list[list[list[int]]]) -> None:
        gru, output = self.master
        for batch in batches:
            previous, target, mask = map(torch.tensor, workload.pad_responses(batch))
            with torch.autocast("cpu", torch.bfloat16, enabled=self.dtype == torch.bfloat16):
                states, _ = gru(F.dropout(F.embedding(previous, output.weight), 0.2))
                logits = output(F.dropout(states[mask], 0.2))
            self.optimizer.zero_grad()
            F.cross_entropy(logits.float(), target[mask]).backward()
            torch.nn.utils.clip_grad_norm_(self.master.parameters(), 1.0)
            self.optimizer.step()

    @torch.inference_mode()
    def sample(self, count: int) -> None:
        gru, output = self.served
        token, state = torch.full((1, count), workload.BOS), None
        for _ in range(SAMPLED_LENGTH):
            features, state = gru(F.embedding(token, output.weight), state)
            mass = output(features[0]).softmax(-1, dtype=torch.float32).cumsum(-1)
            drawn = torch.searchsorted(mass, torch.rand(count, 1))  # faster than multinomial
            token = drawn.clamp_(max=VOCABULARY - 1).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="one sentence a line; by default random ones")
    parser.add_argument("--peers", nargs="+", choices=FORMATS[:2], default=FORMATS[:2])
    args = parser.parse_args()
    if args.data:
        lines = args.data.read_text("utf-8").splitlines()
        sentences = list(map(hran.WordTokenizer.train(lines, VOCABULARY).encode, lines))
    else:
        sentences = [
            u for dialogue in workload.made_dialogues(VOCABULARY, words=21) for u in dialogue
        ]
    sentences.sort(key=len)
    starts = np.linspace(0, len(sentences), 2 * BATCHES + 1)[1::2].astype(int)
    batches = [sentences[start : start + BATCH_SENTENCES] for start in starts]
    text = workload.text([sentence for batch in batches for sentence in batch])
    tokens = sum(len(sentence) + 1 for batch in batches for sentence in batch)

    config = hran.LanguageModelConfig(UNITS, UNITS, tie_embeddings=True)
    lengths = {"min_length": SAMPLED_LENGTH, "max_length": SAMPLED_LENGTH}
    jobs: dict[str, dict] = {"train": {}, "sample 1": {}, "sample 64": {}}
    for precision in FORMATS:
        model = hran.LanguageModel(config, workload.tokenizer(VOCABULARY), precision=precision)
        peer = Peer(getattr(torch, precision)) if precision in args.peers else None
        if precision != "int8":
            jobs["train"][f"hran {precision}"] = partial(model.fit, text, progress=False)
        if peer:
            jobs["train"][f"torch {precision}"] = partial(peer.train, batches)
        for count in (1, 64):
            jobs[f"sample {count}"][f"hran {precision}"] = partial(model.sample, count, **lengths)
            if peer:
                jobs[f"sample {count}"][f"torch {precision}"] = partial(peer.sample, count)
    for (job, calls), work in zip(
        jobs.items(), (tokens, SAMPLED_LENGTH, 64 * SAMPLED_LENGTH), strict=True
    ):
        rates = {name: work / best({name: call})[name] for name, call in calls.items()}
        fastest = max(rate for name, rate in rates.items() if name.startswith("torch"))
        for name, rate in sorted(rates.items()):
            print(f"{job:11}{name:16}{rate:10,.0f} tokens/s{rate / fastest:7.1f}x", flush=True)


if __name__ == "__main__":
    main()

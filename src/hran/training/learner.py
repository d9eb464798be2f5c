"""A network's weights while they train: flat, beside their gradient."""

from typing import Any

import numpy as np

from hran._core.product.optimizer import Optimizer
from hran._core.product.parameters import PADDING
from hran._core.runtime.arena import Arena
from hran.common.arrays import Floats, Ints
from hran.data.batches import Batches, pieces
from hran.data.corpus import Corpus
from hran.networks.network import Network
from hran.runtime.engine import Workspace
from hran.runtime.weights import FlatWeights, aligned_zeros
from hran.training.sampling import OutputSampler

BYTES_A_UNIT = 1 << 20  # of the hidden size: room for a usual batch, so that it need not grow
LEAST_PIECE, PIECE_A_THREAD = 2000, 250  # response tokens that are in memory at once


class Learner:
    """Works on a copy, so the network itself stays whole whatever happens here."""

    def __init__(
        self, network: Network[Any], optimizer: str = "adam", average: bool = False
    ) -> None:
        if (precision := network.engine.training_precision) == "int8":
            raise ValueError("int8 is for inference; train in float32, bfloat16 or int16")
        self.network, self.layout = network, network.weights.layout
        size = self.layout.size
        self.weights = self.layout.flatten(network.weights)
        self.sums = aligned_zeros(size + PADDING)  # all that ranks add up after each batch
        self.gradient, self.tallies = self.sums[:size], self.sums[size:]
        self.state = aligned_zeros((2 + average) * size).reshape(-1, size)
        self.result = self.state[2] if average else self.weights  # what is validated and kept
        if average:
            self.result[:] = self.weights

        self.parameters = self.layout.new_parameters(precision)
        self.parameters.begin_training(self.weights, self.gradient)
        self.optimizer = Optimizer(self.parameters, self.state, optimizer, network.threads)
        self.optimizer.load(self.weights)
        self.renew_workspace()

    def renew_workspace(self) -> None:
        """Give the batches' memory back, which makes room for a copy of the weights."""
        arena = Arena(BYTES_A_UNIT * self.network.config.hidden_size)
        self.workspace = Workspace(self.parameters, arena, self.network.threads)

    def add_gradient(
        self,
        corpus: Corpus,
        batch: Ints,
        dropout: dict[str, float] | None = None,
        seed: int = 0,
        sampler: OutputSampler | None = None,
        attended: int = 0,
    ) -> float:
        """Add the gradient of a batch's summed loss, and return that loss.

        A large batch is accumulated in pieces, so that memory does not grow with it.
        """
        loss, most = 0.0, max(LEAST_PIECE, PIECE_A_THREAD * self.network.threads)
        for n, piece in enumerate(pieces(corpus, batch, most)):
            sample = sampler and sampler.draw(corpus.gather_targets(piece)[0], seed ^ n)
            job = self.workspace.job(
                training=True, dropout=dropout, seed=seed ^ n, sample=sample, attended=attended
            )
            sweep, earlier = self.network.force(job, corpus, piece)
            for each in (sweep, *earlier):
                each.run_backward()
            loss -= float(sweep.log_probs().sum(dtype=np.float64))
        return loss


def gradients(network: Network[Any], corpus: Corpus) -> tuple[float, dict[str, Floats]]:
    """The summed loss and its gradient for each weight, without dropout."""
    learner = Learner(network)
    loss = sum(learner.add_gradient(corpus, batch) for batch in Batches(corpus, 1000))
    return loss, dict(FlatWeights(learner.layout, learner.gradient))

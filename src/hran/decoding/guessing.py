"""The searches behind suggestions: many draws at once, and type-ahead."""

from collections.abc import Sequence
from typing import Any

from hran._core.sweeps.completion import Completion
from hran._core.sweeps.drawing import Drawing
from hran.common.arrays import Floats, Ints
from hran.decoding.options import settle_search
from hran.decoding.search import Found, Request, Searcher
from hran.networks.network import Encodings, Network
from hran.runtime.engine import Workspace

DRAWS = 32
TEMPERATURE = 0.7  # a little sharper than the model, since so few draws must find its modes
LEAST_LIKELY = 0.2  # of a completion that is worth following further
LONGEST_DRAW, LONGEST_COMPLETION = 512, 64  # tokens


class Drawer(Searcher):
    """Its beams hold `DRAWS` random replies, equal ones together. They depend on no seed."""

    def __init__(self, network: Network[Any], spellings: tuple[Ints, Ints]) -> None:
        options = settle_search({"beam_size": DRAWS, "max_length": LONGEST_DRAW, "seed": 0})
        super().__init__(network, spellings, options)

    def begin(
        self, workspace: Workspace, requests: Sequence[Request], known: Encodings | None
    ) -> Drawing:
        decoder = self.network.decoder(workspace.job(), [r.context for r in requests], known)
        openings, seeds = [r[1:] for r in requests], [r.key for r in requests]
        return Drawing(decoder, self.rules, DRAWS, openings, seeds, TEMPERATURE)


class Completer(Searcher):
    def __init__(self, network: Network[Any], spellings: tuple[Ints, Ints]) -> None:
        options = settle_search({"max_length": LONGEST_COMPLETION, "seed": 0})
        super().__init__(network, spellings, options)

    def complete(self, request: Request, known: Encodings | None) -> tuple[Found, Floats]:
        """The likeliest way on, and for each of its new tokens the chance of a space there."""
        with self.network.workspace() as workspace:
            decoder = self.network.decoder(workspace.job(), [request.context], known)
            search = Completion(decoder, self.rules, request[1:], LEAST_LIKELY)
            self.run(search)
            return Found._make(search.ended(0)[0]), search.spaces()

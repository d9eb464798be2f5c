"""Embeddings to start from, in which tokens that keep like company are alike.

Training would find as much in its first epoch. Counting finds it in a second.
"""

import numpy as np

from hran.common.arrays import Floats, Ints
from hran.data.corpus import Corpus

LEAST_TOKENS, MOST_TOKENS = 100_000, 1 << 22  # that are counted
MOST_ROWS, NEIGHBOURS = 20_000, 512  # the commonest tokens: that get a vector, and that count
SMOOTHING = 5  # unseen neighbours, which keep a rare token's few from counting too much
COUNTED_SHARE = 0.9  # of a vector's length; its random rest tells like tokens apart


def _affinities(tokens: Ints, beside: Ints, rows: int, columns: int) -> Floats:
    """[rows, columns] log(1 + how many times likelier than usual a neighbour is)."""
    counted = (tokens < rows) & (beside < columns)
    counts = np.zeros((rows, columns), np.float32)
    np.add.at(counts.ravel(), tokens[counted] * columns + beside[counted], np.float32(1))
    usual = (counts.sum(0) + 1) ** 0.75
    counts /= counts.sum(1, keepdims=True) + SMOOTHING
    counts *= usual.sum() / usual
    return np.log1p(counts, out=counts)


def start_from_company(embedding: Floats, corpus: Corpus, seed: int) -> None:
    """Mix the main components of each token's neighbours into its random row.

    A small corpus is left alone: there it blurs the few words that tell its chats apart.
    """
    if len(corpus.tokens) < LEAST_TOKENS:
        return
    vocabulary, size = embedding.shape
    commonest = np.argsort(-corpus.count_tokens(vocabulary), kind="stable")
    places = np.append(np.argsort(commonest), vocabulary)  # stand-ins come last
    tokens = places[np.minimum(corpus.tokens[:MOST_TOKENS], vocabulary, dtype=int)]
    rows, columns = min(MOST_ROWS, vocabulary), min(NEIGHBOURS, vocabulary)
    sides = (tokens[:-1], tokens[1:]), (tokens[1:], tokens[:-1])
    company = np.hstack([_affinities(*side, rows, columns) for side in sides])
    company /= np.linalg.norm(company, axis=1, keepdims=True) + 1e-3
    company -= company.mean(0)
    strengths, axes = np.linalg.eigh(company.T @ company)
    axes = axes[:, -size:] * (abs(strengths[-size:]) + 1e-3) ** -0.25
    turn = np.random.default_rng(seed).standard_normal((size, axes.shape[1]), np.float32)
    vectors = company @ (axes @ np.linalg.qr(turn).Q.T)  # so that no column stands out
    vectors *= COUNTED_SHARE * embedding.std() / (vectors.std() + 1e-12)
    embedding[commonest[:rows]] *= (1 - COUNTED_SHARE**2) ** 0.5
    embedding[commonest[:rows]] += vectors

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from hran._core.product.formats import FORMATS
from hran._core.product.parameters import Parameters
from hran._core.product.probes import Linear
from hran.runtime.weights import aligned_zeros

pytestmark = pytest.mark.usefixtures("kernel_set", "every_thread")
sizes = st.integers(1, 11).map(lambda strips: 16 * strips)


def bfloat16(x):
    bits = x.view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32)


def product(x, w, precision, threads=1):
    parameters = Parameters({"w": w.shape}, {"w"}, set(), 0, precision)
    parameters.store("w", 0, w)
    linear = Linear(parameters, "w", x, threads)
    linear.repeat(1)
    return linear.result()


def normal(seed, *shapes):
    rng = np.random.default_rng(seed)
    return [rng.standard_normal(shape, np.float32) for shape in shapes]


@pytest.mark.parametrize("precision", FORMATS)
@given(rows=st.integers(1, 26), depth=sizes, width=sizes, threads=st.integers(1, 3))
@example(rows=200, depth=2704, width=48, threads=1)  # more than one block in each direction
def test_a_product_is_that_of_its_rounded_operands(precision, rows, depth, width, threads):
    x, w = normal(rows, (rows, depth), (width, depth))
    rounded = bfloat16 if precision == "bfloat16" else np.asarray
    wanted = rounded(x).astype(float) @ rounded(w).T.astype(float)
    error = {"int8": 0.1, "int16": 0.005}.get(precision, 1e-5)
    assert_allclose(product(x, w, precision, threads), wanted, 0, error * depth**0.5)


@pytest.mark.parametrize(("precision", "error"), [("int8", 1e-6), ("int16", 2e-3)])
@given(signs=st.tuples(*[st.sampled_from([-1, 1])] * 2), depth=st.sampled_from([16, 2048, 8192]))
def test_whole_numbers_do_not_saturate_at_the_extremes(precision, error, signs, depth):
    x, w = np.full((7, depth), signs[0] * 3, "f"), np.full((16, depth), signs[1] * 5, "f")
    assert_allclose(product(x, w, precision), x @ w.T, error)


@given(depth=sizes, sparseness=st.sampled_from([0, 0.5, 0.9]), seed=st.integers(0, 99))
def test_int8_does_not_overflow_where_a_row_is_like_its_weights(depth, sparseness, seed):
    """Its sums are then as large as their norms allow."""
    (w,) = normal(seed, (16, depth))
    w = np.sign(w) * (1 + abs(w) / 9) * (np.random.default_rng(seed).random(w.shape) > sparseness)
    x = np.vstack([w, -w])
    assert_allclose(product(x, w, "int8"), x @ w.T, 0.03, 0.05 * depth**0.5)


@pytest.mark.parametrize("precision", FORMATS)
def test_a_row_depends_on_neither_its_mates_nor_the_threads(precision):
    x, w = normal(0, (13, 1296), (208, 1296))
    x[0] *= 1000
    x[1] = 0
    together = product(x, w, precision, threads=3)
    assert_array_equal(together, np.vstack([product(row[None], w, precision) for row in x]))
    assert not together[1].any()


def gradient_of(x, d_y, precision, threads=1, repeats=1):
    shape = d_y.shape[1], x.shape[1]
    parameters = Parameters({"w": shape}, {"w"}, set(), 0, precision)
    gradient = aligned_zeros(shape[0] * shape[1])
    parameters.begin_training(aligned_zeros(len(gradient)), gradient)
    Linear(parameters, "w", x, threads, d_y).repeat(repeats)
    return gradient.reshape(shape)


@pytest.mark.parametrize("precision", FORMATS[:3])
@given(rows=st.integers(1, 40), inputs=sizes, outputs=sizes, threads=st.integers(1, 4))
@example(rows=401, inputs=656, outputs=144, threads=1)
def test_a_weights_gradient_adds_up(precision, rows, inputs, outputs, threads):
    x, d_y = normal(rows, (rows, inputs), (rows, outputs))
    rounded = bfloat16 if precision == "bfloat16" else np.asarray
    wanted = 2 * rounded(d_y).T.astype(float) @ rounded(x).astype(float)
    error = 0.008 if precision == "int16" else 2e-5
    assert_allclose(gradient_of(x, d_y, precision, threads, 2), wanted, 0, error * rows**0.5)


@pytest.mark.parametrize("rows", [1, 31, 384, 801])
def test_int16_scales_each_column_of_a_gradient_by_itself(rows):
    """A rare word's gradient is tiny beside a common one's. Equal rows make the largest sums."""
    sizes = np.float32(10) ** np.arange(-12, 4, dtype="f")
    x, d_y = np.tile(sizes, (rows, 1)), np.tile(-sizes, (rows, 1))
    assert_allclose(gradient_of(x, d_y, "int16"), d_y.T.astype(float) @ x, 1e-3)


@pytest.mark.parametrize("wrong", [np.nan, np.inf])
def test_int16_does_not_hide_a_number_that_is_not_finite(wrong):
    x, w = normal(0, (16, 32), (16, 32))
    x[3, 5] = wrong
    assert_array_equal(np.isfinite(product(x, w, "int16")).any(1), np.arange(16) != 3)
    assert not np.isfinite(gradient_of(w, x, "int16")[5]).any()

import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from helpers import run_python
from hran._core.product.probes import Elementwise
from hran._core.vector import simd


def apply(function, x):
    probe = Elementwise(function, np.asarray(x, "f").reshape(1, -1), 1)
    probe.repeat(1)
    return probe.result()[0]


def test_exp_is_right_to_float32(kernel_set):
    x = np.linspace(-80, 80, 16_000, dtype="f")
    assert (abs(apply("exp", x) / np.exp(x.astype(float)) - 1) < 4e-7 + 1e-7 * abs(x)).all()


@pytest.mark.parametrize(("function", "reference"), [("tanh", np.tanh), ("sigmoid", expit)])
def test_tanh_and_sigmoid_are_right_everywhere(kernel_set, function, reference):
    huge = [sign * size for sign in (1, -1) for size in (0, 1e-30, 44, 89, 200, 1e10, 1e38, np.inf)]
    x = np.concatenate([np.linspace(-20, 20, 16_000), huge]).astype("f")
    assert_allclose(apply(function, x), reference(x.astype(float)), 0, 4e-7)


def test_padding_stays_zero_and_nan_stays_nan(kernel_set):
    assert not apply("tanh", np.zeros(16)).any()
    assert not apply("exp", np.full(16, -np.inf)).any()
    assert np.isnan(apply("tanh", np.full(16, np.nan))).all()


@pytest.mark.parametrize("family", sorted({name.split("-")[0] for name in simd.supported()}))
def test_the_environment_chooses_a_family(family):
    code = "from hran._core.vector import simd; print(simd.selected())"
    assert run_python(code, env=os.environ | {"HRAN_ISA": family}).startswith(family)


def test_a_kernel_set_that_the_cpu_lacks_is_refused():
    lacking = "avx2" if simd.supported()[0].startswith("neon") else "neon"
    env = os.environ | {"HRAN_ISA": lacking}
    done = subprocess.run([sys.executable, "-m", "hran", "info"], env=env, capture_output=True)
    assert done.returncode == 1
    assert f"HRAN_ISA is '{lacking}', but this CPU runs only".encode() in done.stderr
    assert b"Traceback" not in done.stderr

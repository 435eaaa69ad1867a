"""The native kernel's blocks and products against the oracle's."""

import numpy as np
import pytest

from refsvm.native.kernel import NativeKernel
from refsvm.records.arrays import EPSILON
from refsvm.records.errors import InputError
from refsvm.records.kernels import KERNEL_KEYWORDS, KernelSpec
from refsvm.records.rows import SparseRows
from refsvm.records.settings import Settings
from refsvm.reference.matrix import ReferenceKernel

pytestmark = pytest.mark.usefixtures("instruction_set")

SETTINGS = Settings(threads=2, cache_bytes=10**7)
ON_VECTORS = [name for name in KERNEL_KEYWORDS if name != "precomputed"]
SHAPES = [(1, 1), (7, 0.7), (40, 1), (131, 0.9), (60, 0.15), (700, 0.01)]  # width and density


def histograms(seed, count, width, density):
    random = np.random.default_rng(seed)
    return random.random((count, width)) * (random.random((count, width)) < density)


def assert_twins(spec, rows, queries):
    random = np.random.default_rng(0)
    down, across = (random.integers(len(rows), size=size, dtype=np.int32) for size in (13, 37))
    coef = SparseRows.from_dense(histograms(1, len(across), 3, 0.6))

    def answers(kernel):
        return (
            kernel.block(down, across, SETTINGS),
            kernel.product_at(down, across, coef, SETTINGS),
            kernel.product(queries, across, coef, SETTINGS),
        )

    native, expected = NativeKernel(spec, rows, SETTINGS), answers(ReferenceKernel(spec, rows))
    computed = answers(native)
    native.expect(1e12, SETTINGS)
    for values, stored, reference in zip(computed, answers(native), expected, strict=True):
        np.testing.assert_allclose(values, reference, rtol=1e-12, atol=1e-13)
        np.testing.assert_array_equal(stored, values)


@pytest.mark.parametrize("name", ON_VECTORS)
def test_dense_and_sparse_rows(name):
    for width, density in SHAPES:
        spec = KernelSpec(name, gamma=1 / (width * density), coef0=0.3)
        X, Z = histograms(2, 50, width, density), histograms(3, 21, width, density)
        wider = histograms(4, 21, width + 5, density)  # features that training never saw
        assert_twins(spec, X, Z)
        assert_twins(spec, X, SparseRows.from_dense(wider))
        assert_twins(spec, SparseRows.from_dense(X), Z)
        assert_twins(spec, SparseRows.from_dense(X), SparseRows.from_dense(wider))


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("length", [1, 4])
@pytest.mark.parametrize("name", ["spectrum", "subsequence"])
def test_strings(name, length, normalize):
    random = np.random.default_rng(5)
    spec = KernelSpec(name, length=length, decay=0.7, normalize=normalize)
    for letters in ("aé😀", "aaaaaééé😀😀bcdefghij"):  # few patterns, and too many to list
        strings = ["".join(random.choice(list(letters), size)) for size in range(20)]
        assert_twins(spec, strings, ["", "unseen", "aéaé😀x😀aé"])


def test_a_precomputed_matrix():
    X = histograms(6, 30, 5, 1)
    assert_twins(KernelSpec("precomputed"), X @ X.T, histograms(7, 9, 30, 1))


@pytest.mark.parametrize(("width", "density"), [(3, 1), (100, 1), (100, 0.1)])
def test_rbf_survives_a_large_offset(width, density):
    X = histograms(8, 40, width, density)
    X[:, 0] += 1e8
    assert_twins(KernelSpec("rbf", gamma=1 / (width * density)), X[:30], X[30:])


@pytest.mark.parametrize("name", ["rbf", "sigmoid"])
def test_exp_and_tanh_over_their_whole_range(name):
    sizes = np.concatenate([np.geomspace(1e-100, 1e100, 500), np.linspace(0, 30, 3000)])
    x = np.concatenate([sizes, -sizes])
    kernel = NativeKernel(KernelSpec(name), np.append(x, name == "sigmoid")[:, None], SETTINGS)
    values = kernel.block(np.array([len(x)]), np.arange(len(x)), SETTINGS)[0]
    # One rounding of exp's argument a moves its value by |a| roundings.
    expected, roundings = (np.exp(-(x**2)), 4 + x**2) if name == "rbf" else (np.tanh(x), 8)
    assert np.all(np.abs(values - expected) <= roundings * EPSILON * np.abs(expected) + 1e-300)


def test_an_unknown_instruction_set_is_refused(monkeypatch):
    monkeypatch.setenv("REFSVM_INSTRUCTION_SET", "abacus")
    with pytest.raises(InputError, match="REFSVM_INSTRUCTION_SET"):
        NativeKernel(KernelSpec("rbf"), np.eye(2), SETTINGS)

"""The NumPy that scripts use to make tensors."""

import numpy as np
import torch
from numpy.lib.stride_tricks import as_strided, sliding_window_view


def raised(action):
    try:
        action()
    except Exception as error:
        return type(error).__name__


a = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
assert (a.strides, a.T.strides, a[:, ::-1, 1::2].strides, a[0, None].strides) == (
    (48, 16, 4),
    (4, 16, 48),
    (48, -16, 8),
    (0, 16, 4),
)
assert (
    a[:, ::-1].copy().strides == a.strides
    and a.T.astype("float64").strides == (8, 32, 96)
    and (a.T + 1).strides == (4, 16, 48)
)
assert (
    np.ones((0, 3)).strides == (0, 0) and a[:0].strides == a.strides and np.zeros((2, 3), order="F").strides == (8, 16)
)
assert (
    np.flip(a, 2)[0, 0].tolist() == [3, 2, 1, 0] and a[0, :, [0, 1]].shape == (2, 3) and a[a > 21].tolist() == [22, 23]
)
assert (
    np.shares_memory(a.reshape(-1), a) and not np.shares_memory(a.T.reshape(-1), a) and not np.shares_memory(a[0], a[1])
)
assert np.broadcast_to(np.arange(3), (2, 3)).strides == (0, 8) and np.moveaxis(a, 0, -1).shape == (3, 4, 2)
assert (
    as_strided(np.arange(4), (3, 2), (8, 8)).tolist()
    == sliding_window_view(np.arange(4), 2).tolist()
    == [[0, 1], [1, 2], [2, 3]]
)

whole = np.array([1, 2], dtype=np.int32)
assert ((whole + 1).dtype, (whole / 2).dtype, (whole + a[0, 0, :2]).dtype, (a * 0.5).dtype) == (
    np.int32,
    np.float64,
    np.float64,
    np.float32,
)
assert (
    np.maximum(whole, 2).tolist() == [2, 2] and np.where(whole > 1, whole, -1).tolist() == [-1, 2] and np.sqrt(4) == 2
)
assert (a.sum(), a.max(axis=(1, 2)).tolist(), whole.mean(), np.prod(a.shape), whole @ whole) == (
    276,
    [11, 23],
    1.5,
    24,
    5,
)
assert np.allclose(np.exp(np.log(whole)), whole) and np.array_equal(np.concatenate([whole, whole[::-1]]), [1, 2, 2, 1])
assert (
    raised(lambda: a.reshape(5))
    == raised(lambda: a + whole)
    == raised(lambda: torch.from_numpy(a[::-1]))
    == "ValueError"
)

shared = torch.from_numpy(a[1, :, ::2])
shared[0, 0] = -1
a[1, 2] *= 2
assert (shared.stride(), shared.storage_offset(), a[1, 0, 0], shared[2].tolist()) == ((4, 2), 0, -1, [40, 44])
assert shared.t().numpy().strides == (8, 16) and torch.from_numpy(np.ones((0, 0, 0))).stride() == (0, 0, 0)
assert torch.tensor(a.T).dtype == torch.float32 and torch.as_tensor(np.ones(1)).dtype == torch.float64

np.random.seed(0)
np.testing.assert_allclose(np.random.rand(2), [0.5488135, 0.71518937], rtol=1e-6)
np.random.seed(0)
np.testing.assert_allclose(np.random.randn(2), [1.76405235, 0.40015721], rtol=1e-6)
np.random.seed(0)
np.testing.assert_allclose(np.random.RandomState(1).rand(2), [0.417022, 0.72032449], rtol=1e-6)
assert np.random.randint(0, 10, 4).tolist() == [5, 0, 3, 3]

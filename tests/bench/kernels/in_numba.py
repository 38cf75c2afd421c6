"""The algorithms of algorithms.cu on Numba's CUDA simulator. Prints the threads a second of the one that is named."""

import os
import sys
import time

os.environ["NUMBA_ENABLE_CUDASIM"] = "1"

import numpy as np  # noqa: E402
from numba import cuda, float32  # noqa: E402

BLOCKS = 32


@cuda.jit
def add(x: np.ndarray, w: np.ndarray, y: np.ndarray, n: int) -> None:
    i = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    if i < n:
        y[i] = x[i] + w[i]


@cuda.jit
def block_sum(x: np.ndarray, w: np.ndarray, y: np.ndarray, n: int) -> None:
    part = cuda.shared.array(128, float32)
    own = cuda.threadIdx.x
    part[own] = x[cuda.blockIdx.x * 128 + own]
    cuda.syncthreads()
    step = 64
    while step > 0:
        if own < step:
            part[own] += part[own + step]
        cuda.syncthreads()
        step //= 2
    if own == 0:
        y[cuda.blockIdx.x] = part[0]


ones, result = np.ones(BLOCKS * 128, np.float32), np.zeros(BLOCKS * 128, np.float32)
seconds = []
for _ in range(3):
    start = time.perf_counter()
    globals()[sys.argv[1]][BLOCKS, 128](ones, ones, result, ones.size)
    seconds.append(time.perf_counter() - start)
assert result[0] == {"add": 2, "block_sum": 128}[sys.argv[1]]
print(ones.size / min(seconds))

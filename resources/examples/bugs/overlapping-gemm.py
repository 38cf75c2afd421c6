# Rows that are 3 long but only 1 apart go to BLAS as
# they are. It cannot read such a matrix, so it must
# be copied, but a check for a stride that is merely
# not 0 lets it through.
# compare --on sim --on sim,without=overlapping-gemm
import torch

signal = torch.arange(6.)
windows = signal.as_strided((4, 3), (1, 1))
taps = torch.tensor([[1., 0.], [-2., 1.], [1., -1.]])
filtered = windows @ taps

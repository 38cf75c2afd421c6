# A divisor whose strides are all 0 is one number, so the loop
# for half types reads it once, in advance. An empty tensor can
# have such strides too, and has no memory to read.
# compare --on cpu --on cpu,without=empty-scalar
import torch

amounts = torch.ones(3, 0, dtype=torch.float16)
divisor = torch.empty_strided((0,), (0,), dtype=torch.float16)
ratios = amounts / divisor

# An empty divisor is taken for one number and read
# through a null pointer. Its strides are all 0, as
# those of a broadcast number are.
# compare --on cpu --on cpu,without=empty-scalar
import torch

amounts = torch.ones(3, 0, dtype=torch.float16)
divisor = torch.empty_strided((0,), (0,), dtype=torch.float16)
ratios = amounts / divisor

"""The sweep's baseline: a warm loop that builds each case, runs it and its dense twin, and compares.

Standard input has a line with the statements, and then a line for each case, all as Python literals. It prints the
cases a second.
"""

import ast
import sys
import time

import torch

SECONDS = 2.0


def run(body, operands):
    scope = {"torch": torch, **operands}
    exec(body, scope)
    return [scope["y"].detach(), *(tensor.grad for tensor in operands.values() if tensor.requires_grad)]


def main():
    torch.set_num_threads(1)
    text, *cases = map(ast.literal_eval, sys.stdin)
    body = compile(text, "<case>", "exec")
    cases = [
        [(name, torch.tensor(cells, dtype=getattr(torch, dtype)), *rest) for name, cells, dtype, *rest in case]
        for case in cases
    ]
    count, start = 0, None
    while start is None or time.perf_counter() - start < SECONDS:
        for case in cases:
            laid, dense = {}, {}
            for name, cells, sizes, strides, offset, trains in case:
                tensor = cells.clone().as_strided(sizes, strides, offset)
                dense[name] = tensor.clone(memory_format=torch.contiguous_format).requires_grad_(trains)
                laid[name] = tensor.requires_grad_(trains)
            for actual, expected in zip(run(body, laid), run(body, dense)):
                assert torch.allclose(actual, expected, atol=1e-4)
        count += len(cases) if start else 0
        start = start or time.perf_counter()  # the first pass warms up
    print(count / (time.perf_counter() - start))


main()

"""The time and the peak memory of an audit of a 124M-parameter GPT-2, beside those of its plain forward and backward.

usage: PYTHON audit_cost.py PROGRAM [BATCH TOKENS]
"""

import json
import subprocess
import sys

SCRIPT = """
import resource, time
import torch
from torch import nn
class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm1, self.qkv, self.out = nn.LayerNorm(768), nn.Linear(768, 2304), nn.Linear(768, 768)
        self.mlp = nn.Sequential(nn.LayerNorm(768), nn.Linear(768, 3072), nn.GELU(), nn.Linear(3072, 768))
    def forward(self, x):
        q, k, v = (t.unflatten(2, (12, 64)).transpose(1, 2) for t in self.qkv(self.norm1(x)).split(768, 2))
        y = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.out(y.transpose(1, 2).flatten(2))
        return x + self.mlp(x)
class Gpt(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens, self.positions = nn.Embedding(50257, 768), nn.Embedding(1024, 768)
        nn.init.normal_(self.tokens.weight, std=0.02)
        self.blocks = nn.Sequential(*(Block() for _ in range(12)), nn.LayerNorm(768))
    def forward(self, ids):
        logits = self.blocks(self.tokens(ids) + self.positions.weight[: ids.size(1)]) @ self.tokens.weight.t()
        return nn.functional.cross_entropy(logits.flatten(0, 1), ids.flatten())
model = Gpt()
ids = torch.randint(50257, ({}, {}))
start = time.perf_counter()
model(ids).backward()
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10)
"""

program, *sizes = sys.argv[1:]
script = SCRIPT.format(*(sizes or (2, 256)))
plain = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
words = [program, "audit", "-", "--json", "--timeout", "600", "--on", f"torch={sys.executable}"]
document = json.loads(subprocess.run(words, input=script, capture_output=True, text=True).stdout)
(seconds, memory), (audit_seconds, audit_memory) = (map(float, each.split()) for each in (plain, document["output"]))
print(f"{document['verdict']}; {document['repeated']} of {document['calls']} calls were repeated")
print(f"time {audit_seconds:.1f} s, {audit_seconds / seconds:.2f} times the plain {seconds:.1f} s")
print(f"memory {audit_memory:.0f} MiB, {audit_memory / memory:.2f} times the plain {memory:.0f} MiB")

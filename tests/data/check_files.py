"""Checks itself, and must pass in the engine and in PyTorch alike."""

import os
import pathlib

import numpy as np
import torch

here = pathlib.Path(__file__).resolve().parent

for name in ("views.pt", "legacy.pt"):
    views = torch.load(here / name, weights_only=True)
    columns, windows, tail = views["columns"], views["windows"], views["tail"]
    assert (columns.shape, columns.stride(), columns.storage_offset()) == ((3, 4), (2, 6), 1)
    assert (windows.stride(), windows.storage_offset(), windows[2, 3].item()) == ((1, 2), 5, 13)
    assert views["again"] is tail and tail.untyped_storage().nbytes() == 96
    columns[0, 1] = -1
    assert windows[0, 1] == -1 and windows[2, 0] == -1
    assert views["expanded"].stride() == (0, 1) and views["expanded"][2, 1].item() == 2**62 + 1
    assert views["empty"].shape == (0, 3) and views["empty"].dtype == torch.bfloat16
    assert views["scalar"].item() is True and views["negated"].tolist() == [-1, 2]
    assert views["leaf"].requires_grad and views["leaf"].is_leaf
    assert torch.load(str(here / name), map_location="cpu")["columns"][0, 1] == 7

checkpoint = torch.load(os.path.join(os.path.dirname(__file__), "checkpoint.pt"), weights_only=False)
assert checkpoint["plain"][:7] == [None, True, -(2**40), 70000, 0.25, "größe", (1,)]
assert checkpoint["plain"][7:9] == [torch.Size([2, 3]), torch.half] and str(checkpoint["plain"][9]) == "cuda:1"
assert isinstance(checkpoint["weight"], torch.nn.Parameter) and list(checkpoint["model"]) == ["weight", "bias"]
layer = torch.nn.Linear(3, 2)
layer.load_state_dict(checkpoint["model"])
assert torch.equal(layer.weight, checkpoint["weight"])

fortran = np.load(here / "fortran.npy")
assert fortran.strides == (8, 16) and fortran.tolist() == [[0, 1, 2], [3, 4, 5]]
scalar = np.load(here.joinpath("scalar.x").with_suffix(".npy"), mmap_mode="r")
assert scalar.shape == () and scalar.dtype == np.float16 and scalar.item() == 1.5
with np.load(here / "stored.npz") as stored:
    assert sorted(stored.files) == ["arr_0", "flags", "words"] and "flags" in stored
    stored["arr_0"][0, 0] = 9
    assert stored["arr_0"][0, 0] == 0 and stored["flags"].sum() == 3
deflated = dict(np.load(here / "deflated.npz").items())
assert deflated["class"][1, 2] == 5 and deflated["zeros"].shape == (4096,) and deflated["none"].shape == (0, 2)

for load, name, refusal in ((torch.load, "absent.pt", FileNotFoundError), (np.load, "objects.npy", ValueError)):
    try:
        load(here / name)
    except refusal:
        continue
    raise AssertionError(name)

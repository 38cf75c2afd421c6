"""A user's own kernel in real PyTorch. The `stridescope` program compiles it, and simulates it if there is no GPU."""

from __future__ import annotations

import builtins
import ctypes
import functools
import gc
import json
import mmap
import operator
import os
import shutil
import subprocess
import sys
import sysconfig
import threading
import uuid
import warnings
from typing import IO, Any, Callable, Iterator, Mapping, Sequence, Union, cast

import torch

_Path = Union[str, "os.PathLike[str]"]
_MAX_DEPTH = 16
_DTYPES = {"bool", "uint8", "int8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64"}


class KernelWarning(RuntimeWarning):
    """What the simulator has found, such as a race or a read between a tensor's elements."""

    #: Its `kind`, `severity`, `message`, `file` and `file_line`, as `stridescope run --json` has them.
    finding: dict[str, Any]


class KernelUnsupported(NotImplementedError):
    """The kernel needs something that the simulator or this machine lacks. It is no fault of the kernel's."""


def _worker() -> Any:
    """The module through which a PyTorch target serves kernels, or None in plain Python."""
    return sys.modules.get("_stridescope_worker.kernel_host")


def _is_in_host_memory(device: torch.device) -> bool:
    simulated_gpu = sys.modules.get("stridescope_gpu")
    return device.type == "cpu" or bool(device.type == "cuda" and simulated_gpu and simulated_gpu.is_installed())


def _program() -> str:
    if __package__:
        from ._program import find_program

        return find_program()
    # A PyTorch target has this file alone, as the module `stridescope`.
    if program := os.environ.get("STRIDESCOPE_PROGRAM") or shutil.which("stridescope"):
        return program
    raise RuntimeError("kernels need the stridescope program on PATH, or named by STRIDESCOPE_PROGRAM")


class _Server:
    """The program, which asks for the memory that a kernel touches."""

    def __init__(self) -> None:
        # It looks for NVIDIA's wheels in these folders.
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        self.process = subprocess.Popen(
            [_program(), "kernel-server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
        )
        self._to, self._from = cast(IO[bytes], self.process.stdin), cast(IO[bytes], self.process.stdout)

    def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        try:
            self._send(json.dumps(request).encode() + b"\n")
            while line := self._from.readline():
                message: dict[str, Any] = json.loads(line)
                if "read" in message:
                    self._send(ctypes.string_at(message["read"], message["bytes"]))
                elif "write" in message:
                    data = self._from.read(message["bytes"])
                    ctypes.memmove(message["write"], data, len(data))
                elif "building" not in message:
                    return message
                elif _worker():
                    _worker().announce_build(message["building"])
            raise RuntimeError(f"{request['name']} has ended the simulator, with status {self.process.wait()}")
        except BaseException:  # what it would say next is not known
            self.process.kill()
            self.process.wait()
            raise

    def _send(self, data: bytes) -> None:
        self._to.write(data)
        self._to.flush()


_servers: dict[tuple[int, int], _Server] = {}


def _server() -> _Server:
    """One for each process and thread, since a backward pass may have its own."""
    key = (os.getpid(), threading.get_ident())
    if key not in _servers or _servers[key].process.poll() is not None:
        _servers[key] = _Server()
    return _servers[key]


def _extent(value: Any, what: str) -> list[int]:
    sizes = [operator.index(size) for size in (value if isinstance(value, Sequence) else [value])]
    if not 1 <= len(sizes) <= 3:
        raise ValueError(f"a {what} is an int or a tuple of up to three, not {value!r}")
    return (sizes + [1, 1])[:3]


def _described_tensor(tensor: torch.Tensor) -> dict[str, Any]:
    storage = tensor.untyped_storage()
    layout = {"sizes": list(tensor.shape), "strides": tensor.stride(), "offset": tensor.storage_offset()}
    return {"dtype": str(tensor.dtype)[6:], "address": storage.data_ptr(), "bytes": storage.nbytes(), **layout}


def _described(value: Any, leaves: list[Any], depth: int = 0) -> object:
    """An argument as JSON. Its tensors and integers are added to `leaves`."""
    if depth > _MAX_DEPTH:
        raise TypeError("a kernel's argument is nested too deeply")
    if isinstance(value, (tuple, list)):
        return [_described(item, leaves, depth + 1) for item in value]
    if isinstance(value, Mapping):
        if not all(isinstance(key, str) and key for key in value):
            raise TypeError("a struct's keys are the names of its fields")
        return {"fields": {key: _described(item, leaves, depth + 1) for key, item in value.items()}}
    if value is None or isinstance(value, float):
        return None if value is None else repr(float(value))
    is_tensor = isinstance(value, torch.Tensor)
    leaves.append(value if is_tensor else operator.index(value))
    return _described_tensor(value) if is_tensor else leaves[-1]


def _first_words(leaf: Any) -> Sequence[int]:
    """Those of a tensor that could be a table of pointers, or an integer itself."""
    if isinstance(leaf, int):
        return [leaf]
    if leaf.dtype not in (torch.int64, torch.uint8):
        return []
    storage = leaf.untyped_storage()
    start = leaf.storage_offset() * leaf.element_size()
    count = min((storage.nbytes() - start) // 8, 512)
    return (ctypes.c_uint64 * count).from_address(storage.data_ptr() + start)[:] if count > 0 else []


def _is_address(word: int) -> bool:
    if not 1 << 22 <= word < 1 << 56:
        return False
    page = ctypes.c_void_p(word - word % mmap.PAGESIZE)
    return bool(ctypes.CDLL(None).mincore(page, ctypes.c_size_t(1), ctypes.create_string_buffer(1)) == 0)


def _live_tensors() -> Iterator[torch.Tensor]:
    for each in gc.get_objects():
        if type(each) not in (torch.Tensor, torch.nn.Parameter):
            continue
        is_plain = _is_in_host_memory(each.device) and each.layout == torch.strided and not each.is_nested
        if is_plain and str(each.dtype)[6:] in _DTYPES and torch._C._has_storage(each):
            yield each


def _library_folders() -> list[str]:
    """Where PyTorch's headers are, and Python's, which they include."""
    headers = os.path.join(os.path.dirname(torch.__file__), "include")
    return [headers, os.path.join(headers, "torch", "csrc", "api", "include"), sysconfig.get_path("include")]


def _call_driver(name: str, *arguments: object) -> None:
    driver = ctypes.CDLL("libcuda.so.1")
    if status := getattr(driver, name)(*arguments):
        text = ctypes.c_char_p()
        driver.cuGetErrorString(status, ctypes.byref(text))
        raise RuntimeError(f"CUDA error: {(text.value or b'unknown error').decode()} ({name} returned {status})")


@functools.lru_cache(maxsize=None)
def _loaded_kernel(cubin: str, symbol: str, _device: int) -> ctypes.c_void_p:
    module, function = ctypes.c_void_p(), ctypes.c_void_p()
    _call_driver("cuModuleLoad", ctypes.byref(module), os.fsencode(cubin))
    _call_driver("cuModuleGetFunction", ctypes.byref(function), module, symbol.encode())
    return function


def _launch_on_gpu(built: dict[str, Any], shape: list[int], device: torch.device) -> None:
    """`shape` is the grid, the block and the bytes of shared memory."""
    max_dynamic_shared_attribute = 8
    parameters = [ctypes.create_string_buffer(bytes(each)) for each in built["parameters"]]
    pointers = (ctypes.c_void_p * len(parameters))(*map(ctypes.addressof, parameters))
    with torch.cuda.device(device):
        torch.cuda.synchronize()  # which also makes the device's context current on this thread
        function = _loaded_kernel(built["cubin"], built["symbol"], device.index)
        stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
        if shape[-1] > 0:
            _call_driver("cuFuncSetAttribute", function, max_dynamic_shared_attribute, shape[-1])
        _call_driver("cuLaunchKernel", function, *shape, stream, pointers, None)
        _call_driver("cuStreamSynchronize", stream)


class Kernel:
    def __init__(
        self,
        path: str,
        name: str,
        include: Sequence[str] = (),
        macros: Sequence[str] = (),
        text: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        self._name = name
        self._is_cuda = path.endswith((".cu", ".cuh"))
        texts = {**(_worker().unsaved_files() if _worker() else {}), **(headers or {})}
        self._source = {
            "id": uuid.uuid4().hex,
            "path": path,
            "name": name,
            "include": list(include),
            "define": list(macros),
            "library_include": _library_folders(),
            "unsaved_files": texts if text is None else {**texts, path: text},
        }

    def __call__(self, *arguments: Any) -> Any:
        if self._is_cuda:
            raise TypeError(f"{self._name} is a CUDA kernel, so it needs a grid and a block: [grid, block](...)")
        return self._launch([], [], 0, *arguments)

    def __getitem__(self, shape: Any) -> Callable[..., Any]:
        if not self._is_cuda:
            raise TypeError(f"{self._name} is a C or C++ function, so it is called without brackets")
        if not isinstance(shape, tuple) or len(shape) not in (2, 3):
            raise TypeError(f"{self._name} is launched with [grid, block] or [grid, block, shared_bytes]")
        shared_bytes = operator.index(shape[2]) if len(shape) > 2 else 0
        return functools.partial(self._launch, _extent(shape[0], "grid"), _extent(shape[1], "block"), shared_bytes)

    def _launch(self, grid: list[int], block: list[int], shared_bytes: int, *arguments: Any) -> Any:
        request: dict[str, Any] = {**self._source, "grid": grid, "block": block, "shared_bytes": shared_bytes}
        leaves: list[Any] = []
        with torch._C.DisableTorchFunction():  # where they really are
            request["arguments"] = [_described(value, leaves) for value in arguments]
            device = self._device_of(leaves)
            request["on_gpu"] = not _is_in_host_memory(device)
            if request["on_gpu"]:
                request["architecture"] = "sm_{}{}".format(*torch.cuda.get_device_capability(device))
            elif self._is_cuda and any(_is_address(word) for leaf in leaves for word in _first_words(leaf)):
                leaves += (addressable := list(_live_tensors()))  # kept alive until the launch is over
                request["addressable"] = [_described_tensor(each) for each in addressable]
        ask = functools.partial(_server().ask, request)
        answer = _worker().launch(request, leaves, ask) if _worker() else ask()
        _report(answer)
        if "cubin" in answer:
            _launch_on_gpu(answer, [*grid, *block, shared_bytes], device)
        text = answer.get("returned")
        if text is None or text in ("True", "False"):
            return text and text == "True"
        return int(text) if text.lstrip("-").isdigit() else float(text)

    def _device_of(self, leaves: list[Any]) -> torch.device:
        devices = {leaf.device for leaf in leaves if isinstance(leaf, torch.Tensor)} or {torch.device("cpu")}
        device = next(iter(devices))
        if len(devices) > 1 or device.type not in (("cpu", "cuda") if self._is_cuda else ("cpu",)):
            raise RuntimeError(f"{self._name} cannot take tensors on {' and '.join(sorted(map(str, devices)))}")
        return device


def _report(answer: dict[str, Any]) -> None:
    print(answer.get("output", ""), end="")
    findings = answer.get("findings", [])
    if "failure" in answer and _worker():  # in plain Python the exception says it all
        findings.append(answer["failure"])
    for finding in findings:
        warning = KernelWarning(f"{finding['message']} [{finding['kind']}]")
        warning.finding = finding
        if finding["severity"] != "note" or _worker():
            warnings.warn(warning, stacklevel=3)
        else:  # a note must not fail a suite that makes warnings errors
            warnings.showwarning(warning, KernelWarning, finding["file"] or __file__, finding["file_line"], line="")
    if "error" in answer:
        name, message = answer["error"]
        raise (KernelUnsupported if answer.get("unsupported") else getattr(builtins, name, RuntimeError))(message)


def _macro(name: str, value: object) -> str:
    if value is None:
        return name
    if not isinstance(value, (int, float, str)):
        raise TypeError(f"define= gives {name} a {type(value).__name__}, but a macro is a number, a string or None")
    return f"{name}={int(value) if isinstance(value, bool) else value}"


def kernel(
    file: _Path,
    name: str,
    include: _Path | Sequence[_Path] | None = None,
    define: Mapping[str, int | float | str | None] | None = None,
    source: str | None = None,
    headers: Mapping[str, str] | None = None,
) -> Kernel:
    """The kernel or function `name` of a .cu, .c or .cpp file beside the calling script.

    `include` names folders of headers, also from the script's folder, and `define` gives macros their values.
    `source` is the file's text, if it is not to be read from the disk, and `headers` has those of headers by path.
    """
    if os.environ.get("STRIDESCOPE_ALLOW_NATIVE") == "0":
        error = type("NativeNotAllowed", (PermissionError,), {})
        raise error(f"{file} would be compiled, which has not been allowed; pass --allow-native if you trust it")
    folder = os.path.dirname(sys._getframe(1).f_globals.get("__file__", ""))
    path = os.path.abspath(os.path.join(folder, file))
    if source is None and not os.path.isfile(path):
        raise FileNotFoundError(f"cannot read {path}: a kernel's path is taken from the folder of the script")
    if not isinstance(define, (Mapping, type(None))):
        raise TypeError(f"define= takes a dict of macros and their values, not a {type(define).__name__}")
    if not isinstance(headers, (Mapping, type(None))):
        raise TypeError(f"headers= takes a dict of paths and their texts, not a {type(headers).__name__}")
    folders = [include] if isinstance(include, (str, os.PathLike)) else include or []
    return Kernel(
        path,
        name,
        [os.path.abspath(os.path.join(folder, each)) for each in folders],
        [_macro(macro, value) for macro, value in (define or {}).items()],
        source,
        {os.path.abspath(os.path.join(folder, header)): text for header, text in (headers or {}).items()},
    )

"""The settings that every compiled kernel shares."""

import inspect
import re
import sys
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numba.extending
import numpy as np
from llvmlite import ir
from numba.core import cgutils, event

from asknext.support.errors import note

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "cache": True,
    "no_cfunc_wrapper": True,
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
}
# Without the counting of references, and the rewriting of array expressions, a kernel compiles in two thirds the time.
_LEAN = {"_nrt": False, "no_rewrites": True}
# So many singles fill a cache line.
LANES = 16

# One integer type for arguments keeps a helper from being compiled twice.
as_int = cast(Callable[[Any], int], np.int64)
# An unsigned index spares the test for a negative one, which would stop a loop from vectorising.
at = cast(Callable[[Any], int], np.uint64)


def kernel(function: F) -> F:
    """Compile a function that Python calls, and that makes no array."""
    return _compiled(function, _LEAN)


def allocating_kernel(function: F) -> F:
    return _compiled(function, {})


def _compiled(function: F, more: dict[str, Any]) -> F:
    # numba watches only the kernel's own file for changes, but names the cached code after the function.
    function.__qualname__ += f"_{_digest(function.__module__)}"
    try:
        return cast(F, numba.njit(**_OPTIONS, **more)(function))
    except RuntimeError:
        # No folder is writable. A shared temporary one would let another user plant code.
        _OPTIONS["cache"] = False
        return cast(F, numba.njit(**_OPTIONS, **more)(function))


@cache
def _digest(module: str) -> str:
    """Of a module's source and, if it holds compiled code, of the package's modules that it imports."""
    source, package = Path(inspect.getfile(sys.modules[module])).read_text("utf-8"), module.partition(".")[0]
    if re.search(r"(?m)^from (numba|asknext.support.compiled)\b", source):
        for home, names in re.findall(rf"(?m)^from ({package}\S*) import (.*)", source):
            homes = home, *(f"{home}.{name}" for name in names.split(", "))
            source += "".join(_digest(each) for each in homes if each in sys.modules)
    return sha256(source.encode()).hexdigest()[:12]


class _Announcer(event.Listener):
    """numba raises this event only when its cache has missed."""

    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func.__module__.startswith("asknext."):
            kept = "is kept for later runs" if _OPTIONS["cache"] else "NUMBA_CACHE_DIR can name a folder to keep it in"
            note(f"compiling numerical code; this takes some seconds, and {kept}")

    def on_end(self, compilation: Any) -> None:
        """Nothing more is said."""


event.register("numba:compile", _Announcer())


def helper(function: F) -> F:
    """Compile a function that only kernels call, which spares compiling its wrapper."""
    return cast(F, numba.extending.register_jitable(**(_OPTIONS | _LEAN | {"cache": False}))(function))


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address, flag = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t), cgutils.int32_t
        shape = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        # The flags mean: for reading, into every level of the cache, as data.
        flags = [flag(0), flag(3), flag(1)]
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", [address.type], shape), [address, *flags])

    return numba.void(array, index), emit


# In a kernel, starts to fetch array[index] and goes on without waiting. It changes no result.
prefetch = cast(Callable[[np.ndarray, int], None], numba.extending.intrinsic(_prefetch))


def aligned_zeros(rows: int, width: int) -> np.ndarray:
    """Of singles. NumPy's arrays start in the middle of a cache line, which would spread each line over two."""
    room = np.zeros(rows * width + LANES, np.float32)
    return room[-room.ctypes.data % 64 // room.itemsize :][: rows * width].reshape(rows, width)


def _add_line(_: Any, target: Any, start: Any, factor: Any, source: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lanes = 512 // factor.bitwidth

        def address(kind: Any, array: Any, index: Any) -> Any:
            data = context.make_array(kind)(context, builder, array).data
            line = ir.VectorType(context.get_value_type(kind.dtype), lanes)
            return builder.bitcast(builder.gep(data, [index]), line.as_pointer())

        into, terms = address(target, *arguments[:2]), builder.load(address(source, *arguments[3:]), align=1)
        sums = builder.load(into, align=1)
        first = builder.insert_element(sums.type(None), arguments[2], cgutils.int32_t(0))
        spread = builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, lanes)(None))
        builder.store(builder.fadd(sums, builder.fmul(spread, terms)), into, align=1)

    return numba.void(target, start, factor, source, offset), emit


# In a kernel, target[start:] += factor × source[offset:] for one cache line. A loop so short would not vectorise.
add_line = cast(Callable[[np.ndarray, int, Any, np.ndarray, int], None], numba.extending.intrinsic(_add_line))

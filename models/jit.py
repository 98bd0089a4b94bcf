"""How our kernels are compiled, and the array types that they share."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import intrinsic
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])
Array = NDArray[Any]

# numba wraps a negative index around, which costs a third of a tight loop. `a[at(i)]` does not.
at: Callable[[Any], Any] = np.uint64
# Arithmetic that mixes signed and unsigned gives floats, so narrow values are widened first.
signed = cast(Callable[[Any], int], np.int64)

# numba recompiles a kernel when its own file changes, but not when one that it calls into does.
SHARED = (
    "jit",
    "snapshot/render",
    "snapshot/sequences",
    "snapshot/values",
    "text/ascii",
    "text/characters",
    "text/index",
    "text/tokenizer",
)
_DIGEST = zlib.crc32(b"".join((files(__package__) / f"{name}.py").read_bytes() for name in SHARED))

# Freeing one large block teaches glibc to keep such memory. It would otherwise hand each batch's
# arrays back to the system, and faulting them in again costs as much as filling them.
np.empty(31 * 2**20, np.uint8)


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba's own imports its whole compiler and scipy.linalg, a third of a second, to load one."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with suppress(OSError):
            return self._load_overload(sig, target_context)


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL so that polling goes on."""
    function.__qualname__ += f"_{_DIGEST:08x}"
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # With no folder to write to, each process compiles for itself.
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """Compile a part of a kernel that allocates nothing, so that it counts no references."""
    return cast(Function, numba.njit(error_model="numpy", forceinline=True, _nrt=False)(function))


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_: Any, address: Any) -> Any:
    def emit(_: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        # To be read, into every level of the cache, as data.
        builder.call(function, [builder.inttoptr(arguments[0], pointer), *map(number, (0, 3, 1))])

    return numba.void(numba.uint64), emit


@step
def prefetch(array: Array, row: Any) -> None:
    """Start to fetch a row that will be read soon. Unlike a read, this never waits for it."""
    _prefetch(at(array.ctypes.data) + at(row) * at(array.strides[0]))


@kernel
def words_of(text: Array) -> Array:
    """View bytes so that item i is the eight that start at i. The last 16 must be padding."""
    aligned = text[: len(text) // 8 * 8].view(np.uint64)
    return np.lib.stride_tricks.as_strided(aligned, (len(aligned) * 8 - 7,), (1,))


@kernel
def gathered(items: Array, offsets: Array, rows: Array) -> tuple[Array, Array]:
    """Some rows of a ragged array, whose row r is `items[offsets[r]:offsets[r+1]]`, as another."""
    ends = np.zeros(len(rows) + 1, np.int64)
    for i in range(len(rows)):
        ends[i + 1] = ends[i] + offsets[at(rows[i] + 1)] - offsets[at(rows[i])]
    out = np.empty(ends[-1], items.dtype)
    for i in range(len(rows)):
        source, target = offsets[at(rows[i])], ends[i]
        for j in range(ends[i + 1] - target):
            out[at(target + j)] = items[at(source + j)]
    return out, ends


def grown(array: Array, size: int) -> Array:
    """The array itself, or a longer copy with room for `size` items."""
    if size <= len(array):
        return array
    longer = np.empty(2 * size, array.dtype)  # What is never written costs no memory.
    longer[: len(array)] = array
    return longer

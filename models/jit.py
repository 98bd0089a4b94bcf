"""How our kernels are compiled, and the array types that they share."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])
Array = NDArray[Any]

# numba wraps a negative index around, which costs a third of a tight loop. `a[at(i)]` does not.
at = np.uint64


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL so that polling goes on."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def step(function: Function) -> Function:
    """Compile a part of a kernel that allocates nothing, so that it counts no references."""
    return cast(Function, numba.njit(error_model="numpy", forceinline=True, _nrt=False)(function))


@kernel
def words_of(text: Array) -> Array:
    """View bytes so that item i is the eight that start at i. The last 16 must be padding."""
    aligned = text[: len(text) // 8 * 8].view(np.uint64)
    return np.lib.stride_tricks.as_strided(aligned, (len(aligned) * 8 - 7,), (1,))


def grown(array: Array, size: int) -> Array:
    """The array itself, or a longer copy with room for `size` items."""
    if size <= len(array):
        return array
    longer = np.empty(size + size // 2, array.dtype)
    longer[: len(array)] = array
    return longer

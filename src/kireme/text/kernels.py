"""How this package compiles its loops.

numba notices a change only in a kernel's own file. After editing a helper or a constant that
kernels in other files use, delete the ``*.nbi`` and ``*.nbc`` files under ``__pycache__``.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# Once a call is inlined, numba can drop the reference counting of the arrays passed to it.
_OPTIONS = {"forceinline": True, "error_model": "numpy"}


def kernel(function: F) -> F:
    """Compile with numba, without the GIL; cache where a folder is writable, else just compile."""
    try:
        return numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
    except RuntimeError:  # numba found no folder for its cache
        return numba.njit(nogil=True, **_OPTIONS)(function)


def inlined(function: F) -> F:
    """Compile a helper that only kernels call, as part of them. It counts no references, so it
    cannot allocate or return arrays."""
    return register_jitable(_nrt=False, **_OPTIONS)(function)

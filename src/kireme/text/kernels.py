"""How this package compiles its loops.

numba notices a change only in a kernel's own file. After editing a helper or a constant that
kernels in other files use, delete the ``*.nbi`` and ``*.nbc`` files under ``__pycache__``.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile with numba, without the GIL; cache where a folder is writable, else just compile."""
    options = {"nogil": True, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # numba found no folder for its cache
        return numba.njit(**options)(function)


def inlined(function: F) -> F:
    """Compile a helper into the kernels that call it. It counts no references, so it cannot
    allocate or return arrays."""
    return register_jitable(forceinline=True, _nrt=False, error_model="numpy")(function)

"""LAPACK's banded Cholesky solver. scipy's own wrapper keeps the interpreter lock, which ctypes releases."""

import ctypes
from collections.abc import Callable
from functools import cache

import numpy as np

from takewright.arrays import Array


def solve_banded(band: Array, right: Array) -> Array | None:
    """The solution (N,) of a symmetric system, or None if it is not positive definite.

    Args:
        band: (N, width) each row of the matrix, from its diagonal onwards. It may be overwritten.
        right: (N,) the right-hand side.
    """
    band = np.ascontiguousarray(band, np.float32)
    solution = np.array(right, np.float32)
    count, width = band.shape
    if solution.shape != (count,):
        raise ValueError(f"a band of {count} rows cannot be solved for {solution.shape} values")
    failed = ctypes.c_int()
    rows, above, columns, stride = (ctypes.byref(ctypes.c_int(size)) for size in (count, width - 1, 1, width))
    _spbsv()(b"L", rows, above, columns, band.ctypes.data, stride, solution.ctypes.data, rows, ctypes.byref(failed))
    return None if failed.value else solution


@cache
def _spbsv() -> Callable[..., None]:
    from scipy.linalg import cython_lapack

    # scipy hands out each routine's address in a capsule, which opens only to its own name.
    capsule = cython_lapack.__pyx_capi__["spbsv"]
    get_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
    pointer_getter = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = pointer_getter(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, get_name(capsule))
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 9)(address)

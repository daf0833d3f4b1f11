"""The part that holds a trim."""

from typing import Any

from takewright.editing.archive.motion import read_props, read_solves, write_props, write_solves
from takewright.editing.archive.packing import Arrays
from takewright.editing.session import Trim

_PROPS = "props/"


def write_trim(trim: Trim) -> tuple[Any, Arrays]:
    solves, solve_arrays = write_solves(trim.solves)
    props, prop_arrays = write_props(trim.props)
    header = {"start": trim.span.start, "stop": trim.span.stop, "solves": solves, "props": props}
    return header, solve_arrays | {_PROPS + name: values for name, values in prop_arrays.items()}


def read_trim(header: Any, arrays: Arrays) -> Trim:
    prop_arrays = {name.removeprefix(_PROPS): values for name, values in arrays.items() if name.startswith(_PROPS)}
    span = slice(header["start"], header["stop"])
    return Trim(span, read_solves(header["solves"], arrays), read_props(header["props"], prop_arrays))

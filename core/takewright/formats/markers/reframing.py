"""Moves what a C3D file holds besides its markers into other units and axes."""

import warnings
from dataclasses import replace

import numpy as np

from takewright.arrays import Array
from takewright.extras import FLOAT, Extras
from takewright.formats.c3d.numbers import Processor
from takewright.formats.c3d.parameters import Parameters
from takewright.formats.c3d.point_labels import declared_points
from takewright.formats.computed_points import Kind, kinds_of


def reframed(extras: Extras, matrix: Array) -> Extras:
    """`matrix` (3, 3) takes positions, as rows, from the old units and axes to the new. Only positions change."""
    scale, parameters = float(np.abs(matrix).max()), dict(extras.parameters)
    source = Parameters(Processor.INTEL, extras.parameters)
    # A platform's corners lie in the room, and its origin in its own axes.
    for key, change in (("FORCE_PLATFORM:CORNERS", matrix), ("FORCE_PLATFORM:ORIGIN", scale * np.eye(3))):
        if (numbers := source.numbers(key)) and parameters[key].kind == FLOAT and len(numbers) % 3 == 0:
            moved = np.reshape(numbers, (-1, 3)) @ change
            parameters[key] = replace(parameters[key], data=moved.astype("<f4").tobytes())
    if not np.allclose(matrix, scale * np.eye(3)):
        parameters = {key: value for key, value in parameters.items() if not key.endswith("_SCREEN")}
    if not np.isclose(scale, 1) and source.number("FORCE_PLATFORM:USED"):
        warnings.warn("the force platforms' moment channels stay in their old units of length", stacklevel=2)
    computed, residuals = extras.computed, extras.residuals
    if computed:
        is_position = [kind is not Kind.QUANTITY for kind in kinds_of(computed.names, (), *declared_points(source))]
        computed = replace(computed, values=np.where(np.c_[is_position], computed.values @ matrix, computed.values))
    residuals = residuals and replace(residuals, step=residuals.step * scale)
    return replace(extras, parameters=parameters, computed=computed, residuals=residuals)

import numpy as np
import pytest

from takewright.errors import TakewrightError
from takewright.formats.text.cells import Cells
from takewright.formats.text.table import Line, NumberReader


def split(rows, separator=";"):
    return Cells.split([Line(number, separator.join(row), True) for number, row in enumerate(rows, 1)], separator)


def random_cell(rng):
    whole, decimals = ("".join(map(str, rng.integers(0, 10, rng.integers(0, 11)))) for _ in range(2))
    sign = rng.choice(["", "", "-", "-", "+", " "])
    if rng.random() < 0.3 or not whole + decimals:
        return ""
    return sign + rng.choice([f"{whole}.{decimals}", f"{whole}.{decimals}", whole + decimals, f"{whole}0e-3", "nan"])


@pytest.mark.parametrize("mark", ".,")
def test_cells_are_found_and_read_to_the_bit(rng, mark):
    rows = [[random_cell(rng) for _ in range(rng.integers(0, 40))] for _ in range(200)]
    expected = [(row, at, float(cell)) for row, cells in enumerate(rows) for at, cell in enumerate(cells) if cell]
    cells = split([[cell.replace(".", mark) for cell in row] for row in rows])
    found = np.stack([cells.rows, cells.columns, cells.parse(NumberReader(mark))], 1)
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("cell", ["-", ".", "-.", "1.2.3", "1-2", "--1", "1,5", "1:5", "1é5", "1\x005"])
def test_what_only_looks_like_a_number_is_refused(cell):
    with pytest.raises(TakewrightError, match=r"^line 2: "):
        split([["1.5"], ["2.5", cell]]).parse(NumberReader("."))


def test_a_quoted_cell_may_hold_the_separator():
    cells = split([["1", '"2,5"', "", "4"]], ",")
    assert (cells.columns.tolist(), cells.parse(NumberReader()).tolist()) == ([0, 1, 3], [1, 2.5, 4])

"""Classes to register."""

from ..operators.cleanup import problems, trimming
from ..properties import take

PROPERTIES: tuple[type, ...] = (
    take.TakewrightName,
    take.TakewrightProblem,
    take.TakewrightPart,
    take.TakewrightWornMarker,
)
OTHERS: tuple[type, ...] = (
    problems.TAKEWRIGHT_OT_next_problem,
    problems.TAKEWRIGHT_OT_previous_problem,
    problems.TAKEWRIGHT_OT_fix_problem,
    problems.TAKEWRIGHT_OT_ignore_problem,
    problems.TAKEWRIGHT_OT_open_problem,
    problems.TAKEWRIGHT_OT_show_finding,
    trimming.TAKEWRIGHT_OT_trim,
    trimming.TAKEWRIGHT_OT_untrim,
)

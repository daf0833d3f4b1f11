"""What the artist is told when a long job is done."""

from takewright.batch.report import Report
from takewright.editing.session import Session
from takewright.runtime.devices import device_used

_MOST_NOTES = 5


def of_solve(session: Session) -> str:
    seen = (session.take.columns[session.solves[0].span] >= 0).sum()
    misfit = sum(int(one.misses.sum()) for one in session.solves) / seen
    return f"Solved as {session.take.layout.name} on the {device_used()}: markers {misfit:.0f} mm off on average"


def of_batch(report: Report) -> str:
    solved = [entry for entry in report.takes if "error" not in entry]
    devices = " and the ".join(dict.fromkeys(entry["device"] for entry in solved))
    how = f" on the {devices}, of which {solved[0]['name']} is the poorest" if solved else ""
    return f"Solved {len(solved)} of {len(report.takes)} takes{how}. The report is {report.path}"


def batch_faults(report: Report) -> list[str]:
    """The worst comes last, where it stays in sight."""
    faults = [f"{entry['name']} was not solved: {entry['error']}" for entry in report.failed]
    faults += dict.fromkeys(text for entry in report.takes for text in entry.get("warnings", ()))
    return faults[:_MOST_NOTES][::-1]

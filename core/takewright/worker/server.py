"""The worker process. It holds one session, and runs a job on it for each line on its standard input."""

import sys
import traceback
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

from takewright.baking.keys import Keying, changed_keys, encode_keys
from takewright.editing import archive
from takewright.editing.session import Session
from takewright.errors import TakewrightError
from takewright.runtime.devices import use_device
from takewright.runtime.progress import Progress
from takewright.worker.jobs.task import Task
from takewright.worker.mailbox import mailboxes


class Worker:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._session: Session | None = None

    def reply_to(
        self, request: dict[str, Any], enclosures: dict[str, bytes]
    ) -> tuple[dict[str, Any], dict[str, bytes]]:
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", UserWarning)
                message, results = self._run(request, enclosures)
            return message | {"notes": [str(w.message) for w in caught if w.category is UserWarning]}, results
        except TakewrightError as error:
            return {"error": str(error)}, {}
        except MemoryError:
            return {"error": "there is not enough memory for this take: try a range of it"}, {}
        except Exception as error:
            traceback.print_exc()
            return {"error": f"a fault in Takewright ({error!r}): the system console has the details"}, {}

    def _run(self, request: dict[str, Any], enclosures: dict[str, bytes]) -> tuple[Any, dict[str, bytes]]:
        use_device(request["device"])
        if parts := {name: enclosures[name] for name in archive.PARTS if name in enclosures}:
            self._session = archive.decode_changes(parts, self._session)
        earlier, arguments = self._session if request["on_take"] else None, request["arguments"]
        task = Task(earlier, self._progress, archive.unpack(enclosures["arrays"])[1] if "arrays" in enclosures else {})
        if arguments.get("span"):
            arguments["span"] = slice(*arguments["span"])
        module, job = request["job"].split(".")
        outcome = getattr(import_module(f"takewright.worker.jobs.{module}"), job)(task, **arguments)
        session, answer = (outcome, None) if isinstance(outcome, Session) else (earlier, outcome)
        results = archive.encode_changes(session, earlier) if session else {}
        # Going on from what was stored makes the next result the same, whether or not the worker is restarted.
        stored = archive.decode_changes(results, earlier) if results else self._session
        if session and request["keying"]:
            self._progress("Making keys", 0.95)
            results["keys"] = encode_keys(changed_keys(session, earlier, Keying.from_dict(request["keying"])))
        if task.arrays:
            results["arrays"] = archive.pack(None, task.arrays)
        self._session = stored
        return {"answer": answer, "summary": task.summary}, results


def main() -> None:
    requests, replies = mailboxes(Path(sys.argv[1]))
    worker = Worker(replies.report)
    for _ in sys.stdin:  # which ends when the client does, however it ends
        if request := requests.collect():
            replies.post(*worker.reply_to(*request))


if __name__ == "__main__":
    main()

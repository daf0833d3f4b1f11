"""Twenty takes, one of them damaged: on this computer, on a two-worker Dask cluster, and with a worker stopped.

python benchmarks/batch.py
"""

import tempfile
import time
from pathlib import Path
from typing import Any

from distributed import LocalCluster
from tables import print_head, print_row

import takewright

TAKES, SECONDS = 20, 15


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, results = Path(scratch), []
        for seed in range(TAKES - 1):
            takewright.write_markers(folder / f"take{seed}.c3d", takewright.demo_take(SECONDS, seed=seed).cloud)
        (folder / "damaged.c3d").write_bytes((folder / "take0.c3d").read_bytes()[:700])

        def run(where: str, **options: Any) -> None:
            start, out = time.perf_counter(), folder / where
            report = takewright.solve_batch([folder], out, labelled=out, **options)
            spent = time.perf_counter() - start
            results.append({path.name: path.read_bytes() for path in out.iterdir()})
            same = sum(results[0].get(name) == content for name, content in results[-1].items())
            print_row(where, f"{spent:.1f}", len(report.failed), f"{same} of {len(results[0])}")

        print_head("Where", "Seconds", "Failed takes", "Files identical to the first row's")
        run("Two local workers", workers=2)
        with LocalCluster(host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0") as dask:
            victims = [dask.workers[0].process.process]

            def stop_one(stage: str, done: float) -> None:
                if done > 0.3 and victims:
                    victims.pop().kill()

            run("Dask", scheduler=dask.scheduler_address)
            run("Dask, one worker killed part-way", scheduler=dask.scheduler_address, progress=stop_one)


if __name__ == "__main__":
    main()

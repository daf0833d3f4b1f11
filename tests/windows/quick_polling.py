"""Many short exchanges with the worker, polled without a pause, to meet the moments at which Windows locks a file."""

from dataclasses import replace
from pathlib import Path

import takewright
from takewright.worker import remote
from takewright.worker.client import Client

EXCHANGES = 1000

layout = takewright.load_layout("cmu-41")
names = ["first", "second"]
for name in names:
    replace(layout, name=name).save(f"{name}.json")
client, workers = Client(), set()
for name in names * (EXCHANGES // 2):
    steps = client.call(remote.request(remote.files.open_layout, Path(f"{name}.json")))
    try:
        while True:
            next(steps)
    except StopIteration as end:
        assert end.value.answer.name == name, "the reply is to another request"
    workers.add(client.process.pid)
client.stop()
assert len(workers) == 1, "the worker was restarted"

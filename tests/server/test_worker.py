from __future__ import annotations

import asyncio
import threading

import pytest

from tf_graphlint.server.worker import Urgency, Worker

pytestmark = pytest.mark.asyncio


class LongWork:
    """Stops before its checkpoint until the test lets it go on."""

    def __init__(self, worker: Worker) -> None:
        self.log: list[str] = []
        self.started, self.may_go_on = threading.Event(), threading.Event()
        self._worker = worker

    def __call__(self) -> None:
        self.log.append("begun")
        self.started.set()
        self.may_go_on.wait()
        self._worker.checkpoint()
        self.log.append("done")


@pytest.mark.parametrize(
    ("urgency", "cancels", "expected"),
    [
        (Urgency.REQUEST, False, ["begun", "other", "begun", "done"]),
        (Urgency.IDLE, False, ["begun", "done", "other"]),
        (Urgency.IDLE, True, ["begun", "other"]),
    ],
)
async def test_work_gives_way_at_a_checkpoint(urgency: Urgency, cancels: bool, expected: list[str]) -> None:
    worker = Worker()
    work = LongWork(worker)
    long = asyncio.ensure_future(worker.run(Urgency.ALL_DIAGNOSTICS, work))
    await asyncio.to_thread(work.started.wait)
    other = asyncio.ensure_future(worker.run(urgency, lambda: work.log.append("other")))
    await asyncio.sleep(0)
    if cancels:
        long.cancel()
        await asyncio.wait([long])
    work.may_go_on.set()
    await asyncio.wait([long, other])
    assert work.log == expected


async def test_a_failure_reaches_the_caller_and_spares_the_worker() -> None:
    worker = Worker()
    with pytest.raises(ZeroDivisionError):
        await worker.run(Urgency.REQUEST, lambda: 1 / 0)
    assert await worker.run(Urgency.REQUEST, lambda: 2) == 2

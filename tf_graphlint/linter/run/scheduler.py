"""The outcomes of units: from memory, from the cache, from workers, or else analysed here."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Collection, Generator, Sequence

from tf_graphlint.cache import Cache
from tf_graphlint.linter.run.gc_tuning import collector
from tf_graphlint.linter.run.in_process import Analysed, Failure, Job, Outcome, UnitRunner
from tf_graphlint.source import SourceError

# With fewer, starting a worker and parsing the shared modules once more costs what it saves.
_UNITS_PER_WORKER = 8
# Each takes some 100 MB.
_MOST_DEFAULT_JOBS = 8


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_DEFAULT_JOBS)


class Units:
    """`progress` is told how many of the units that are needed have been run, and how many there are."""

    def __init__(
        self,
        progress: Callable[[int, int], None] = lambda done, total: None,
        *,
        jobs: int = 1,
        cache: Cache | None = None,
    ) -> None:
        self._progress = progress
        self._processes = jobs
        self.cache = cache
        self._known: dict[Job, Analysed] = {}

    def run(self, jobs: Sequence[Job]) -> dict[Job, Outcome]:
        runner = UnitRunner()
        with collector.paused():
            missing = [job for job in jobs if not self._recall(job, runner)]
            with contextlib.closing(self._analyse(missing, runner)) as analysed:
                for done, (job, each) in enumerate(analysed, 1):
                    self._known[job] = each
                    if self.cache and not isinstance(each.outcome, Failure):
                        self.cache.save_unit(*job, each.outcome, each.dependencies)
                    self._progress(done, len(missing))
        return {job: self._known[job].outcome for job in jobs}

    def invalidate(self, changed: Collection[str]) -> None:
        """Frees the outcomes that these files outdate, and lets the units that failed be tried again."""
        self._known = {
            job: known
            for job, known in self._known.items()
            if not isinstance(known.outcome, SourceError | Failure)
            and not any(path in changed for path in (job[1], *known.outcome.files_read))
        }

    def stop_reading_cache(self) -> bool:
        """Forgets all outcomes if any may rest on the cache, and says whether it did."""
        if self.cache is None or not self.cache.is_read:
            return False
        self.cache.is_read = False
        if self.cache.was_used:
            self._known.clear()
        return self.cache.was_used

    def _recall(self, job: Job, runner: UnitRunner) -> bool:
        confirms = runner.checker(job[0]).confirms
        if job in self._known and confirms(self._known[job].dependencies):
            return True
        saved = self.cache.load_unit(*job) if self.cache else None
        if saved is None or not confirms(saved[1]):
            return False
        self._known[job] = Analysed(*saved)
        return True

    def _analyse(
        self, jobs: Sequence[Job], runner: UnitRunner
    ) -> Generator[tuple[Job, Analysed], None, None]:
        left = dict.fromkeys(jobs)
        if (count := min(self._processes, len(jobs) // _UNITS_PER_WORKER)) > 1:
            from tf_graphlint.linter.run.pool import run_in_workers

            with contextlib.closing(run_in_workers(jobs, count)) as results:
                for job, result in results:
                    checker = runner.checker(job[0])
                    dependencies = checker.dependencies([("source", job[1])])
                    analysed = Analysed(result, dependencies) if isinstance(result, Failure) else result
                    # If files changed during the run, a worker may have read others than the report shows.
                    if checker.confirms(analysed.dependencies):
                        del left[job]
                        yield job, analysed
        for job in left:
            yield job, runner.analyse(*job)

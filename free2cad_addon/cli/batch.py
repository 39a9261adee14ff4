"""Run jobs over the cores and report each as it ends. One that fails does not stop the rest."""

from __future__ import annotations

import sys
from collections.abc import Iterator

from ..errors import Free2CADError
from ..formats.table import one_line
from .jobs import Job, Outcome


def run_all(jobs: list[Job], at_once: int) -> int:
    many, failures = len(jobs) > 1, 0
    outcomes = _in_parallel(jobs, at_once) if many and at_once > 1 else ((job, run(job)) for job in jobs)
    for done, (job, outcome) in enumerate(outcomes, 1):
        failures += bool(outcome.errors)
        _report(job, outcome, f"[{done}/{len(jobs)}] " if many else "")
    if many and failures:
        print(f"{failures} of {len(jobs)} files failed.", file=sys.stderr)
    return int(failures > 0)


def run(job: Job) -> Outcome:
    try:
        return job.options.work(job)
    except Free2CADError as error:
        return Outcome(errors=[str(error)])
    except Exception as error:
        return Outcome(errors=[f"Free2CAD has a fault ({error!r}). Please report it, with this file."])


def _in_parallel(jobs: list[Job], at_once: int) -> Iterator[tuple[Job, Outcome]]:
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
    from multiprocessing import get_context

    lost = []
    pool = ProcessPoolExecutor(min(at_once, len(jobs), 61), get_context("spawn"))  # 61: Windows' most
    try:
        futures = {pool.submit(run, job): job for job in jobs}
        for future in as_completed(futures):
            if isinstance(future.exception(), BrokenExecutor):
                lost.append(futures[future])
            else:
                yield futures[future], future.result()
    finally:
        pool.shutdown(cancel_futures=True)
    # A crash in compiled code takes the whole pool with it. Halving what was lost finds the file at fault.
    if lost and len(jobs) == 1:
        yield lost[0], Outcome(errors=["The process that worked on this file crashed, or ran out of memory."])
    else:
        for half in filter(None, (lost[: len(lost) // 2], lost[len(lost) // 2 :])):
            yield from _in_parallel(half, at_once)


def _report(job: Job, outcome: Outcome, progress: str) -> None:
    if outcome.summary and not job.options.quiet:
        written = f" -> {', '.join(map(str, outcome.written))}" if outcome.written else ""
        if outcome.details and not (progress and job.targets):
            print(outcome.details)
        print(one_line(f"{progress}{job.source}: {outcome.summary}{written}"), flush=True)
    for kind, messages in (("warning", outcome.warnings), ("error", outcome.errors)):
        for message in messages:
            print(one_line(f"{progress}{job.source}: {kind}: {message}"), file=sys.stderr)

"""Runs each job at its usual size and at ten times that, under a cap on time and memory.

It exits with 1 if a job fails, breaks a cap, or grows more than twice as fast as it needs to. Times
are CPU seconds, which a busy machine changes least. Memory is the peak beyond what the process held
when the work began, or the peak of a program that the work ran, if that is more. Needs Linux.
"""

from __future__ import annotations

import argparse
import importlib
import multiprocessing
import os
import re
import resource
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from job import Job

SLACK = 2
# Less than this is noise, and counts as this much in a ratio.
LEAST_SECONDS, LEAST_MEGABYTES = 0.05, 32


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Stopped(Exception):
    pass


def jobs_of(area: str) -> dict[str, Job]:
    return {f"{job.name}: {job.grows}": job for job in importlib.import_module(area).JOBS}


def megabytes(field: str, process: int | str | None = "self") -> float:
    found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) / 1024 if found else 0  # a process that has ended has no such field


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def write(job: Job, size: int, folder: Path) -> None:
    if job.write:
        job.write(size, folder)


def measure(job: Job, size: int, folder: Path) -> Cost:
    work = job.prepare(size, folder)
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    held, start = megabytes("VmRSS"), cpu_seconds()
    work()
    children = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    return Cost(cpu_seconds() - start, max(megabytes("VmHWM") - held, children))


Step = Callable[[Job, int, Path], Cost | None]


def answer(pipe: Connection, step: Step, area: str, name: str, size: int, folder: Path) -> None:
    os.setpgrp()  # so that whatever it starts is stopped with it
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    pipe.send(step(jobs_of(area)[name], size, folder))


def apart(step: Step, area: str, name: str, size: int, folder: Path) -> Cost:
    """Runs the step in a new process, under the job's caps."""
    job = jobs_of(area)[name]
    spawn = multiprocessing.get_context("spawn")
    ours, theirs = spawn.Pipe(duplex=False)
    process = spawn.Process(target=answer, args=(theirs, step, area, name, size, folder))
    process.start()
    theirs.close()
    deadline = time.monotonic() + job.most_seconds
    try:
        while not ours.poll(0.02):
            if time.monotonic() > deadline:
                raise Stopped(f"over {job.most_seconds:g} s at {size:,}")
            if step is measure and megabytes("VmRSS", process.pid) > job.most_megabytes:
                raise Stopped(f"over {job.most_megabytes:g} MB at {size:,}")
        return ours.recv()
    except EOFError:
        raise Stopped(f"failed at {size:,}") from None
    finally:
        if process.pid and os.getpgid(process.pid) == process.pid:
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.join()


def cost_at(area: str, name: str, size: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        if jobs_of(area)[name].write:
            apart(write, area, name, size, Path(folder))
        return apart(measure, area, name, size, Path(folder))


def judge(area: str, name: str, job: Job) -> list[str]:
    """The figures of a row of the table, and last its verdict."""
    try:
        usual, large = (cost_at(area, name, factor * job.size) for factor in (1, 10))
    except Stopped as reason:
        return [*"----", str(reason)]
    slower = max(large.seconds, LEAST_SECONDS) / max(usual.seconds, LEAST_SECONDS)
    larger = max(large.megabytes, LEAST_MEGABYTES) / max(usual.megabytes, LEAST_MEGABYTES)
    faults = {
        "time grows too fast": slower > SLACK * job.time_growth,
        "memory grows too fast": larger > SLACK * job.memory_growth,
        f"over {job.most_megabytes:g} MB": large.megabytes > job.most_megabytes,
    }
    return [
        f"{usual.seconds:.2f}, {large.seconds:.2f}",
        f"{slower:.1f} ({job.time_growth:g})",
        f"{usual.megabytes:.0f}, {large.megabytes:.0f}",
        f"{larger:.1f} ({job.memory_growth:g})",
        ", ".join(fault for fault, found in faults.items() if found) or "ok",
    ]


def main() -> None:
    areas = sorted({path.stem for path in Path(__file__).parent.glob("[!_]*.py")} - {"job", "run"})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", default=areas, help=f"any of {', '.join(areas)}")
    parser.add_argument("--only", default="", help="only the jobs whose name matches this pattern")
    options = parser.parse_args()
    chosen = [
        (area, name, job)
        for area in options.areas
        for name, job in jobs_of(area).items()
        if re.search(options.only, name)
    ]
    if not chosen:
        parser.error(f"no job matches {options.only!r}")
    print(
        "| job | usual size | CPU seconds, at 1x and 10x | ratio (needed) "
        "| peak MB, at 1x and 10x | ratio (needed) | verdict |\n" + "|---" * 7 + "|"
    )
    passed = True
    for area, name, job in chosen:
        cells = judge(area, name, job)
        print(f"| {job.name} | {job.size:,} {job.grows} | {' | '.join(cells)} |", flush=True)
        passed &= cells[-1] == "ok"
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()

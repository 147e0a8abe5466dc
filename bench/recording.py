"""What recording and going backwards cost, each figure as a ratio within one run.

Usage: recording.py WAVESTEP WORK-FOLDER
"""

import itertools
import os
import random
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

from workloads import OVERHEADS, WORKLOADS, Program, kernel_times, report

PLACES = 40


class Session:
    """A recorded run, stopped where the program ends."""

    def __init__(self, wavestep: str, limit: str, *command: str) -> None:
        start = time.perf_counter()
        self.process = subprocess.Popen(
            [wavestep, "--gpu=virtual", "--gpu-threads=2", "-q", "-nx", "--args", *command],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.ask("record", f"set record memory-limit {limit}", "start", "break exit", "continue")
        self.seconds = time.perf_counter() - start

    def ask(self, *commands: str) -> str:
        assert self.process.stdin is not None and self.process.stdout is not None
        print(*commands, r"echo \nanswered\n", sep="\n", file=self.process.stdin, flush=True)
        return "".join(itertools.takewhile("answered\n".__ne__, self.process.stdout))

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024

    def reverse_steps(self) -> list[float]:
        """The times of one at each of some random moments."""
        first, last = map(int, re.findall(r"moments (\d+) to (\d+)", self.ask("info record"))[0])
        chance, times = random.Random(1), []
        for _ in range(PLACES):
            self.ask(f"record goto {chance.randrange(first, last)}")
            start = time.perf_counter()
            self.ask("reverse-step")
            times.append(time.perf_counter() - start)
        return times

    def finish(self) -> str:
        return self.process.communicate("record goto end\ncontinue\n")[0]


def workloads(wavestep: str) -> None:
    program = Program(WORKLOADS).path
    start = time.perf_counter()
    output = subprocess.run([wavestep, "run", "--gpu-threads=2", program], check=True,
                            capture_output=True, text=True).stdout
    seconds, plain = time.perf_counter() - start, kernel_times(output)

    session = Session(wavestep, "unlimited", program)
    size = float(re.findall(r"Memory: ([\d.]+)", session.ask("info record"))[0])
    steps = session.reverse_steps()
    recorded = kernel_times(session.finish())
    report("the recorded run's time over the plain one's", session.seconds / seconds, "at most 3")
    ratios = {name: recorded[name][0] / plain[name][0] for name in plain}
    for name, ratio in ratios.items():
        report(f"  {name}, the kernel alone", ratio)
    report("  geometric mean", statistics.geometric_mean(ratios.values()))
    report("the whole history, in MiB", size)
    report(f"the slowest of {PLACES} reverse steps, in % of the plain run",
           100 * max(steps) / seconds,
           "at most 10")
    report("  their median, in milliseconds", 1000 * statistics.median(steps))

    peaks = []
    for limit in (1, 256):
        session = Session(wavestep, f"{limit}M", program)
        peaks.append(session.peak_megabytes())
        session.finish()
    report("MiB more at the peak with a limit of 256 than with 1", peaks[1] - peaks[0],
           "at most 255")


def long_history(wavestep: str) -> None:
    medians = []
    for blocks in (10_000, 100_000):
        session = Session(wavestep, "unlimited", Program(OVERHEADS).path, "grid", str(blocks))
        medians.append(statistics.median(session.reverse_steps()))
        session.finish()
    report("a reverse step in ten times the history", medians[1] / medians[0], "1")


def main() -> None:
    wavestep, folder = str(Path(sys.argv[1]).resolve()), Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    for source in (WORKLOADS, OVERHEADS):
        Program(source).build()
    workloads(wavestep)
    long_history(wavestep)


if __name__ == "__main__":
    main()

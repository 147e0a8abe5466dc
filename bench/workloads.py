"""Times the virtual GPU, each figure as a ratio within one run.

Usage: workloads.py WAVESTEP WORK-FOLDER
"""

import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

TREE = Path(__file__).resolve().parent.parent
WORKLOADS = TREE / "tests/programs/workloads.hip"
KERNELS = TREE / "bench/kernels.hip"
OVERHEADS = TREE / "bench/overheads.hip"
TARGETS = ("gfx90a", "gfx942", "gfx1100")
REPEATS = 7


@dataclass(frozen=True)
class Program:
    source: Path
    target: str = "gfx90a"
    level: str = "-O2"

    @property
    def path(self) -> str:
        return f"./{self.source.stem}-{self.target}{self.level}"

    @property
    def root(self) -> list[str]:
        """Only Debian 13's compiler and runtime know the newer targets."""
        return [] if self.target == "gfx90a" else [str(TREE / "scripts/debian13")]

    def build(self) -> None:
        built = Path(self.path)
        if not built.exists() or built.stat().st_mtime < self.source.stat().st_mtime:
            subprocess.run([*self.root, "hipcc", "-std=c++17", "-g", self.level,
                            f"--offload-arch={self.target}", f"-I{WORKLOADS.parent}",
                            str(self.source), "-o", self.path], check=True)


@dataclass
class Run:
    figures: dict[str, float]
    seconds: float
    own_cpu: float  # Wavestep's, without the program's.
    megabytes: float  # At most, in Wavestep or in the program.


def cpu_seconds(pid: int) -> float:
    """As clock_getcpuclockid, which Python lacks. It also works for an ended child."""
    return time.clock_gettime(~pid << 3 | 2)


def measure(command: list[str]) -> Run:
    start = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        seconds, own_cpu = time.perf_counter() - start, cpu_seconds(process.pid)
        _, status, usage = os.wait4(process.pid, 0)
    figures = {name: float(value) for name, value in re.findall(r"(?m)^(\w+) ([\d.]+)$", output)}
    if status != 0 or not figures:
        sys.exit(f"{command} failed:\n{output}")
    return Run(figures, seconds, own_cpu, usage.ru_maxrss / 1024)


def report(title: str, value: float, target: str = "") -> None:
    print(f"{title:<58} {value:7.2f}" + (f"  (target {target})" if target else ""), flush=True)


def time_kernels(wavestep: str, program: Program, threads: int,
                 mode: Sequence[str] = ("run",)) -> dict[str, tuple[float, float]]:
    command = [*program.root, wavestep, *mode, f"--gpu-threads={threads}", program.path]
    return kernel_times(subprocess.run(command, check=True, capture_output=True, text=True).stdout)


def kernel_times(output: str) -> dict[str, tuple[float, float]]:
    """The times of each kernel and of its loop."""
    return {name: (float(kernel), float(loop)) for name, kernel, loop
            in re.findall(r"(\w+) +kernel +([\d.]+) ms +loop +([\d.]+) ms", output)}


def kernels(wavestep: str, programs: list[Program], target: str = "") -> None:
    columns = [time_kernels(wavestep, program, 2) for program in programs]
    print(f"\n{programs[0].source.name}: kernel time on two threads over the loop's on one")
    print(f"{'':<16}" + "".join(f"{f'{p.target} {p.level}':>14}" for p in programs))
    ratios = {name: [times[name][0] / times[name][1] for times in columns] for name in columns[0]}
    for name, row in ratios.items():
        print(f"{name:<16}" + "".join(f"{ratio:14.2f}" for ratio in row))
    means = (statistics.geometric_mean(column) for column in zip(*ratios.values()))
    print(f"{'geometric mean':<16}" + "".join(f"{mean:14.2f}" for mean in means) + target)


def scaling(wavestep: str, overheads: list[str]) -> None:
    one, two = (time_kernels(wavestep, Program(WORKLOADS), threads) for threads in (1, 2))
    gains = [one[name][0] / two[name][0] for name in one]
    report("two threads' speed over one's, geometric mean", statistics.geometric_mean(gains),
           "at least 1.7")
    report("  for the kernel that gains least", min(gains))
    small, large = (measure([*overheads, "grid", str(blocks)]) for blocks in (40_000, 400_000))
    report("ten times the grid: time", large.figures["seconds"] / small.figures["seconds"],
           "at most 11")
    report("  peak memory", large.megabytes / small.megabytes, "1")


def idling(overheads: list[str]) -> None:
    with subprocess.Popen([*overheads, "idle"], stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        process.stdout.readline()
        time.sleep(0.3)
        start, used = time.perf_counter(), cpu_seconds(process.pid)
        time.sleep(1.5)
        share = (cpu_seconds(process.pid) - used) / (time.perf_counter() - start)
        process.stdout.read()
    report("an idle GPU, in % of a core", 100 * share, "under 2")
    for call, share in measure([*overheads, "wait"]).figures.items():
        report(f"a host in {call}, in % of a core", 100 * share)


def trivial_program(wavestep: str, overheads: list[str]) -> None:
    debugger = [wavestep, "-q", "-batch", "-nx", "-ex", "run", overheads[-1]]
    plain, debugged = zip(*((measure(overheads), measure(debugger)) for _ in range(REPEATS)))
    report("a trivial program: Wavestep's CPU time over its own",
           statistics.median(run.own_cpu / run.figures["cpu"] for run in plain), "at most 0.2")
    seconds = statistics.median(run.seconds for run in plain)
    report("  time in the debugger over `wavestep run`",
           statistics.median(run.seconds for run in debugged) / seconds, "at most 1.3")
    allocating = [measure([*overheads, "allocate"]) for _ in range(3)]
    report("  with 4 GiB allocated and not touched: time",
           statistics.median(run.seconds for run in allocating) / seconds, "1")
    report("    peak memory", allocating[0].megabytes / plain[0].megabytes, "1")
    report("a launch and the wait for it, in microseconds",
           1e6 * measure([*overheads, "launches"]).figures["seconds"])


def main() -> None:
    wavestep, folder = str(Path(sys.argv[1]).resolve()), Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    workloads = [Program(WORKLOADS, target) for target in TARGETS]
    others = [*(Program(KERNELS, target) for target in TARGETS), Program(KERNELS, level="-O0")]
    # The first use of the Debian 13 root makes it, which two cannot do at once.
    workloads[-1].build()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(Program.build, [*workloads, *others, Program(OVERHEADS)]))

    kernels(wavestep, workloads, "  (target at most 3)")
    kernels(wavestep, others)
    print()
    overheads = [wavestep, "run", "--gpu-threads=2", Program(OVERHEADS).path]
    scaling(wavestep, overheads)
    idling(overheads)
    trivial_program(wavestep, overheads)


if __name__ == "__main__":
    main()

"""What `wavestep check` costs, each figure as a ratio within one run.

Usage: checks.py WAVESTEP WORK-FOLDER
"""

import os
import statistics
import sys
from pathlib import Path

from workloads import OVERHEADS, TARGETS, WORKLOADS, Program, measure, report, time_kernels


def slowdowns(wavestep: str, program: Program, flags: list[str]) -> dict[str, float]:
    plain = time_kernels(wavestep, program, 2)
    checked = time_kernels(wavestep, program, 2, ["check", *flags])
    ratios = {name: checked[name][0] / plain[name][0] for name in plain}
    return {**ratios, "geometric mean": statistics.geometric_mean(ratios.values()),
            "all together": sum(t[0] for t in checked.values()) / sum(t[0] for t in plain.values())}


def times(wavestep: str) -> None:
    columns = {target: slowdowns(wavestep, Program(WORKLOADS, target), []) for target in TARGETS}
    for kind in ("out-of-bounds", "uninitialized", "race"):
        columns[kind] = slowdowns(wavestep, Program(WORKLOADS), ["--only", kind])
    print("Kernel time under check over that under run (target at most 10); single kinds on gfx90a")
    print(f"{'':<16}" + "".join(f"{title:>14}" for title in columns))
    for name in columns[TARGETS[0]]:
        print(f"{name:<16}" + "".join(f"{column[name]:14.2f}" for column in columns.values()))


def memory(wavestep: str) -> None:
    def shadow(*arguments: str) -> float:
        """The megabytes that checks add to Wavestep's peak."""
        plain, checked = (measure([wavestep, mode, Program(OVERHEADS).path, *arguments])
                          for mode in ("run", "check"))
        return checked.megabytes - plain.megabytes

    megabytes = 512
    for stride in (1, 16):
        report(f"shadow over data, where one word in {stride} is written",
               shadow("touch", str(megabytes), str(stride)) / megabytes)
    report("megabytes of shadow for 4 GiB that are not touched", shadow("allocate") - shadow())


def main() -> None:
    wavestep, folder = str(Path(sys.argv[1]).resolve()), Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    for program in (*(Program(WORKLOADS, target) for target in TARGETS), Program(OVERHEADS)):
        program.build()
    times(wavestep)
    memory(wavestep)


if __name__ == "__main__":
    main()

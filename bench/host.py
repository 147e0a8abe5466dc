"""Times Wavestep beside GDB on host programs, in one run. Usage: host.py WAVESTEP WORK-FOLDER"""

import os
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

HITS = 20_000
UNITS = 200
REPEATS = 5

LOOP = """\
#include <cstdlib>
volatile long total;
int main(int, char** argv) {
  const int rounds = std::atoi(argv[1]);
  for (int i = 0; i < rounds; ++i) {
    total = total + i;
  }
}
"""


@dataclass
class Cost:
    seconds: float
    megabytes: float


def measure_once(command: list[str], expected: str) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    if expected not in output:
        sys.exit(f"{command} did not print {expected!r}:\n{output}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def measure(debugger: str, program: list[str], commands: list[str], expected: str) -> Cost:
    script = [word for command in commands for word in ("-ex", command)]
    runs = [measure_once([debugger, "-q", "-batch", "-nx", *script, "--args", *program], expected)
            for _ in range(REPEATS)]
    return Cost(statistics.median(run.seconds for run in runs),
                statistics.median(run.megabytes for run in runs))


def report(title: str, unit: str, ours: float, theirs: float, target: float) -> None:
    print(f"{title:<34} Wavestep {ours:8.2f} {unit:<3} GDB {theirs:8.2f} {unit:<3}"
          f" ratio {ours / theirs:.2f} (target {target})")


def false_conditions(wavestep: str, folder: Path) -> None:
    (folder / "loop.cpp").write_text(LOOP)
    subprocess.run(["g++", "-g", "loop.cpp", "-o", "loop"], cwd=folder, check=True)

    def microseconds(debugger: str) -> float:
        few, many = (measure(debugger, [str(folder / "loop"), str(rounds)],
                             ["break loop.cpp:6 if i == -1", "run"], "exited normally").seconds
                     for rounds in (1, HITS + 1))
        return (many - few) / HITS * 1e6

    report("a false condition", "us", microseconds(wavestep), microseconds("gdb"), 0.2)


def unit_source(unit: int) -> str:
    lines = [f"namespace unit{unit} {{"]
    for index in range(400):
        members = "".join(f"int member_{unit}_{index}_{field}; " for field in range(40))
        lines.append(f"struct Record{index} {{ {members}}};")
        lines.append(f"int function{index}(const Record{index}& record, int count) {{\n"
                     f"  int sum = record.member_{unit}_{index}_0;\n  return sum + count;\n}}")
    return "\n".join([*lines, "}", "int main() {\n  return 0;\n}" if unit == UNITS // 2 else ""])


def build_large_program(folder: Path) -> Path:
    def compile_unit(unit: int) -> Path:
        source = folder / f"unit{unit}.cpp"
        source.write_text(unit_source(unit))
        subprocess.run(["g++", "-g", "-c", source.name], cwd=folder, check=True)
        return source.with_suffix(".o")

    program = folder / "large"
    if not program.exists():
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            objects = list(pool.map(compile_unit, range(UNITS)))
        subprocess.run(["g++", *objects, "-o", program], check=True)
        for path in objects:
            path.unlink()
    return program


def debug_megabytes(program: Path) -> float:
    listing = subprocess.run(["size", "-A", program], check=True, capture_output=True, text=True)
    return sum(int(row.split()[1]) for row in listing.stdout.splitlines()
               if row.startswith(".debug_")) / 1e6


def reaching_main(wavestep: str, folder: Path) -> None:
    program = build_large_program(folder)
    ours, theirs = (measure(debugger, [str(program)], ["break main", "run"], "Breakpoint 1, main")
                    for debugger in (wavestep, "gdb"))
    title = f"reaching main, {debug_megabytes(program):.0f} MB of DWARF"
    report(title, "s", ours.seconds, theirs.seconds, 1)
    report("  peak memory", "MB", ours.megabytes, theirs.megabytes, 1)


def main() -> None:
    wavestep, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    false_conditions(wavestep, folder)
    reaching_main(wavestep, folder)


if __name__ == "__main__":
    main()

"""Times debugging a kernel beside just running it. Usage: debugging.py WAVESTEP WORK-FOLDER"""

import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ITEMS = 4_194_304
WAVES = 4096
STEPS = 1000
REPEATS = 7

# The first launch loads the code and starts the queue, so that start-up hides nothing.
SOURCE = """\
#include <hip/hip_runtime.h>
#include <time.h>
#include <cstdio>

__global__ void scale(float* data, int count) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= count) return;
  const float value = 0.5f * id;
  data[id] = value;  // store
  if (value < 0) {
    asm volatile("s_nop 0");  // never
  }
}

__global__ void spin(float* data, int rounds) {
  float sum = data[0];  // spin
  for (int i = 0; i < rounds; ++i) sum = sum * 0.5f + i;
  data[1] = sum;
}

__global__ void nothing() {}

void mark(const char* name) {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  std::printf("@%s %ld.%09ld\\n", name, now.tv_sec, now.tv_nsec);
  std::fflush(stdout);
}

float* numbers;

int main(int argc, char**) {
  const int count = ITEMS;
  if (hipMalloc(&numbers, (count + 1) * sizeof(float)) != hipSuccess) return 1;
  nothing<<<1, 1>>>();
  if (hipDeviceSynchronize() != hipSuccess) return 1;
  mark("begin");
  (argc > 1 ? spin : scale)<<<count / 256, 256>>>(numbers, count);
  if (hipDeviceSynchronize() != hipSuccess) return 1;
  mark("end");
}
"""


def line(label: str) -> str:
    lines = enumerate(SOURCE.splitlines(), 1)
    return next(f"needle.hip:{number}" for number, text in lines if text.endswith(f"// {label}"))


@dataclass
class Trial:
    """A command, timed between the marks that the program or the debugger prints."""

    command: list[str]
    expected: str = "@end"
    repeats: int = 1  # How often `expected` has to be in the output.

    def seconds(self) -> float:
        marks: dict[str, float] = {}
        output = []
        with subprocess.Popen(self.command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True) as process:
            assert process.stdout is not None
            for text in process.stdout:
                output.append(text)
                if text.startswith("@"):
                    name, *stamp = text.split()
                    marks[name] = float(stamp[0]) if stamp else time.monotonic()
        if sum(self.expected in text for text in output) < self.repeats:
            sys.exit(f"{self.command[:9]} lacks {self.expected!r}:\n{''.join(output[-40:])}")
        return marks["@end"] - marks["@begin"]


def debugging(wavestep: str, program: list[str], *commands: str) -> list[str]:
    script = [word for command in commands for word in ("-ex", command)]
    return [wavestep, "-q", "-batch", "-nx", *script, "--args", *program]


def report(plain: Trial, trials: dict[str, tuple[Trial, float]]) -> None:
    """Takes turns, so that a change in the machine's load falls on all alike."""
    everything = [plain, *(trial for trial, _ in trials.values())]
    rounds = [[trial.seconds() for trial in everything] for _ in range(REPEATS)]
    base, *times = (statistics.median(column) for column in zip(*rounds))
    for (title, (_, target)), seconds in zip(trials.items(), times):
        print(f"{title:<40} {seconds * 1e3:8.1f} ms  wavestep run {base * 1e3:7.1f} ms"
              f"  ratio {seconds / base:.2f} (target {target})", flush=True)


def measure(wavestep: str, folder: Path, opt: str) -> None:
    program = str(folder / f"needle{opt}")
    subprocess.run(["hipcc", "-g", opt, f"-DITEMS={ITEMS}", "--offload-arch=gfx90a", "needle.hip",
                    "-o", program], cwd=folder, check=True)
    begin, end = "echo @begin\\n", "echo @end\\n"

    def trial(*commands: str, expected: str = "exited normally") -> Trial:
        return Trial(debugging(wavestep, [program], *commands), expected)

    trials = {
        f"{opt} reaching the last work-item":
            (trial(f"break {line('store')} if id == {ITEMS - 1}", "run", end, "print id",
                   expected=f"= {ITEMS - 1}"), 2.0),
        f"{opt} a breakpoint that is not hit": (trial(f"break {line('never')}", "run"), 1.1),
        f"{opt} a watchpoint that is not hit":
            (trial("tbreak mark", "run", f"watch -location numbers[{ITEMS}]", "continue"), 1.1),
    }
    if opt == "-O0":
        stop_all = [f"break {line('spin')}", "run"]
        for title, commands, expected, repeats in [
            (f"info threads with {WAVES:,} waves stopped", ["info threads"], "AMDGPU Wave", WAVES),
            (f"{STEPS:,} stepi with {WAVES:,} waves stopped", ["stepi"] * STEPS, "0x", STEPS // 2),
        ]:
            command = debugging(wavestep, [program, "spin"], *stop_all, begin, *commands, end)
            trials[title] = (Trial(command, expected, repeats), 1.0)
    report(Trial([wavestep, "run", program]), trials)


def main() -> None:
    wavestep, folder = sys.argv[1], Path(sys.argv[2]).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "needle.hip").write_text(SOURCE)
    for opt in ("-O0", "-O2"):
        measure(wavestep, folder, opt)


if __name__ == "__main__":
    main()

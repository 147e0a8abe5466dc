"""AMD's libraries on the virtual GPU, for `./dev test-libraries`. This takes long."""

import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from harness import ARCH, ROOT, WAVESTEP, hip, wavestep

ROCRAND = Path("/usr/libexec/rocm/librocrand1-tests")
# For each of rocRAND's programs.
SECONDS = os.environ.get("WAVESTEP_TEST_SECONDS", "600")
# With "check", the programs must also have no findings.
MODE = os.environ.get("WAVESTEP_TEST_MODE", "run")


@pytest.mark.parametrize("algorithm", [
    "radix_sort_unsigned", "radix_sort_float", "radix_sort_pairs", "merge_sort", "inclusive_scan",
    "exclusive_scan", "select", "unique", "histogram_even", "histogram_range"])
def test_rocprim(algorithm):
    program = hip("libraries/primitives.hip", "-O2")
    flags = ["--suppressions", ROOT / "examples/rocprim.supp"] if MODE == "check" else []
    run = wavestep(MODE, *flags, program, algorithm).expect(f"{algorithm} ok")
    assert run.status == 0, run.text


@pytest.fixture(scope="module")
def totals():
    counts = Counter()
    yield counts
    print(f"\nrocRAND on {ARCH}: {dict(+counts)}")


def run(program, *flags):
    return subprocess.run(
        ["timeout", "--foreground", SECONDS, WAVESTEP, MODE, f"--arch={ARCH}", program, *flags],
        text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


@pytest.mark.skipif(ARCH == "gfx942", reason="Debian builds rocRAND without gfx942")
@pytest.mark.parametrize("program", sorted(ROCRAND.glob("test_*")), ids=lambda path: path.name[5:])
def test_rocrand(program, totals):
    listed = len(re.findall(r"^  (?!DISABLED_)", run(program, "--gtest_list_tests").stdout, re.M))
    done = run(program)
    text = done.stdout
    counts = Counter(re.findall(r"^\[ +(OK|FAILED|SKIPPED) +\] \S+(?:, where .*)? \(\d+ ms\)$",
                                text, re.M))
    cause = "out of time" if done.returncode == 124 else "unfinished"
    counts[cause] = listed - counts.total()
    totals.update(counts)
    print(f"\n{program.name}: {dict(+counts)} {text.splitlines()[-1]}", end=" ")
    assert MODE != "check" or "wavestep: no findings" in text, text[-3000:]
    assert listed and not counts["FAILED"] and not counts[cause], text[-3000:]

"""Compiled code computes on the virtual GPU what it computes on the host."""

import hashlib
import os
import subprocess

import pytest

from harness import ALL, CACHE, hip, wavestep
from random_functions import random_functions

LEVELS = ["-O0", "-O2"]
SEEDS = range(int(os.environ.get("WAVESTEP_TEST_SEEDS", 25 if ALL else 1)))


def build(source, opt, *flags):
    """At -O0, clang 17 reloads registers before it rejoins lanes, unless it allocates them well."""
    version = subprocess.run(["hipcc", "--version"], capture_output=True, text=True).stdout
    if opt == "-O0" and "clang version 17." in version:
        flags += ("-mllvm", "-optimize-regalloc")
    return hip(source, opt, *flags, debug=False)


@pytest.mark.parametrize("opt", LEVELS)
def test_values_agree_with_the_host(opt):
    program = build("isa/values.hip", opt, "-fwrapv", "-ffp-contract=off")
    run = wavestep("run", program)
    assert run.status == 0, run.text
    assert run.text.count(": 0 wrong\n") == 15, run.text


@pytest.mark.parametrize("opt", LEVELS)
def test_work_items_cooperate(opt):
    run = wavestep("run", build("isa/together.hip", opt))
    assert run.status == 0, run.text
    run.expect("{{^}}0 wrong")


def test_matrix_builtins_and_narrow_floats():
    run = wavestep("run", build("isa/matrix.hip", "-O2"))
    assert run.status == 0, run.text
    run.expect("products: 0 wrong", "narrow floats: 0 wrong")


@pytest.mark.parametrize("opt", LEVELS)
@pytest.mark.parametrize("seed", SEEDS)
def test_random_functions_agree_with_the_host(seed, opt):
    text = random_functions(seed, count=3)
    # Named for its contents, which the cache of programs does not see.
    functions = CACHE / f"random-{hashlib.sha256(text.encode()).hexdigest()[:16]}.h"
    CACHE.mkdir(parents=True, exist_ok=True)
    functions.write_text(text)
    program = build("isa/random.hip", opt, "-ffp-contract=off", "-w", f'-DFUNCTIONS="{functions}"')
    run = wavestep("run", program)
    assert (run.status, run.text) == (0, "random: 0 wrong\n"), f"seed {seed}:\n{text}\n{run.text}"

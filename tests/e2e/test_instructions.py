"""Compiled code computes on the virtual GPU what it computes on the host."""

import os

import pytest

from harness import ALL, HIP_VERSION, hip, wavestep
from random_functions import file_of, random_functions

LEVELS = ["-O0", "-O2"]
# For gfx90a at -O2, clang 15 does not finish compiling seed 0.
FIRST_SEED = 1
SEED_COUNT = int(os.environ.get("WAVESTEP_TEST_SEEDS", 25 if ALL else 1))
SEEDS = range(FIRST_SEED, FIRST_SEED + SEED_COUNT)


@pytest.mark.parametrize("opt", LEVELS)
def test_values_agree_with_the_host(opt):
    program = hip("isa/values.hip", opt, "-fwrapv", "-ffp-contract=off", debug=False)
    run = wavestep("run", program)
    assert run.status == 0, run.text
    assert run.text.count(": 0 wrong\n") == 15, run.text


@pytest.mark.parametrize("opt", LEVELS)
def test_work_items_cooperate(opt):
    run = wavestep("run", hip("isa/together.hip", opt, debug=False))
    assert run.status == 0, run.text
    run.expect("{{^}}0 wrong")


def test_matrix_builtins_and_narrow_floats():
    run = wavestep("run", hip("isa/matrix.hip", "-O2", debug=False))
    assert run.status == 0, run.text
    run.expect("products: 0 wrong", "narrow floats: 0 wrong")


@pytest.mark.parametrize("opt", LEVELS)
@pytest.mark.parametrize("seed", SEEDS)
def test_random_functions_agree_with_the_host(seed, opt):
    if (seed, opt, HIP_VERSION >= (5, 7)) == (5, "-O2", True):
        pytest.skip("clang 17 miscompiles x | ~uint64_t(y) for a 32-bit y, which this seed has")
    text = random_functions(seed, count=3)
    program = hip("isa/random.hip", opt, "-ffp-contract=off", "-w",
                  f'-DFUNCTIONS="{file_of(text)}"',
                  debug=False)
    run = wavestep("run", program)
    assert (run.status, run.text) == (0, "random: 0 wrong\n"), f"seed {seed}:\n{text}\n{run.text}"

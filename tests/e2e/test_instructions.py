"""Compiled code computes on the virtual GPU what it computes on the host."""

import pytest

from harness import hip, wavestep

LEVELS = ["-O0", "-O2"]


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

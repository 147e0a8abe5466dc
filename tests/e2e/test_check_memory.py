"""What `wavestep check` finds in memory, and that correct code is silent."""

import functools
import re

import pytest

from checking import assert_silent, check, only_finding
from harness import ARCH, HIP_VERSION, at, hip

BOUNDS = "check/memory/bounds.hip"
UNWRITTEN = "check/memory/unwritten.hip"
ONLY = ["--only", "out-of-bounds,use-after-free,uninitialized,stack-overflow"]

each_level = pytest.mark.parametrize("opt", ["-O0", "-O2"])

# What each case's report says, in a run that has them all.
OVERRUNS = {
    "before_start": "write of 4 bytes, 4 bytes before the start of an allocation of 256 bytes",
    "one_byte": "write of 1 byte, 0 bytes past the end of an allocation of 13 bytes",
    "wide_tail": "past the end of an allocation of 40 bytes",
    "uniform_read": "read of 4 bytes, 0 bytes past the end of an allocation of 40 bytes",
    "uniform_tail": "read of 4 bytes that reaches 2 bytes past the end",
    "atomic_bin": "atomic update of 4 bytes, 0 bytes past the end",
    "far_row": "19744 bytes past the end of an allocation of 256 bytes",
    "managed_end": "thread (100,0,0)",
    "pinned_page": "0 bytes past the end of an allocation of 4096 bytes",
    "copy_to": "write of 404 bytes that reaches 4 bytes past the end",
    "copy_from": "read of 262144 bytes that reaches 4 bytes past the end",
    "copy_rows": "write of 56 bytes that reaches 1 byte past the end",
    "fill_over": "write of 101 bytes that reaches 1 byte past the end",
    "copy_to_variable": "reaches 4 bytes past the end of `weights'",
    "device_variable": "0 bytes past the end of `weights'",
    "shared_segment": "0 bytes past the end of `tile'",
    "shared_before": "4 bytes before the start of `line'",
    "shared_dynamic": "0 bytes past the end of `cells'",
    "shared_neighbour": "0 bytes past the end of `large'",
}
STALE = {
    "reallocated": "Freed by hipFree",
    "large_freed": "read of 4 bytes",
    "pinned_freed": "Freed by hipHostFree",
    "pool_freed": "Freed by hipFreeAsync",
    "copy_freed": "In hipMemcpy",
    "graph_copy_freed": "Graph 1, launch 1, node 1.",
}
COMPUTED = "a stored value is computed from never-written bytes of"
UNINITIALIZED = {
    "doubled": COMPUTED,
    "branch": "a branch depends on",
    "uniform_bound": "a branch depends on",
    "address": "an address depends on",
    "counter": COMPUTED,
    "float_counter": COMPUTED,
    "accumulator": COMPUTED,
    "last_of_many": "thread (63,0,0)",
    "short_copy": "thread (16,0,0)",
    "short_fill": "thread (63,0,0)",
    "half_managed": "thread (63,0,0)",
    "through_copies": COMPUTED,
    "shared_bins": "`counts'",
    "shared_leftovers": "block (7,0,0)",
    "private_array": "never-written bytes of",
    "old_frame": "a branch depends on",
    "bit_field": "a branch depends on",
    "shuffled": COMPUTED,
    "packed_half": COMPUTED,
    "one_lane": "at offset 160 ",
}


@functools.cache
def run_cases(source, opt, which):
    return check(hip(source, opt), which, flags=ONLY)


def assert_findings(source, opt, kind, expected):
    run = run_cases(source, opt, "bugs")
    found = [finding for finding in run.findings if finding.kind == kind]
    places = {at(source, name): text for name, text in expected.items()}
    assert sorted(finding.place for finding in found) == sorted(places), run.text
    for finding in found:
        assert places[finding.place] in finding.text


@each_level
def test_overruns_are_found_to_the_byte(opt):
    assert_findings(BOUNDS, opt, "out-of-bounds", OVERRUNS)
    assert_findings(BOUNDS, opt, "uninitialized", {})


@each_level
def test_freed_memory_is_not_handed_out_again(opt):
    assert_findings(BOUNDS, opt, "use-after-free", STALE)


@each_level
def test_uses_of_what_was_never_written(opt):
    if (ARCH, opt) == ("gfx90a", "-O2") and HIP_VERSION >= (5, 7):
        pytest.skip("clang 17 miscomputes the address of the array in old_frame")
    assert_findings(UNWRITTEN, opt, "uninitialized", UNINITIALIZED)
    run = run_cases(UNWRITTEN, opt, "bugs")
    assert len(run.findings) == len(UNINITIALIZED)
    assert opt != "-O0" or "`values'" in run.text, "optimised code may lose the array's place"


@each_level
@pytest.mark.parametrize("source", [BOUNDS, UNWRITTEN])
def test_corrected_twins_are_silent(source, opt):
    assert_silent(run_cases(source, opt, "fixed"))


@each_level
@pytest.mark.parametrize("name, text", [
    ("wild_index", "where the GPU has no memory"),
    ("null_pointer", "write of 4 bytes at 0x0"),
    ("private_index", "bytes of private memory"),
])
def test_an_access_that_may_fault_is_a_finding_first(name, text, opt):
    finding = only_finding(run_cases(BOUNDS, opt, name), "out-of-bounds", at(BOUNDS, name))
    assert text in finding.text


@each_level
def test_a_stack_overflow_says_what_is_needed(opt):
    finding = only_finding(run_cases(BOUNDS, opt, "recursion"), "stack-overflow")
    needed, limit = re.search(r"at least (\d+) bytes.* limit is (\d+)", finding.text).groups()
    assert int(needed) > int(limit)
    finding.expect("descend", "code object version")

"""The commonest bugs, each in a whole program, and the sample programs that have none."""

import re

import pytest

from checking import assert_silent, check, only_finding
from harness import ALL, FEATURES, PROGRAMS, at, hip

# Each program's first comment begins with its kind. `@label` in a text stands for FILE:LINE.
BUGS = {
    "barrier_mismatch": ["Another wave waits at @other", "Seen 64 times."],
    "deep_recursion": ["the stack needs at least", "walk at deep_recursion.hip", "code object"],
    "overrun": ["0 bytes past the end of an allocation of 4000 bytes",
                "block (3,0,0), thread (232,0,0)", "hipMalloc at @alloc", "at @launch",
                "Seen 1 time."],
    "shared_race": ["`scratch'", "The read is at @other"],
    "spin_lock": ["another lane of their wave holds", "Last written at @bug", "thread (0,0,0)"],
    "stale_graph": ["hipMalloc at @alloc", "hipFree at @free", "hipGraphLaunch at @launch",
                    "launch 2", "Seen 64 times."],
    "stream_race": ["in another stream", "at @other, in hipMemsetAsync"],
    "unwritten_tile": ["`tile'", "thread (9,0,0)", "Seen 55 times."],
}
CORRECT = ["bugs/clean_handoff", "graph_replay", "lanes", "nan_origin", "watch_global",
           "watch_managed", *(["needle"] if ALL else [])]

each_level = pytest.mark.parametrize("opt", ["-O0", "-O2"])


@each_level
@pytest.mark.parametrize("name", BUGS)
def test_each_bug_gets_exactly_its_finding(name, opt):
    source = f"bugs/{name}.hip"
    text = (PROGRAMS / source).read_text()
    run = check(hip(source, opt)).lacks("received signal")
    places = [at(source, "bug")] if "@bug" in text else []
    finding = only_finding(run, re.match(r"// ([a-z-]+)", text)[1], *places)
    finding.expect(*(re.sub(r"@(\w+)", lambda label: at(source, label[1]), expected)
                     for expected in BUGS[name]))


@each_level
@pytest.mark.parametrize("name", CORRECT)
def test_correct_programs_are_silent(name, opt):
    assert_silent(check(hip(f"{name}.hip", opt)))


@pytest.mark.parametrize("source, features", FEATURES.items())
def test_the_runtimes_features_are_silent(source, features):
    assert_silent(check(hip(source, "-O2"), *features))


@pytest.mark.skipif(not ALL, reason="it is long; ./dev test --all runs it")
def test_the_workloads_are_silent():
    assert_silent(check(hip("workloads.hip", "-O2")))


ALGORITHMS = "check/order/algorithms.hip"
SLIPS = {
    "uninitialized": ["ragged_sum", "shuffle_sum", "matrix_fill", "particles", "nearest"],
    "out-of-bounds": ["matrix_load", "halo", "sparse_rows", "filter"],
    "race": ["warp_tail", "step_scan", "matrix_load", "histogram", "plain_histogram", "bitonic",
             "compact", "unlocked_update", "softmax", "groups"],
    "barrier": ["converge"],
    "hang": ["forgotten_unlock"],
}


@each_level
def test_well_known_algorithms_and_their_slips(opt):
    program = hip(ALGORITHMS, opt, "-DNDEBUG")  # HIP 5.7's cooperative groups cannot assert.
    assert_silent(check(program, "fixed"))
    run = check(program, "buggy")
    expected = {(kind, at(ALGORITHMS, name)) for kind, names in SLIPS.items() for name in names}
    found = [(finding.kind, finding.place) for finding in run.findings]
    # An optimiser may keep that array in registers, and then reads nothing that is unwritten.
    optional = {("uninitialized", at(ALGORITHMS, "nearest"))} if opt == "-O2" else set()
    assert sorted(set(found) | optional) == sorted(expected), run.text
    assert len(set(found)) == len(found), run.text

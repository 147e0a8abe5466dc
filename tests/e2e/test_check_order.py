"""Races, barriers and hangs under `wavestep check`, and --seed."""

import re

import pytest

from checking import assert_silent, check, only_finding
from harness import ALL, PROGRAMS, at, debug, hip, wavestep

WAVES = "check/order/waves.hip"
STREAMS = "check/order/streams.hip"
HANGS = "check/order/hangs.hip"
LOST_UPDATES = "check/order/lost_updates.hip"

BARRIERS = ["skipped_barrier", "uneven_loop", "two_callers"]
RACES = {
    WAVES: ["reverse", "transpose", "late_writer", "early_sum", "unfinished_maximum", "not_atomic",
            "same_slot", "in_place", "bytes", "variable", "managed", "unfenced", "early_flag",
            "two_locks", "first_use"],
    STREAMS: ["lucky", "blocking_streams", "wait_before_record", "wrong_stream", "upload",
              "download", "copies", "missing_edge", "captured_fork"],
}
both_builds = pytest.mark.parametrize("opt", ["-O0", "-O2"])


def parties_of(source, name):
    """The lines of a case: the one to blame, and the other."""
    has_other = f"// @{name}_other\n" in (PROGRAMS / source).read_text()
    return at(source, name), at(source, f"{name}_other" if has_other else name)


def assert_reported(run, kind, source, names):
    """The reports of this kind are those of the cases, one for each."""
    __tracebackhide__ = True
    found = [{finding.place, re.search(r"(?:is|waits) at (\S+:\d+),", finding.text)[1]}
             for finding in run.findings if finding.kind == kind]
    expected = [set(parties_of(source, name)) for name in names]
    assert sorted(map(sorted, found)) == sorted(map(sorted, expected)), run.text


def finding_of(run, source, name):
    return next(finding for finding in run.findings if finding.place == at(source, name))


@both_builds
def test_races_and_barriers_inside_a_kernel(opt):
    run = check(hip(WAVES, opt), "buggy")
    assert_reported(run, "race", WAVES, RACES[WAVES])
    assert_reported(run, "barrier", WAVES, BARRIERS)
    assert len(run.findings) == len(RACES[WAVES] + BARRIERS)
    finding_of(run, WAVES, "late_writer").expect(
        "write to {{.*}} races with a read in another wave", "thread (255,0,0)",
        "No barrier lies between the two.")
    finding_of(run, WAVES, "variable").expect("`device_total'")
    finding_of(run, WAVES, "unfenced").expect("without a __threadfence()")
    finding_of(run, WAVES, "skipped_barrier").expect("thread (64,0,0)", "Seen 384 times.")


@both_builds
@pytest.mark.parametrize("flags", [[], ["--seed=1"]], ids=["plain", "seeded"])
def test_correct_kernels_are_silent(opt, flags):
    assert_silent(check(hip(WAVES, opt), "fixed", flags=flags))


def test_without_debug_information():
    program = hip(WAVES, "-O2", debug=False)
    assert_silent(check(program, "fixed", "shared_flag", "chain", "peeks", "last_block", "reverse"))
    only_finding(check(program, "buggy", "reverse"), "race").expect("reverse<false>+0x")
    only_finding(check(program, "buggy", "skipped_barrier"), "barrier")


@pytest.mark.parametrize("opt", ["-O0", "-O2"] if ALL else ["-O2"])
def test_races_between_streams_and_graph_nodes(opt):
    program = hip(STREAMS, opt)
    run = check(program, "buggy")
    assert_reported(run, "race", STREAMS, RACES[STREAMS])
    finding_of(run, STREAMS, "upload").expect("in another stream", "in hipMemcpyAsync")
    finding_of(run, STREAMS, "missing_edge").expect("in another node of the graph", "node 2")
    assert_silent(check(program, "fixed"))


@both_builds
@pytest.mark.parametrize("name, texts", [
    ("lane_lock", ["that another lane of their wave holds", "Last written at", "thread (0,0,0)"]),
    ("wrong_value", ["Last written at {other}", "block (0,0,0)", "Another wave waits for the same",
                     "The value is 2."]),
    ("behind_barrier", ["at the barrier at {other}", "no wave has written it since the last"]),
    ("short_count", ["Last written at {other}", "The value is 2."]),
    ("same_stream", ["The value is 0."]),
    ("counting", ["The value is 0."]),
])
def test_hangs(opt, name, texts):
    place, other = parties_of(HANGS, name)
    run = check(hip(HANGS, opt), "buggy", name)
    only_finding(run, "hang", place).expect(*(text.format(other=other) for text in texts))
    run.expect("the program hung and was ended")


@both_builds
def test_long_kernels_and_waits_for_the_host_are_no_hangs(opt):
    assert_silent(check(hip(HANGS, opt), "fixed"))


def test_a_seed_gives_its_own_order_wherever_it_is_used():
    program = hip(LOST_UPDATES, "-O2")

    def outcome(run):
        return re.search(r"count (\d+), order.*", run.text)

    outcomes = [outcome(wavestep("run", f"--seed={seed}", program)) for seed in range(3)]
    assert len({each[0] for each in outcomes}) == 3
    assert any(int(each[1]) < 32 for each in outcomes)
    assert outcome(debug(program, "run", flags=["--seed=2"]))[0] == outcomes[2][0]
    checked = check(program, flags=["--seed=2"])
    assert outcome(checked)[0] == outcomes[2][0]
    only_finding(checked, "race", at(LOST_UPDATES, "count"))

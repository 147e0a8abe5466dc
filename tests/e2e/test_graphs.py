"""Stopping in graph-launched kernels, on every replay."""

import re

import pytest

from harness import at, debug, hip

SOURCE = "graph_replay.hip"
BREAK_IN_BOTH = [f"break {at(SOURCE, 'add_one')}", f"break {at(SOURCE, 'times_three')}"]


@pytest.mark.parametrize("opt, flags", [("-O0", []), ("-O0", ["--small-bar"]), ("-O2", [])])
def test_every_node_of_every_replay_stops(opt, flags):
    at_each_stop = ["print out[0]", "backtrace", "info dispatches", "continue"]
    run = debug(hip(SOURCE, opt), *BREAK_IN_BOTH, "run", *at_each_stop * 6, flags=flags)

    assert run.values() == ["0", "1", "3", "4", "12", "13"]
    kernels = ["add_one", "times_three"] * 3
    assert re.findall(r"hit Breakpoint \d, with lane 0, (\w+) \(out=0x", run.text) == kernels
    assert re.findall(r"^#0  (\w+) \(out=0x[0-9a-f]+\) at graph_replay", run.text, re.M) == kernels
    rows = re.findall(r"^(.) (\d+) +AMDGPU Dispatch .* (\w+)\(int\*\)$", run.text, re.M)
    assert [(mark, kernel) for mark, _, kernel in rows] == [("*", kernel) for kernel in kernels]
    assert run.text.count("AMDGPU Dispatch") == 6
    numbers = [int(number) for _, number, _ in rows]
    assert numbers == sorted(set(numbers))
    run.expect("result is 39", r"[Inferior 1 (process {{\d+}}) exited normally]")
    run.lacks("#1 ", "pending")
    assert run.status == 0


def test_stepi_past_the_store_changes_device_memory():
    run = debug(hip(SOURCE), "tbreak add_one", "run", *["stepi", "x/i $pc"] * 2, "set $out = out",
                "next", "print $out[0]", "kill")
    run.expect("hit Temporary breakpoint 1", r"{{^0x[0-9a-f]{16}\t5\t}}", "=> 0x", "$1 = 1",
               r"[Inferior 1 (process {{\d+}}) killed]")


def test_the_store_itself_is_what_changes_it(tmp_path):
    script = tmp_path / "step.gdb"
    script.write_text("set $out = out\nwhile $out[0] == 0\n set $store = $pc\n stepi\nend\n"
                      "x/i $store\nprint out[0]\n")
    debug(hip(SOURCE), "break add_one", "run", f"source {script}").expect(
        "flat_store_dword", "$1 = 1")


def test_listings_describe_the_wave():
    run = debug(hip(SOURCE), "info agents", "info threads", "break times_three", "run",
                "info threads", "info agents", "info queues", "info dispatches -full",
                "info dispatches 999", "dispatch find times", "info sharedlibrary",
                "info breakpoints", "list", "thread", "thread 1", "backtrace", "print i")
    run.expect(
        "No agents are currently active.", "No threads.",
        r'  Id   Target Id {{ +}}Frame', r'  1    Thread 0x{{\w+}} (LWP {{\d+}}) "graph_replay"',
        r'* {{\d+ +}}AMDGPU Wave {{1:\d+:\d+:\d+}} (0,0,0)/0 "times_three" {{ *}}times_three (out=',
        "* 1  A     AMDGPU Agent (GPUID {{.*}} gfx90a ", r"* {{\d+ +}}AMDGPU Queue 1:{{.*}} HSA ",
        "Kernel Descriptor", "[1,1,1] [1,1,1] {{.*}}Shared(0), Private({{.*}} times_three(int*)",
        "No active dispatches match '999'.", "has Kernel Function 'times_three(int*)'",
        "libamdhip64.so", r"file:///{{.*}}/graph_replay#offset={{\d+}}&size=",
        "in times_three(int*) at graph_replay.hip:9", "breakpoint already hit 1 time",
        "4\t__global__ void add_one", r"[Current thread is {{\d+}}, lane 0 (AMDGPU Lane ",
        "[Switching to thread 1 (Thread ", "in main () at graph_replay.hip:")


def test_a_second_run_stops_again():
    run = debug(hip(SOURCE), "break times_three", "run", "continue", "print out[0]", "run",
                "print out[0]", "delete", "continue", "break add_one", "run", "print out[0]")
    assert run.values() == ["4", "1", "0"]
    run.expect("result is 39", "hit Breakpoint 2")

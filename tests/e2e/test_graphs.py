"""Stopping in graph-launched kernels, and what is said of graphs and launches."""

import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from harness import ARCH, HIP_VERSION, at, debug, hip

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
        "flat_store_", "$1 = 1")


def test_listings_describe_the_wave():
    run = debug(hip(SOURCE), "info agents", "info threads", "break times_three", "run",
                "info threads", "info agents", "info queues", "info dispatches -full",
                "info dispatches 999", "dispatch find times", "info sharedlibrary",
                "info breakpoints", "list", "thread", "thread 1", "backtrace", "print i")
    run.expect(
        "No agents are currently active.", "No threads.",
        r'  Id   Target Id {{ +}}Frame', r'  1    Thread 0x{{\w+}} (LWP {{\d+}}) "graph_replay"',
        r'* {{\d+ +}}AMDGPU Wave {{1:\d+:\d+:\d+}} (0,0,0)/0 "times_three" {{ *}}times_three (out=',
        "* 1  A     AMDGPU Agent (GPUID {{.*}} " + ARCH,
        r"* {{\d+ +}}AMDGPU Queue 1:{{.*}} HSA ",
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


GRAPHS = "debug/graphs.hip"
STOP_IN_MARK = f"break {at(GRAPHS, 'mark')}"


def graphs(case, *commands, **options):
    return debug(hip(GRAPHS), *commands, args=[case], **options)


def states(run):
    """For each table of `info graphs`, the first letters of its nodes' states."""
    return ["".join(re.findall(r"^[ *] \d+(?: in \d+)? +(\w)", table, re.M))
            for table in re.split(r"Node +State", run.text)[1:]]


def test_a_condition_picks_one_launch():
    run = debug(hip(SOURCE), "break times_three if $_graph_launch == 2", "run", "print out[0]",
                "print $_graph_node", "thread 1", "print $_graph_launch", "continue")
    assert run.values() == ["4", "2", "0"]
    assert run.text.count("hit Breakpoint") == 1
    run.expect("Graph 1, launch 2, node 2 (captured at graph_replay.hip:", "result is 39")


def test_a_captured_fork_is_shown_after_its_graph_is_destroyed():
    run = graphs("captured", "info graphs", f"{STOP_IN_MARK} if $_graph_launch == 2 && node == 4",
                 f"{STOP_IN_MARK} if $_graph_launch == 0", "run", "info graphs", "info launch",
                 "continue", "print node", "print $_graph_node", "info launch", "info graphs 1",
                 "info graphs 2", "info allocations", "thread 1", "info launch", "continue")
    run.expect(
        "No graphs are instantiated.",
        f"Graph 1, from hipGraphInstantiate at {at(GRAPHS, 'instantiate')}.",
        r"Launch 2 of {{\d}} so far, by hipGraphLaunch at " + at(GRAPHS, "launch"),
        f"memset -     captured at {at(GRAPHS, 'capture_memset')} 64 bytes at 0x",
        f"kernel 1     captured at {at(GRAPHS, 'capture_side')} mark<<<1, 1>>>(out=0x",
        "node=2, weight=0.5)", "mark<<<(1,2,1), 1>>>(", "* 4    running kernel 2,3 ",
        "copy   4 {{.*}} 64 bytes from 0x",
        "Kernel mark was launched from thread 1 by hipGraphLaunch:",
        "#0 {{.*}} in launch () at " + at(GRAPHS, "launch"), "#1 {{.*}} in captured ()",
        "#2 {{.*}} in main () at " + at(GRAPHS, "case") + "\nGraph 1, launch 2, node 4 ",
        "The node was captured by hipLaunchKernel:\n#0 {{.*}} at " + at(GRAPHS, "capture_join"),
        "$1 = 0", "$2 = 0", "by hipLaunchKernel:\n#0 {{.*}} at " + at(GRAPHS, "plain"),
        "Launch 3, its last, is finished.", "No instantiated graphs match.",
        f" 256  hipMalloc at {at(GRAPHS, 'allocate')}", " 64   hipHostMalloc at ",
        "The current thread is not a GPU wave.", "copied 7")
    assert states(run) == ["dddrww", "dddddd"]


def test_a_clone_keeps_every_kind_of_node_and_its_origin():
    run = graphs("built", "break on_host", STOP_IN_MARK, "run", "info graphs",
                 *["continue", "print $_graph_node", "info graphs"] * 3, "continue")
    assert run.values() == ["9", "10", "6"]
    assert states(run) == ["ddrwwwwwww", "dddrwwwwrw", "dddrwwwwdr", "dddddrwwdd"]
    run.expect("memset ", "copy {{.*}} 8 bytes from ", "host {{.*}} on_host(0x",
               "child {{.*}} added at " + at(GRAPHS, "add_child") + " nodes 9,10", "empty ",
               "kernel {{.*}} added at " + at(GRAPHS, "add"), "copy {{.*}} <total>",
               "event record 7", "10 in 4 {{.*}} kernel       9 ", "host ran 1")


def test_each_queued_launch_has_its_own_parameters():
    run = graphs("updated", f"{STOP_IN_MARK} if $_graph_node == 2", "run",
                 *["print $_graph_launch", "info graphs", "continue"] * 4)
    assert run.values() == ["1", "2", "3", "1"]
    assert re.findall(r"^\* 2 .*weight=(\d+)\)(.*)", run.text, re.M) == [
        ("1", ""), ("20", f", set by hipGraphExecKernelNodeSetParams at {at(GRAPHS, 'set')}"),
        ("30", f", set by hipGraphExecUpdate at {at(GRAPHS, 'update')}"), ("1", "")]


def test_a_fork_inside_a_child_graph_whose_parameters_change():
    run = graphs("nested", f"{STOP_IN_MARK} if $_graph_node != node",
                 f"{STOP_IN_MARK} if $_graph_node == 7", "run", *["info graphs", "continue"] * 2)
    run.expect("exited normally").lacks("hit Breakpoint 1")
    assert states(run) == ["drwdddr"] * 2
    # HIP 5.2 refuses the change.
    assert re.findall(r"^\* 7 in 2 .*weight=(\d)", run.text, re.M) == [
        "1", "5" if "\nset\n" in run.text else "1"]


def test_copies_beside_a_stopped_kernel_have_their_own_states():
    run = graphs("beside", STOP_IN_MARK, "run", "info graphs")
    assert re.fullmatch("[drw]{2}rw", states(run)[0]), run.text


@pytest.mark.skipif(HIP_VERSION < (5, 5), reason="this HIP cannot disable a node")
def test_a_disabled_node_is_passed_over():
    graphs("disabled", STOP_IN_MARK, "run", "info graphs").expect(
        "Graph 1, launch 1, node 2 (added at ", "  1    disabled kernel", "* 2    running  kernel")


def test_nodes_of_random_graphs_are_told_apart_even_with_equal_arguments():
    twin = f"break {at(GRAPHS, 'twin')}"
    run = graphs("tangled", f"{STOP_IN_MARK} if $_graph_node != node",
                 f"{twin} if $_graph_node != node", f"{twin} if $_graph_node == node",
                 "ignore 3 1000", "run", "info breakpoints")
    run.expect("exited normally", "already hit 120 times").lacks("hit Breakpoint")


def test_without_a_known_order_equal_nodes_are_not_guessed():
    environment = {**os.environ, "DEBUG_HIP_FORCE_GRAPH_QUEUES": "4"}
    run = graphs("tangled", f"{STOP_IN_MARK} if $_graph_node != node",
                 f"break {at(GRAPHS, 'twin')} if $_graph_node != node", "run", "print $_graph_node",
                 "info launch", env=environment)
    run.expect("hit Breakpoint 2", "$1 = <unavailable>",
               r"Graph 2, launch 1, node {{(\d+ or \d+|unknown)}}").lacks("hit Breakpoint 1")


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_shows_the_programs_text_as_it_is(tmp_path):
    file = tmp_path / "my graph.dot"
    graphs("captured", f"{STOP_IN_MARK} if node == 4", "run", f"info graphs 1 -dot {file}",
           f"info graphs -dot {tmp_path}/no/such.dot", "info graphs -dot", "info graphs -x").expect(
        f"Wrote 1 graph to {file}.", "such.dot: No such file or directory.",
        "Argument required (file to write).", "Usage: info graphs")
    drawing = ElementTree.fromstring(subprocess.check_output(["dot", "-Tsvg", file]))
    texts = list(drawing.itertext())
    assert "4: kernel (running)" in texts
    assert any(text.endswith(r'"\\N & \"")') for text in texts)
    assert sorted(text.replace("g1n", "") for text in texts if "->" in text) == [
        "1->2", "1->3", "2->4", "3->4", "4->5", "5->6"]

"""One `watch`, whoever writes: the host, a kernel or a copy."""

import re
from pathlib import Path

import pytest

from harness import IS_PRECISE, USES_LIBRARY, WAVE_SIZE, at, debug, direct_only, hip, host, line_of

WATCHED = "debug/watched.hip"
GLOBAL = "watch_global.hip"
MANAGED = "watch_managed.hip"
BARS = pytest.mark.parametrize("flags", [[], ["--small-bar"]], ids=["large", "small"])
NEEDS_KEYS = pytest.mark.skipif("ospke" not in Path("/proc/cpuinfo").read_text(),
                                reason="more than four host watches need memory protection keys")


def changes_in(run):
    return re.findall(r"Old value = (.*)\nNew value = (.*)", run.text)


def watched(part, *commands, opt="-O0", stop_at="allocated", flags=()):
    start = [f"tbreak {at(WATCHED, stop_at)}", "run"] if stop_at else []
    return debug(hip(WATCHED, opt), *start, *commands, args=[part], flags=flags)


@pytest.mark.parametrize("opt, before", [("-O0", []), ("-O0", ["start"]), ("-O2", []),
                                         ("-O0", ["tbreak set_counter", "run"])])
def test_a_device_variable_is_watched_from_anywhere(opt, before):
    run = debug(hip(GLOBAL, opt), *before, "watch counter", "continue" if before else "run",
                "print counter", "continue", "continue")
    assert changes_in(run) == [("0", "5"), ("5", "8")]
    run.expect('"set_counter" hit Hardware watchpoint', ": counter\n\nOld value = 0",
               f"Written by lane 0, block (0,0,0) thread (0,0,0), at {at(GLOBAL, 'device_store')}.",
               "$1 = 5", 'Thread 1 "watch_global" hit Hardware watchpoint', "main ()",
               "counter is 8", "exited normally")
    assert ("warning" not in run.text.lower()) == IS_PRECISE, run.text


def test_a_device_variables_location_is_watched_before_it_has_one():
    run = debug(hip(GLOBAL), "watch -location counter", "run", "continue", "continue")
    assert changes_in(run) == [("0", "5"), ("5", "8")]


def test_a_small_bar_makes_the_hosts_store_fault_and_says_why():
    run = debug(hip(GLOBAL), "watch counter", "run", "continue", "set var counter = 6",
                "print counter", flags=["--small-bar"])
    assert changes_in(run) == [("0", "5")]
    run.expect("received signal SIGSEGV", "counter", "large BAR", "hipMemcpy",
               at(GLOBAL, "host_store"), "$1 = 6")


@BARS
@pytest.mark.parametrize("opt", ["-O0", "-O2"])
def test_managed_memory_is_watched_on_both_sides(flags, opt):
    start = [f"tbreak {at(MANAGED, 'first_host_store')}", "run", "set var *word = 0"]
    run = debug(hip(MANAGED, opt), *start, "watch -location *word", *["continue"] * 4, flags=flags)
    assert changes_in(run) == [("0", "1"), ("1", "71"), ("71", "72")]
    run.expect(f"Written by lane {70 % WAVE_SIZE}, block (1,0,0) thread (6,0,0)", "word is 72")


@pytest.mark.parametrize("expression", ["-location *word", "*word"])
def test_a_watchpoint_outlives_its_wave(expression):
    run = debug(hip(MANAGED), f"tbreak {at(MANAGED, 'device_store')} if id == 3", "run",
                f"watch {expression}", *["continue"] * 3)
    run.expect("New value = 72", "word is 72", "exited normally").lacks("deleted")


@direct_only("hardware stops a wave only after its access, by when others may have written too")
def test_racing_waves_are_reported_one_by_one_at_the_users_line():
    run = watched("kernels", "watch total", *["continue", "print total"] * 8, "continue",
                  "info watchpoints")
    assert changes_in(run) == [(str(n), str(n + 1)) for n in range(8)]
    assert run.values() == [str(n) for n in range(1, 9)]
    run.expect("in count (", "Written by lane 5, block (0,0,0) thread (5,0,0), at "
               + at(WATCHED, "atomic"), "hw watchpoint", "already hit 8 times")


def test_no_change_by_racing_waves_is_lost_or_put_down_to_one_of_several():
    run = watched("kernels", "watch total", *["continue"] * 9)
    reports = re.findall(r"Old value = (\d)\nNew value = (\d)\n(?:.*\n)*?Written by lane 5, "
                         rf".* at {at(WATCHED, 'atomic')}(?:, together with (\d) other)?", run.text)
    seen = 0
    for old, new, others in reports:
        assert (int(old), int(new)) == (seen, seen + 1 + int(others or 0))
        seen = int(new)
    assert seen == 8


def test_a_condition_finds_its_wave_among_racing_ones():
    run = watched("kernels", "watch total if blockIdx.x == 4", "continue", "continue")
    assert run.text.count("hit Hardware watchpoint 2") == 1
    run.expect("Written by lane 5, block (4,0,0)", "exited normally")


@direct_only("on hardware, writes that waves make together count as one hit")
def test_conditions_and_ignore_counts_apply():
    run = watched("kernels", "watch total if blockIdx.x == 4 && threadIdx.x == 5", "watch total",
                  "ignore 3 7", "continue", "continue", "continue")
    assert run.text.count("hit Hardware watchpoint 2") == 1
    assert run.text.count("hit Hardware watchpoint 3") == 1
    run.expect("block (4,0,0) thread (5,0,0)").expect("New value = 8").expect("exited normally")


def test_shared_memory_is_watched_until_its_workgroup_ends():
    run = watched("kernels", "set var tile[200] = 0", "watch tile[200]", "rwatch tile[7]",
                  *["continue"] * 5, stop_at="fill_tile")
    assert changes_in(run) == [("0", "1200"), ("1200", "1206")]
    run.expect(f"thread (200,0,0), at {at(WATCHED, 'fill_tile')}",
               "Hardware read watchpoint 3: tile[7]\n\nValue = 1007",
               f"Read by lane 7, block (0,0,0) thread (7,0,0), at {at(WATCHED, 'bump_tile')}",
               "Value = 1013", "Read by lane 6")


def test_a_private_variable_is_its_lanes_and_ends_with_its_frame():
    run = watched("kernels", "lane 9", "watch sum", *["continue"] * 5, stop_at="loop")
    assert changes_in(run) == [("0", "1"), ("1", "3"), ("3", "6")]
    assert run.text.count("Written by lane 9,") == 3
    run.expect("Watchpoint 2 deleted because the program has left the block in",
               at(WATCHED, "bump_tile"), "exited normally")


def test_a_register_is_watched_by_stepping():
    run = watched("kernels", "watch $s32", "continue", "delete", "continue", stop_at="bump_tile")
    run.expect("Watchpoint 2: $s32", "single-stepped", "hit Watchpoint 2: $s32", "Old value",
               "sum_to", "exited normally")


def test_a_managed_variable_is_watched_before_the_runtime_starts():
    run = watched("kernels", "watch shared_word", "run", "continue", "continue", stop_at=None)
    assert changes_in(run) == [("0", "1"), ("1", "11")]


@NEEDS_KEYS
@BARS
def test_each_copy_is_one_report_that_names_its_call(flags):
    run = watched("copies", "watch *data@4", "watch pinned[3]", "watch *many@kMany",
                  *["continue"] * 8, flags=flags)
    assert changes_in(run) == [
        ("{0, 0, 0, 0}", "{16843009, 16843009, 16843009, 16843009}"),
        ("{16843009, 16843009, 16843009, 16843009}", "{7, 7, 7, 7}"),
        ("{[0] = 0}", "{[0] = 8}"), ("{7, 7, 7, 7}", "{8, 8, 8, 8}"), ("0", "8"), ("8", "9"),
        ("{[777777] = 8}", "{[777777] = 5}")]
    run.expect(f"Written by hipMemset at {at(WATCHED, 'memset')}",
               f"Written by hipMemcpy at {at(WATCHED, 'small_copy')}",
               "Element [0] changed from 0 to 8, and 1048575 more changed.",
               *[f"Written by hipMemcpy at {at(WATCHED, label)}"
                 for label in ["big_copy", "device_copy", "copy_back"]],
               f"at {at(WATCHED, 'poke')}", "exited normally").lacks("__amd_rocclr")


@BARS
def test_copies_are_reported_for_as_much_as_the_hosts_registers_can_watch(flags):
    run = watched("copies", "watch data[1]", "watch pinned[3]", "watch many[777777]",
                  *["continue"] * 8, flags=flags)
    assert changes_in(run) == [("0", "16843009"), ("16843009", "7"), ("0", "8"), ("7", "8"),
                               ("0", "8"), ("8", "9"), ("8", "5")]
    run.expect(f"Written by hipMemset at {at(WATCHED, 'memset')}",
               *[f"Written by hipMemcpy at {at(WATCHED, label)}"
                 for label in ["small_copy", "big_copy", "device_copy", "copy_back"]],
               f"at {at(WATCHED, 'poke')}", "exited normally").lacks("__amd_rocclr")


def test_host_memory_is_watched_while_a_copy_has_it_pinned():
    run = watched("copies", "rwatch -location source[500000]", "continue", stop_at="big_copy")
    run.expect("Value = 8", f"Read by hipMemcpy at {at(WATCHED, 'big_copy')}")


@pytest.mark.skipif(not USES_LIBRARY, reason="the virtual GPU sees every access")
def test_hardware_says_what_it_cannot_watch():
    watched("kernels", "watch tile[0]", stop_at="fill_tile").expect("will be single-stepped")
    far_apart = [f"watch *(int*){number << 40}" for number in range(1, 6)]
    run = watched("copies", "set environment HSA_ENABLE_SDMA 1",
                  f"break {at(WATCHED, 'copy_back')}",
                  "run", "watch *data", "delete", *far_apart, stop_at=None)
    run.expect("Watchpoint 2: Copies by the GPU's DMA engines are not seen.",
               "Watchpoint 7: {{The GPU has no watch register left|.*protection keys}}")


def test_a_copy_that_reads_is_an_access():
    run = watched("copies", "awatch many[1]", "continue", "continue", "continue")
    run.expect("Hardware access (read/write) watchpoint 2: many[1]\n\nOld value = 0",
               "\nValue = 8", f"Read by hipMemcpy at {at(WATCHED, 'device_copy')}",
               "exited normally")


@NEEDS_KEYS
def test_the_host_has_more_watchpoints_than_registers_and_keeps_its_system_calls():
    run = watched("host", *[f"watch words[{index}]" for index in range(12)], "watch text",
                  *["continue"] * 13, "delete", "continue")
    assert changes_in(run)[:12] == [("0", str(n)) for n in range(1, 13)]
    run.expect('New value = "piped"', "read gave 5", "exited normally")


def test_bit_fields_pointers_and_the_debuggers_own_writes():
    run = watched("host", "watch flags.high", "watch *data", "set var *data = 3", "continue",
                  "continue", "continue", "disable 3", "continue")
    assert changes_in(run) == [("0", "2"), ("3", "0"), ("0", "4")]
    run.expect("exited normally")


def test_a_host_local_ends_with_its_frame_and_a_global_survives_another_run():
    run = watched("host", "watch local", "watch flags.high", "continue", "continue", "run",
                  "info watchpoints", stop_at="scoped")
    assert changes_in(run) == [("2", "3"), ("0", "2")]
    run.expect("Watchpoint 2 deleted because", f"{line_of(WATCHED, 'call')}\t",
               "What\n3       hw watchpoint  keep y")


def test_a_member_ends_with_its_methods_frame_and_a_global_does_not():
    run = watched("host", "watch count", "watch words[11]", *["continue"] * 4, stop_at="raise")
    assert changes_in(run) == [("0", "1"), ("12", "0")]
    run.expect("Watchpoint 2 deleted because", "exited normally").lacks("Watchpoint 3 deleted")


@NEEDS_KEYS
def test_a_change_deep_in_a_struct_is_pointed_out():
    watched("host", "watch board", "continue").expect("Element .cells[321] changed from 0 to 6.")


def test_what_cannot_be_watched_is_refused():
    debug(host("host/walk.cpp"), "watch", "watch 5", "watch nothing", "start", "watch -l 1 + 1",
          "rwatch $rax", "info watchpoints").expect(
        "Argument required", "Cannot watch constant value `5'.", 'No symbol "nothing"',
        "Attempt to take address of value not located in memory.",
        "Expression cannot be implemented with read/access watchpoint.", "No watchpoints.")


@direct_only("through amd-dbgapi, precision has to be asked for")
def test_the_virtual_gpu_is_precise_whatever_is_asked():
    show = "show amdgpu precise-memory"
    debug(hip(GLOBAL), show, "start", show, "set amdgpu precise-memory on", show).expect(
        "AMDGPU precise memory access reporting is off (currently disabled).",
        "is off (currently enabled).", "is on (currently enabled).").lacks("warning")

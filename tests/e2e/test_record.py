"""`record`, and the commands that go backwards."""

import re

import pytest

from harness import FEATURES, at, debug, direct_only, hip, line_of

pytestmark = direct_only("only the virtual GPU records")
LANES, GRAPH, NAN, PAST = "lanes.hip", "graph_replay.hip", "nan_origin.hip", "debug/past.hip"


def lines_shown(text):
    return [int(line) for line in re.findall(r"^(?:0x\w+\t)?(\d+)\t", text, re.M)]


def test_steps_back_undo_steps_forward_in_the_focused_lane():
    begin = f"break {at(LANES, 'branch')}"
    session = debug(hip(LANES), "record", begin, "run", "delete", "lane 5", *["next"] * 3,
                    "echo BACK\n",
                    *["reverse-next"] * 3, "print result", "echo INTO\n", "next", "next", "next",
                    "reverse-step", "bt", "reverse-finish", "print $_lane", "record goto end",
                    "continue")
    branch, odd = line_of(LANES, "branch"), line_of(LANES, "odd")
    back = session.text[session.text.index("BACK"):session.text.index("INTO")]
    assert lines_shown(back) == [odd, branch + 1, branch], session.text
    session.expect("INTO", "descend (value=58, depth=2", "#1 ", "diverge", f"{odd}\t", "$2 = 5",
                   "out[4] = 3545, out[5] = 65", "exited normally")


def test_steps_visit_the_head_of_a_loop_in_each_round():
    source = "debug/loops.hip"
    labels = ["begin", *["while", "while_body"] * 2, "while", *["for", "for_body"] * 2, "for",
              "end"]
    lines = [line_of(source, label) for label in labels]
    steps = len(lines) - 1
    session = debug(hip(source), "record", f"tbreak {at(source, 'begin')}", "run",
                    *["next"] * steps, *["reverse-next"] * steps)
    assert lines_shown(session.text) == lines + lines[-2::-1], session.text


def test_a_step_back_enters_the_wave_that_has_just_ended():
    source = "debug/loops.hip"
    debug(hip(source), "record", f"tbreak {at(source, 'end')}", "run", "next", "next",
          "echo BACK\n", "reverse-next", "reverse-next", "print n").expect(
        "BACK", "In the past", "// @end", "$1 = 4").lacks("has exited. See")


def test_a_watchpoint_on_the_hosts_own_memory_is_said_to_have_no_past():
    debug(hip(NAN), "record", f"break {at(NAN, 'report')}", "run", "watch -location host[37]",
          "reverse-continue").expect("Watchpoint 2 is on the host's own memory")


@pytest.mark.parametrize("opt", ["-O0", "-O2"])
def test_accesses_of_every_shape_are_recorded_and_replayed(opt):
    # The first replay has whole traces, and the second looks at each instruction.
    debug(hip("debug/shapes.hip", opt), "record", "start", "break exit", "continue",
          "catch launch if 0", "reverse-continue", "catch nan", "continue", "continue").expect(
        "No more reverse-execution history", "This is the present", "moved 1, handed over 1",
        "exited normally").lacks("differs")


def test_steps_back_cross_a_barrier_and_an_ended_wave():
    debug(hip(PAST), "record", f"break {at(PAST, 'done')}", "run",
          f"break {at(PAST, 'after')} if threadIdx.x == 70", "reverse-continue",
          "print threadIdx.x",
          "reverse-next", "reverse-next", "print tile[70]", "next", "print tile[70]").expect(
        "hit Breakpoint 2", "$1 = 70", "__syncthreads", "// @before", "$2 = ", "$3 = 71")


@pytest.mark.parametrize("opt", ["-O0", "-O2"])
def test_every_launch_of_a_graph_can_be_revisited(opt):
    back = ["reverse-continue", "print out[0]"]
    session = debug(hip(GRAPH, opt), "record", "break graph_replay.hip:32", "run", "break add_one",
                    "break times_three", *back * 6, "reverse-continue", "continue", "print out[0]",
                    "delete", "continue", "continue")
    assert session.values() == ["13", "12", "4", "3", "1", "0", "0"], session.text
    session.expect("launch 3, node 2", "launch 1, node 1", "No more reverse-execution history",
                   "This is the present", "result is 39", "exited normally")


@pytest.mark.parametrize("flags", [[], ["--small-bar"]])
def test_a_watchpoint_leads_from_the_host_to_the_last_store(flags):
    debug(hip(NAN), "record", f"break {at(NAN, 'report')}", "run", "watch -location data[38]",
          "reverse-continue", "print threadIdx.x", "print value", "reverse-continue", "bt 1",
          flags=flags).expect(
        "The host is not rewound", "normalize (", "$1 = 38", "$2 = 0", "ramp (")


def test_the_past_is_only_a_view():
    session = debug(hip(PAST), "record", f"break {at(PAST, 'done')}", "run", "break count",
                    "reverse-continue", "print *total", "set var *total = 5", "set var $v0[0] = 1",
                    "set var step = 1", "thread 1", "set var rounds = 1", "call (int) puts(\"x\")",
                    "gcore /dev/null/core", "delete 2", "continue", "continue")
    assert session.text.count("cannot be changed from the past") == 5, session.text
    assert session.text.count("counted") == 1, session.text
    session.expect("A core file is of the present", "total is 3200", "exited normally")


def test_the_hosts_stores_and_the_clock_are_replayed():
    session = debug(hip(PAST), "record", f"break {at(PAST, 'heard')}", "run", "print began",
                    "print polls", "print word", f"break {at(PAST, 'done')}", "continue",
                    "reverse-continue", "print began", "print polls", "print word", "reverse-next",
                    "record goto begin", "continue", "print polls")
    values = session.values()
    assert values[:3] == values[3:6] and values[2] == "42" and values[6] == values[1], session.text
    session.lacks("differs")


def test_old_history_goes_at_the_limit():
    session = debug(hip(PAST, "-O2"), "record", "set record memory-limit 4M", "break finished",
                    "run",
                    "info record", "reverse-continue", "record goto end", "continue", args=["long"])
    assert float(re.search(r"Memory: ([\d.]+) MiB, of 4 MiB", session.text)[1]) <= 4, session.text
    session.expect("after older ones were dropped", "No more reverse-execution history",
                   "Older history was dropped", "exited normally")


def test_recording_begins_at_any_stop_and_ends():
    debug(hip(LANES), "info record", f"tbreak {at(LANES, 'branch')}", "run", "reverse-stepi",
          "record",
          "record", "next", "set exec-direction reverse", "continue", "record stop",
          "show exec-direction",
          "set record memory-limit 12", "continue").expect(
        "No recording", "Nothing is being recorded", "already being recorded",
        "No more reverse-execution history", "// @branch", "This is the present", "Forward.",
        "at least 1M", "exited normally")


@pytest.mark.parametrize("source, features", FEATURES.items())
def test_all_that_the_runtime_does_replays(source, features):
    # A breakpoint that never stops has each part of the history replayed, and so compared.
    debug(hip(source, "-O2"), "record", "start", "break exit", "continue", "catch launch if 0",
          "reverse-continue", "continue", "continue", args=features).expect(
        *(f"{name} ok" for name in features), "No more reverse-execution history",
        "This is the present", "exited normally").lacks("differs")

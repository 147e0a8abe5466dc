"""Code-object loads are invisible, and no kernel outruns its breakpoints."""

import re

import pytest

from harness import ARCH, BACKEND, at, debug, hip, host, line_of

RELOAD = "debug/reload.hip"
PENDING = "set breakpoint pending on"
HOOK = "*((long*)&_amdgpu_r_debug)[2]"  # r_brk
# The library asks which GPUs there are before a library's code can tell.
EARLY_TARGET = [f"--arch={ARCH}"] if BACKEND == "dbgapi" else []
BARS = pytest.mark.parametrize("flags", [[], ["--small-bar"]], ids=["large", "small"])


def reload(*commands, rounds, flags=()):
    module = hip("debug/module.hip", "-O0", "--genco")
    # The program has no GPU code of its own to tell the target by.
    return debug(hip(RELOAD, "-O0", "-pthread"), PENDING, *commands, args=[module, rounds],
                 flags=flags if BACKEND == "hardware" else [f"--arch={ARCH}", *flags])


def stops_in(run):
    return re.findall(r"hit (?:Temporary b|B)reakpoint \d+|received signal \w+", run.text)


def test_a_kernel_is_never_missed_in_hundreds_of_loads(tmp_path):
    script = tmp_path / "rounds.gdb"
    script.write_text("break bump\ncommands\nprint round\ncontinue\nend\n")
    run = reload(f"source {script}", f"break {at(RELOAD, 'tick')} if ticks._M_i < 0", "run",
                 rounds=300)
    assert run.values() == [str(number) for number in range(300)]
    assert stops_in(run) == ["hit Breakpoint 1"] * 300
    run.expect("Breakpoint 1 (bump) pending.", "total is 300", "exited normally")


@BARS
def test_no_stop_is_shown_for_a_load(flags):
    run = reload("run", rounds=50, flags=flags)
    run.expect("total is 50", "exited normally").lacks("Switching", "signal", "Breakpoint")


@BARS
def test_next_passes_over_a_load_and_the_code_is_there_after_it(flags):
    run = reload(f"break {at('debug/module.hip', 'bump')}", f"tbreak {at(RELOAD, 'load')}", "run",
                 "next", "next", "info breakpoints", "continue", "continue", rounds=1, flags=flags)
    run.expect(rf"{{{{^{line_of(RELOAD, 'loaded')}\t}}}}", "in bump{{.*}} at module.hip",
               "hit Breakpoint 1, with lane 0, bump (", "total is 1")
    assert len(stops_in(run)) == 2


def test_a_breakpoint_on_the_loaders_hook_stops_and_the_load_is_still_seen():
    at_hook = "print $pc == ((long*)&_amdgpu_r_debug)[2]"
    run = reload("break bump", f"tbreak {at(RELOAD, 'load')}", "run", f"break {HOOK}", "continue",
                 at_hook, "continue", at_hook, "info breakpoints 1", "delete 3", "continue",
                 "continue", "print round", rounds=2)
    assert run.values() == ["true", "true", "1"]
    run.expect("hit Breakpoint 3", "hit Breakpoint 3", "in bump", "hit Breakpoint 1",
               "hit Breakpoint 1")


def test_stepi_onto_the_hook_and_off_it_ends_where_it_should(tmp_path):
    script = tmp_path / "step.gdb"
    # The hook is called twice for a load. Step from the first call into the second, and out again.
    script.write_text(f"tbreak {HOOK}\ncontinue\nset $hook = $pc\nstepi\n"
                      "while $pc != $hook\n  stepi\nend\n"
                      "info breakpoints 1\nset $back = *(long*)$sp\n"
                      "while $pc != $back\n  set $before = $pc\n  stepi\n"
                      "  if $pc == $before\n    echo stuck\\n\n    loop_break\n  end\nend\n")
    run = reload("break bump", f"tbreak {at(RELOAD, 'load')}", "run", f"source {script}",
                 "continue", "continue", rounds=1)
    run.expect("in bump", "hit Breakpoint 1", "total is 1").lacks("stuck", "signal")
    assert run.status == 0


@BARS
def test_a_kernel_compiled_at_run_time(flags):
    run = debug(hip("debug/compiled_at_run_time.hip"), PENDING, "break made_late", "run",
                "print value", "set var value = 43", "info sharedlibrary memory", "continue",
                flags=flags)
    run.expect("hit Breakpoint 1, with lane 0, made_late (", "$1 = 42", "memory://", "value is 43")


@pytest.fixture(scope="module")
def library():
    return hip("debug/library.hip", "-O0", "-shared", "-fPIC")


def test_the_runtime_itself_may_arrive_by_dlopen(library):
    run = debug(host("debug/open_library.cpp"), PENDING, "break in_library", "run", "print value",
                "continue", args=[library], flags=EARLY_TARGET)
    run.expect("pending.", "hit Breakpoint 1, with lane 0, in_library (", "$1 = 21", "twice is 42")


def test_a_kernel_in_a_linked_library(library):
    source = "debug/use_library.cpp"
    run = debug(host(source, "-O0", str(library)), "start", "step",
                f"break {at('debug/library.hip', 'in_library')}", "continue", "continue",
                flags=EARLY_TARGET)
    run.expect(f"twice (value=4) at {at('debug/library.hip', 'twice')}", "Breakpoint 2 at ",
               "in_library (out=0x{{.*}}, value=4)", "twice is 8").lacks("pending")


def test_the_program_may_arrive_by_exec():
    run = debug("/usr/bin/env", PENDING, "break add_one", "run", "print out[0]", "delete",
                "continue", args=[hip("graph_replay.hip")])
    run.expect("is executing new program", "hit Breakpoint 1", "$1 = 0", "result is 39")


def test_without_the_setting_an_unknown_kernel_is_no_breakpoint():
    debug(hip(RELOAD, "-O0", "-pthread"), "break bump", "info breakpoints").expect(
        'Function "bump" not defined.', "[answered N; input not from terminal]", "No breakpoints")

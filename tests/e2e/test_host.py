"""The host half. Where GDB can say what is right, the same script goes through both."""

import re

import pytest

from harness import at, debug, host, wavestep

WALK = "host/walk.cpp"
HAZARDS = "host/hazards.cpp"

SCRIPTS = {
    "next": ["start", *["next"] * 19],
    "step": ["start", *["step"] * 54],
    "finish": ["break make_point", "break make_block", "break ratio", "break extend",
               "break Square::area", "break larger", "run", *["finish", "continue"] * 6, "finish"],
    "recursion": ["break factorial if n == 1", "run", "backtrace", "up", "info locals -q n",
                  "print n", "up 9", "down 2", "finish", "next", "next", "print calls"],
    "until": [f"tbreak {at(WALK, 'loop_body')}", "run", "until", "until", "print total",
              "advance ratio", f"until {at(WALK, 'end')}", f"until {at(WALK, 'sort')}"],
    "calls": [f"break {at(WALK, 'sort')}", "run", "print factorial(5)", "print make_point(6)",
              "print make_block(2)", "print ratio(1, 8)", "print extend(3)", "print per_thread",
              "print weigh(point, block, 1, 2, 3, 4, 5, -6, 0.5)", 'print measure("seven")',
              "print square.area()", "print calls", "next", "print total"],
    "hits": ["break classify", "ignore 1 1", "run", "print n", "tbreak ascending",
             "condition 1 n > 5", "continue", "display n", "info symbol main", "list classify"],
}


def essence(text):
    """Source lines, frames and values, without addresses."""
    kept = []
    for line in text.splitlines():
        line = re.sub(r"0x[0-9a-f]+", "0x", line)
        line = re.sub(r"(reakpoint \d+)\.\d+,", r"\1,", line)
        if re.match(r"(0x\t)?\d+\t|#\d|\$\d|Value returned|.* at walk\.cpp:\d+$", line):
            kept.append(line)
    return kept


@pytest.mark.parametrize("compiler", ["g++", "clang++-15"])
@pytest.mark.parametrize("script", SCRIPTS)
def test_agrees_with_gdb(script, compiler):
    program = host(WALK, compiler=compiler)
    # The C library's debug information may or may not be installed, so GDB is kept from it.
    theirs = debug(program, *SCRIPTS[script], binary="gdb",
                   flags=["-iex", "set debug-file-directory /nonexistent"])
    ours = debug(program, *SCRIPTS[script])
    assert len(essence(theirs.text)) > 5
    assert essence(ours.text) == essence(theirs.text), ours.text


def hazards(mode, *commands, **options):
    return debug(host(HAZARDS), *commands, args=[mode], **options)


def test_no_hit_is_lost_among_threads():
    run = hazards("threads", "break visit if who == 2", "ignore 1 9999", "run", "info breakpoints")
    run.expect("1000 visits", "already hit 250 times")


def test_conditions_may_call_functions_in_several_threads():
    hazards("threads", "break visit if descend(2) < 0", "run").expect("1000 visits").lacks("Error")


def test_every_thread_reports_its_own_hits():
    run = hazards("threads", "break visit", "run", *["next", "continue"] * 20, "ignore 1 9999",
                  "continue", "info breakpoints")
    run.expect("1000 visits", "already hit 1000 times").lacks("signal")


def test_signals_neither_repeat_a_hit_nor_derail_a_step():
    run = hazards("alarms", "break visit", "run", *["stepi"] * 5, "backtrace", "ignore 1 9999",
                  "continue", "info breakpoints")
    run.expect("#0  {{.*}}visit (who=0)", "500 visits", "already hit 500 times").lacks("on_signal")


def test_a_signal_stops_and_is_then_delivered():
    hazards("signal", "break on_signal", "run", "continue", "backtrace", "continue").expect(
        "Program received signal SIGUSR1, User defined signal 1.", "#1  <signal handler called>",
        "in main (", "handled 1")
    hazards("signal", "run", "signal 0").expect("handled 0")
    hazards("signal", "handle SIGUSR1 nostop noprint", "run").expect("handled 1").lacks("received")


def test_children_run_free_of_breakpoints():
    hazards("fork", "break visit", "break execve", "run", "continue").expect(
        "visit (who=1)", "child gave 3, shell gave 4")


def test_breakpoints_survive_an_exec():
    hazards("exec", "handle SIGUSR1 nostop", "break on_signal", "run", "continue").expect(
        "is executing new program", "Breakpoint 1, on_signal", "handled 1")


def test_the_main_thread_may_end_first():
    hazards("leader", "break visit", "run", "print who", "info threads", "continue").expect(
        "$1 = 1", "* 2 ", "exited normally")


def test_library_variables_are_the_ones_in_use():
    run = hazards("options", "break visit", "run", "print (int) optind",
                  "print **(char**) environ != 0", "print C")
    run.expect("$1 = 41", "$2 = true", 'No symbol "C" in current context.')


def test_a_function_that_the_program_imports_needs_no_question():
    hazards("signal", "break raise", "run").expect("Breakpoint 1, ", "raise").lacks("not defined")


def test_a_deep_stack():
    hazards("deep", "break descend if depth == 0", "run", "backtrace -2", "frame 19999",
            "print depth").expect("#20000 {{.*}}depth=20000", "#20001 {{.*}}main", "$1 = 19999")


def test_a_call_through_a_null_pointer_shows_its_caller():
    hazards("null", "run", "backtrace", "print $_siginfo._sifields._sigfault.si_addr").expect(
        "SIGSEGV", "#0  0x0000000000000000 in ?? ()", at(HAZARDS, "null_call"),
        "$1 = (void *) 0x0")


def test_a_call_that_crashes_loses_nothing():
    debug(host(WALK), "start", "print crash()", "backtrace", "continue").expect(
        "received signal SIGSEGV while in a function", "#0  main ()", "exited normally")


def test_a_call_may_end_the_program():
    debug(host(WALK), "start", "call (void) _exit(3)", "backtrace", "run").expect(
        "exited while in a function", "No stack.", "exited normally")


def test_catch_throw():
    debug(host(WALK), "catch throw", "run", "backtrace", "info breakpoints", "continue").expect(
        "Catchpoint 1 (throw)", "Catchpoint 1 (exception thrown)", at(WALK, "throw"),
        "exception throw", "exited normally")


def test_next_over_a_throw_stops_in_the_handler():
    debug(host(WALK), "break refuse", "run", "next", "backtrace").expect(
        "main () at walk.cpp", "#0  main ()").lacks("exited")


def test_arguments_environment_and_redirections(tmp_path):
    (tmp_path / "in put").write_text("from a file\n")
    run = wavestep("-batch", "-nx", "-ex", "set environment COLOUR = deep red", "-ex",
                   "run echo 'a b' $COLOUR < 'in put' > out", "-ex", "print $_exitcode",
                   host(HAZARDS), cwd=tmp_path)
    run.expect("exited with code 011]", "$1 = 9")
    assert (tmp_path / "out").read_text() == "[a b][deep][red]colour=deep red\nread from a file\n"
    debug(host(HAZARDS), "run", args=["echo", "it's", "$HOME", "-x"]).expect("[it's][$HOME][-x]")

"""The prompt, on a real terminal."""

import os

import pexpect
import pytest

from harness import GPU_FLAGS, TIMEOUT, WAVESTEP, debug, direct_only, hip, host

PROMPT = r"\(wavestep\) "


class Terminal(pexpect.spawn):
    def ask(self, keys, *answers):
        self.send(keys)
        for answer in [*answers, PROMPT]:
            self.expect(answer)


@pytest.fixture
def open_terminal():
    opened = []

    def start(*arguments, no_color="1", **environment):
        opened.append(Terminal(str(WAVESTEP),
                               [*GPU_FLAGS, "-q", "-nx", "--args", *map(str, arguments)],
                               timeout=TIMEOUT / 4, encoding="utf-8",
                               env={**os.environ, "TERM": "xterm", "NO_COLOR": no_color,
                                    **environment}))
        opened[-1].expect(PROMPT)
        return opened[-1]

    yield start
    for terminal in opened:
        terminal.close(force=True)


def test_history_completion_and_repeats(open_terminal):
    terminal = open_terminal(host("host/walk.cpp"))
    terminal.ask("tbre\tmake_b\t\n", "Temporary breakpoint 1 at")
    terminal.ask("run\n", "make_block")
    terminal.ask("up\n", "#1 ")
    terminal.ask("print poi\t\b.\t", "x  y")
    terminal.ask("x\n", r"\$1 = 23")
    terminal.ask("\x10\n", r"\$2 = 23")  # Ctrl-P
    terminal.ask("\n", r"\$3 = 23")
    terminal.send("quit\n")
    terminal.expect(r"Quit anyway\? \(y or n\) ")
    terminal.ask("n\n", "Not confirmed")
    terminal.send("kill\n")
    terminal.expect(r"\(y or n\) ")
    terminal.ask("y\n", "killed")
    terminal.sendeof()
    terminal.expect(pexpect.EOF)


def test_accents_are_kept_in_any_locale(open_terminal):
    open_terminal("/bin/true", LC_ALL="C").ask('print sizeof "é"\n', "= 3")


def test_the_program_reads_the_terminal(open_terminal):
    terminal = open_terminal(host("host/hazards.cpp"), "echo")
    terminal.send("run\n")
    terminal.expect("colour=")
    terminal.ask("some words\n", "read some words", "exited with code")


def test_ctrl_c_stops_a_spinning_kernel_and_spares_the_prompt(open_terminal):
    terminal = open_terminal(hip("debug/kernels.hip"), "spin")
    terminal.ask("tbreak spin\n", "Temporary breakpoint 1")
    terminal.ask("run\n", "hit Temporary breakpoint")
    terminal.send("half a line")
    terminal.expect("half a line")
    terminal.ask("\x03", "Quit")
    terminal.send("continue\n")
    terminal.expect("Continuing")
    terminal.ask("\x03", "received signal SIGINT")
    terminal.ask("info threads\n", 'AMDGPU Wave .* "spin"')
    terminal.ask("thread apply all -s -q set var *out = 5\n")
    terminal.ask("continue\n", "first is 5", "exited normally")


@pytest.mark.parametrize("arguments", [[], ["deaf"]])
def test_ctrl_c_gives_one_stop_and_spares_the_script(open_terminal, arguments):
    terminal = open_terminal("/bin/sh", "-c", '"$@"; exit 3', "sh", host("host/patient.cpp"),
                             *arguments)
    terminal.ask("set follow-fork-mode child\n")
    terminal.send("run\n")
    terminal.expect("working")
    terminal.ask("\x03", "received signal SIGINT")
    terminal.ask("set var is_released = 1\n")
    terminal.ask("continue\n", "released", "exited with code 03")


def test_colour_is_only_for_terminals_that_want_it(open_terminal, tmp_path):
    program, log = hip("nan_origin.hip"), tmp_path / "log"
    terminal = open_terminal(program, no_color="")
    terminal.ask(f"set logging file {log}\n")
    terminal.ask("set logging enabled on\n")
    terminal.ask("break nan_origin.hip:28\n")
    terminal.ask("run\n", r"\x1b\[33mmain\x1b\[m", r"\x1b\[32mnan_origin.hip",
                 r'\x1b\[35m"out\[36\] = %g', r"\x1b\[2m// @report")
    terminal.ask("list 5,5\n", r"\x1b\[1;34m__global__\x1b\[m \x1b\[32mvoid")
    terminal.ask("plot host\n", r"38;(5;196|2;255;0;0)m\u2580")
    terminal.ask("set style enabled off\n")
    terminal.ask("frame\n", r"#0  main \(\)")
    assert "__global__ void" in log.read_text() and "\x1b" not in log.read_text()

    open_terminal(program).ask("list 5,5\n", "__global__ void ramp")
    debug(program, "list 5,5", env={**os.environ, "TERM": "xterm"}).expect("__global__ void ramp")


@direct_only("only the virtual GPU records")
def test_a_long_search_shows_progress_and_ends_at_ctrl_c(open_terminal):
    terminal = open_terminal(hip("debug/past.hip", "-O2"), "long")
    terminal.ask("record\n")
    terminal.ask("tbreak finished\n")
    terminal.ask("run\n", "Temporary breakpoint 1, ")
    terminal.ask('break fill if $_streq($_dispatch_pos, "nowhere")\n')
    terminal.send("reverse-continue\n")
    terminal.expect(r"Searched \d+% of the history")
    terminal.ask("\x03", "SIGINT", r"\[past\] ")
    terminal.ask("delete 2\n")
    terminal.ask("continue\n", "This is the present")
    terminal.ask("continue\n", "finished", "exited normally")

"""Flags, scripts, source files and bad input."""

import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import BUILD, PROGRAMS, ROOT, WAVESTEP, debug, hip, host, wavestep

WALK = "host/walk.cpp"


def assert_one_line(run, *parts):
    assert len(run.text.splitlines()) == 1 and run.status != 0, run.text
    run.expect(*parts)


def test_programs_that_cannot_be_debugged(tmp_path):
    assert_one_line(debug(tmp_path / "absent", "run"), "absent: No such file or directory.")
    assert_one_line(debug(PROGRAMS / "check.h", "run"), "check.h", "executable")
    assert_one_line(debug(tmp_path, "run"), "executable")
    cut = tmp_path / "cut"
    cut.write_bytes(host(WALK).read_bytes()[:40])
    cut.chmod(0o755)
    assert_one_line(debug(cut, "run"), "cut")
    assert_one_line(debug(hip("graph_replay.hip", arch="gfx1030"), "run"), "gfx1030",
                    "--offload-arch=gfx90a")


def damaged(tmp_path, program, damage):
    copy = tmp_path / "damaged"
    copy.write_bytes(damage(program.read_bytes()))
    copy.chmod(0o755)
    return copy


def test_damage_is_named_and_the_program_is_not_lost(tmp_path):
    debug(damaged(tmp_path, host(WALK), lambda data: data[:-10]), "run").expect(
        "is truncated", "exited normally")
    magic = b"__CLANG_OFFLOAD_BUNDLE__"
    program = damaged(tmp_path, hip("graph_replay.hip"),
                      lambda data: data.replace(magic, magic.lower()))
    debug(program, "start").expect("The GPU code in {{.*}} is damaged.", "main () at")

    (tmp_path / "noise").write_bytes(bytes(range(256)) * 8)
    subprocess.run(["objcopy", "--update-section", ".debug_info=noise", host(WALK), program],
                   cwd=tmp_path, check=True)
    debug(program, "start", "print total", "continue").expect(
        "debug information in {{.*}} is damaged", "main", "exited normally")


def test_logging_and_the_stop_hook(tmp_path):
    (tmp_path / "script").write_text(
        "define hook-stop\nprint calls\nend\nset logging file my log\nset logging enabled on\n"
        "start\nnext\nset logging enabled off\nprint 99\n")
    wavestep("-batch", "-nx", "-x", "script", host(WALK), cwd=tmp_path).expect("$2 = 3", "= 99")
    log = (tmp_path / "my log").read_text()
    assert "$2 = 3" in log and "= 99" not in log


@pytest.mark.parametrize("command, message", [
    ("brake main", 'Undefined command: "brake".  Try "help".'),
    ("info thraeds", 'Undefined info command: "thraeds".  Try "help info".'),
    ("jump 12", 'Wavestep does not have GDB\'s "jump" command.'),
    ("reverse-sea", 'Wavestep does not have GDB\'s "reverse-search" command.'),
    ("set disassembly-flavor intel", 'Wavestep has only "set disassembly-flavor att".'),
    ("set scheduler-locking maybe", "Expected one of: off, on, step, replay."),
    ("attach twelve", "Illegal process-id: twelve."),
    ("co", 'Ambiguous command "co": '),
    ("continue", "The program is not being run."),
    ("backtrace", "No stack."),
    ("break main if nothing", 'No symbol "nothing" in current context.'),
    ("delete 4", "No breakpoint number 4."),
    ("list walk.cpp:9999", "out of range"),
    ("print " + "(" * 50000, "nest"),
    ("source /nonexistent", "/nonexistent: No such file or directory."),
], ids=lambda value: value[:20])
def test_a_bad_command_gets_one_line(command, message):
    assert_one_line(debug(host(WALK), command), message)


def test_a_mistyped_command_fails_the_batch_wherever_it_stands():
    assert debug(host(WALK), "brake main", "print 1").status == 1
    assert debug(host(WALK), "print nothing", "print 1").status == 0
    assert debug(host(WALK), "quit 7", "print 1").status == 7


def test_bad_flags():
    assert_one_line(wavestep("--frobnicate"), "Unknown option --frobnicate")
    assert_one_line(wavestep("-ex"), "-ex needs an argument")
    assert_one_line(wavestep("run"), "No program")
    assert_one_line(wavestep("program", "argument"), "--args")
    wavestep("--help").expect("wavestep run")


def test_abbreviations():
    debug(host(WALK), "b factorial", "tb classify", "r", "bt", "p/x n+10", "i b", "d 1", "c", "n",
          "s", "si", "fin", "l", "i th", "k").expect(
        "#1 ", "$1 = 0xd", "already hit 1 time", "Temporary breakpoint 2, classify",
        "Value returned",
        "* 1 ", "killed]")


SCRIPT = """\
# Counts down, in a café.
define countdown
  set $left = $arg0
  while $left > 0
    if $left == 2
      echo two\\n
    else
      printf "%d\\n", \\
        $left
    end
    set $left = $left - 1
  end
end
break factorial
commands
  silent
  countdown n
  continue
  echo never\\n
end
run
"""


@pytest.mark.parametrize("encoding, newline", [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_script_as_people_save_it(tmp_path, encoding, newline):
    script = tmp_path / "my scrípt.gdb"
    script.write_text(SCRIPT.rstrip(), encoding=encoding, newline=newline)
    run = wavestep("-batch", "-nx", "-x", script, host(WALK))
    run.expect("3\ntwo\n1\ntwo\n1\n1\ntotal is").lacks("never", "Breakpoint 1,")
    assert run.status == 0


@pytest.mark.parametrize("text, encoding, message", [
    ("print 1\nbrake\nprint 2\n", "utf-8", 'script:2: Undefined command: "brake"'),
    ("while 1\nprint 2\n", "utf-8", 'before the "end"'),
    ("define again\nagain\nend\nagain\n", "utf-8", "nested more than 256 deep"),
    ("print 2\n", "utf-16", "UTF-16"),
])
def test_a_broken_script_says_why(tmp_path, text, encoding, message):
    (tmp_path / "script").write_text(text, encoding=encoding)
    run = wavestep("-batch", "-nx", "-x", "script", cwd=tmp_path)
    run.expect(message).lacks("= 2")
    assert run.status == 1


def test_the_init_file(tmp_path):
    (tmp_path / ".wavestepinit").write_text("set pagination off\nset $greeting = 12\n")
    environment = {**os.environ, "HOME": str(tmp_path)}
    wavestep("-batch", "-ex", "print $greeting", env=environment).expect("$1 = 12")
    wavestep("-batch", "-nx", "-ex", "print $greeting", env=environment).expect("= void")


def test_commands_from_a_pipe():
    wavestep("-q", "-nx", host(WALK), stdin="break main\nrun\nnext\n\nshell echo hi\n").expect(
        "(wavestep) Breakpoint 1", "Starting program:", "for (int i", "classify(i)", "hi\n", "quit")


def test_sources_that_have_moved(tmp_path):
    old, new = tmp_path / "old hôme", tmp_path / "new hôme"
    old.mkdir()
    (old / "my prog.cpp").write_bytes(b"int main() {\r\n  return 0; // \x1b[2J\r\n}\r\n")
    subprocess.run(["g++", "-g", "my prog.cpp", "-o", "my prog"], cwd=old, check=True)
    old.rename(new)
    shown = "2\t  return 0; // ^[[2J\n"
    debug(new / "my prog", "break 'my prog.cpp':2", "run", f"directory {new}", "frame").expect(
        "2\tmy prog.cpp: No such file or directory.", shown)
    debug(new / "my prog", f'set substitute-path "{old}" "{new}"', "break my prog.cpp:2", "run",
          "info source").expect(shown, f"Located in {new}/my prog.cpp")


def test_displays_and_settings():
    debug(host(WALK), "break factorial", "run", "display/x n", "display calls", "continue",
          "undisplay 2", "delete", "break make_block", "continue", "up", "set print pretty",
          "print point", "show print pretty", "print -pretty off -- point").expect(
        "1: /x n = 0x3", "1: /x n = 0x2\n2: calls = 1", "$1 = {\n  x = 23,", " is on.",
        "$2 = {x = 23, y = 5.75}")


def test_listings_of_names():
    debug(host(WALK), "info functions ^make_", "info variables ^calls", "info types ^Point",
          "info line factorial", "complete break make_", "help step").expect(
        "File walk.cpp:", "Block make_block(long);", "Point make_point(int);", "int calls;",
        "Point;", "starts at address 0x{{.*}} <factorial(int)>",
        "break make_block\nbreak make_point",
        "Usage: step [N]")


def test_the_command_reference_is_current():
    reference = wavestep("-batch", "-nx", "-ex", "help markdown").text
    assert reference == (ROOT / "docs" / "commands.md").read_text(), "run ./dev commands"


def test_every_command_has_an_example():
    names = re.findall(r"^(.+?) -- ", wavestep("-batch", "-nx", "-ex", "help all").text, re.M)
    pages = wavestep("-batch", "-nx", *(f"-ex=help {name}" for name in names)).text
    usages = re.findall(r"^Usage: .*\n(?:Also: .*\n)?(Example:\n  \S)?", pages, re.M)
    assert len(usages) > 200 and all(usages), pages


def is_running(process):
    try:
        return "\nState:\tZ" not in Path(f"/proc/{process}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, signal.SIGHUP])
def test_no_process_outlives_the_debugger(ending):
    command = [WAVESTEP, "-batch", "-nx", "-ex", "run linger", host("host/hazards.cpp")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as debugger:
        started = [int(debugger.stdout.readline().split()[-1]) for _ in range(2)]
        debugger.send_signal(ending)
    deadline = time.monotonic() + 60
    while any(map(is_running, started)) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not any(map(is_running, started))


def test_an_installed_tree_debugs_after_it_has_moved(tmp_path):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", tmp_path / "first"], check=True)
    moved = Path(shutil.move(tmp_path / "first", tmp_path / "new: plàce"))
    run = debug(hip("graph_replay.hip"), "break add_one", "run", "info sharedlibrary shim",
                binary=moved / "bin" / "wavestep")
    run.expect("hit Breakpoint 1", str(moved / "lib"))

"""Attaching, detaching, and HIP programs that something else starts."""

import subprocess
import sys

import pytest

from harness import TIMEOUT, WAVESTEP, at, debug, hip, host, wavestep

PENDING = "set breakpoint pending on"
STORE = at("watch_global.hip", "device_store")


@pytest.fixture
def patient():
    with subprocess.Popen([host("host/patient.cpp")], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "working\n"
        yield process
        process.kill()


def batch(*arguments):
    return wavestep("-q", "-batch", "-nx", *arguments)


def commands(*lines):
    return [word for line in lines for word in ("-ex", line)]


def test_attach_finds_threads_and_libraries_and_detach_leaves_nothing(patient):
    batch(*commands(f"attach {patient.pid}", "info threads", "info sharedlibrary", "break work",
                    "continue", "backtrace", "watch rounds", "watch rounds[0]", "detach")).expect(
        f"Attaching to process {patient.pid}", "{{^  2 +Thread}}", "libc.so", "work (who=",
        "#1 ", f"[Inferior 1 (process {patient.pid}) detached]")
    batch("-p", patient.pid, *commands("break work", "set var is_released = 1")).expect("detached]")
    assert patient.wait(TIMEOUT) == 0


def test_a_terminated_debugger_detaches_first(patient):
    script = commands("break work if who < -1", "echo ready\\n", "continue")
    with subprocess.Popen([WAVESTEP, "-q", "-batch", "-nx", "-p", str(patient.pid), *script],
                          stdout=subprocess.PIPE, text=True) as debugger:
        assert "ready\n" in debugger.stdout
        debugger.terminate()
        assert "detached]" in debugger.stdout.read()
    batch("-p", patient.pid, *commands("set var is_released = 1"))
    assert patient.wait(TIMEOUT) == 0


def test_attach_says_why_it_cannot(patient):
    attach = f"attach {patient.pid}"
    batch(*commands("attach", "attach some", attach, "kill", attach)).expect(
        "Argument required", "Illegal process-id: some.", "killed]",
        f"Cannot attach to process {patient.pid}: " "{{its main thread has exited|it has ended}}."
    ).lacks("warning")


def test_a_detached_program_keeps_its_gpu():
    debug(hip("watch_global.hip"), "break set_counter", "run", "watch counter", "detach").expect(
        "hit Breakpoint 1", "detached]").expect("counter is 8")  # Either may be printed first.


def test_a_script_runs_two_programs(tmp_path):
    script = tmp_path / "both.sh"
    script.write_text('#!/bin/sh\ncd "$(dirname "$1")"\n"$1"\n"$1" | cat\nexit 7\n')
    script.chmod(0o755)
    debug(script, PENDING, f"break {STORE}", "run", "print value", "continue", "backtrace",
          "continue", args=[hip("watch_global.hip")]).expect(
        "hit Breakpoint 1", "$1 = 5", "counter is 8", "hit Breakpoint 1", "#0  set_counter",
        "exited with code 07")


def test_python_starts_a_program():
    code = "import subprocess, sys; print('gave', subprocess.run(sys.argv[1]).returncode)"
    debug(sys.executable, PENDING, "break set_counter", "run", "print value", "continue",
          args=["-c", code, hip("watch_global.hip")]).expect(
        "hit Breakpoint 1", "$1 = 5", "counter is 8", "gave 0", "exited normally")


def test_a_script_starts_python_which_loads_a_library():
    code = "import ctypes, sys; print('twice is', ctypes.CDLL(sys.argv[1]).twice(21))"
    library = hip("debug/library.hip", "-O0", "-shared", "-fPIC")
    debug("/bin/sh", PENDING, "break in_library", "run", "print value", "continue",
          args=["-c", '"$@"; exit 3', "sh", sys.executable, "-c", code, library]).expect(
        "hit Breakpoint 1", "$1 = 21", "twice is 42", "exited with code 03")


def test_the_fork_mode_chooses_the_process():
    program = host("host/hazards.cpp")
    debug(program, "set follow-fork-mode child", "break visit", "run", args=["fork"]).expect(
        "visit (who=0)")
    debug(program, "set follow-fork-mode parent", "break visit", "run", args=["fork"]).expect(
        "[Detaching after fork from child process", "visit (who=1)")


def test_a_program_that_cannot_be_taken_over_is_an_error_and_no_hang():
    read_only = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c",
                 'mount -o remount,bind,ro /proc && exec "$@"', "sh"]
    if subprocess.run([*read_only, "true"], capture_output=True).returncode != 0:
        pytest.skip("/proc cannot be made read-only here")
    done = subprocess.run([*read_only, WAVESTEP, "-batch", "-nx", "-ex", "run", "/bin/true"],
                          capture_output=True, text=True, timeout=TIMEOUT)
    assert done.returncode == 1 and "Read-only file system" in done.stderr

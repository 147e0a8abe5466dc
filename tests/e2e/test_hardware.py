"""What belongs to the amd-dbgapi back end alone: its choice, its library, and attaching."""

import os
import re
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pexpect
import pytest

import dbgapi_header
from harness import (ARCH, BACKEND, BUILD, ROCM, ROOT, TIMEOUT, USES_LIBRARY, WAVESTEP, at, debug,
                     hip, host, runtime_flags, wavestep)

ATTACHED = "debug/attached.hip"
REPLAYED = "graph_replay.hip"
DIRECT = "--gpu=virtual --backend=direct"
SUM = 3 * sum(range(128)) + 128 * 55
NEEDS_LIBRARY = pytest.mark.skipif(not USES_LIBRARY, reason="this setup does not use amd-dbgapi")
NEEDS_NO_GPU = pytest.mark.skipif(Path("/dev/kfd").exists(), reason="this machine has a GPU")


@NEEDS_LIBRARY
def test_the_declarations_agree_with_the_librarys_header():
    prefixes = [os.environ.get("WAVESTEP_TEST_DBGAPI"), ROCM, "/usr"]
    folders = [f"-I{prefix}/include/amd-dbgapi" for prefix in prefixes if prefix]
    subprocess.run(["g++", "-std=c++20", "-fsyntax-only", "-w", f"-I{ROOT}/src", *folders, "-xc++",
                    "-"], input=dbgapi_header.source(), text=True, check=True)


@pytest.mark.skipif(BACKEND != "dbgapi", reason="it needs the virtual GPU and amd-dbgapi")
def test_a_gpu_that_the_library_does_not_know_is_refused():
    program = hip(ATTACHED, arch="gfx942")
    report = wavestep("doctor", "--gpu=virtual", "--backend=dbgapi", program)
    if "amd-dbgapi 0.70" not in report.text:
        pytest.skip("later libraries know every target of the virtual GPU")
    assert report.expect("does not know the gfx942").status == 1
    debug(program, "run").expect("does not know the gfx942").lacks("exited")
    with waiting_program(program) as pid:
        attach(pid, "echo ATTACHED\\n", "set var released = 1", "detach").expect(
            "warning: amd-dbgapi: {{.*}}not supported", "ATTACHED")


@pytest.mark.parametrize("minor, complaint", [
    (68, "is amd-dbgapi 0.68.2, and Wavestep knows only versions 0.70, "),
    (81, "is amd-dbgapi 0.81.2, and"), (77, "amd-dbgapi has no function amd_dbgapi_")])
def test_a_library_that_is_not_known_is_refused(tmp_path, minor, complaint):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/librocm-dbgapi.so.0").symlink_to(
        host("host/other_dbgapi.cpp", "-O0", "-shared", "-fPIC", f"-DMINOR={minor}"))
    debug("/bin/true", "run", flags=["--gpu=virtual", "--backend=dbgapi"],
          env={**os.environ, "ROCM_PATH": str(tmp_path)}).expect(complaint).lacks("exited")


@NEEDS_NO_GPU
def test_without_a_gpu_the_virtual_one_is_taken_and_hardware_is_refused():
    wavestep("--gpu=auto", "-nx").expect("Using the virtual GPU.\n")
    refusal = wavestep("--gpu=hardware", "-nx").expect("driver is not loaded", "amdgpu module")
    assert refusal.status == 1
    wavestep("--gpu=hardware", "--small-bar").expect("--small-bar needs the virtual GPU")


@NEEDS_LIBRARY
def test_a_gpu_is_taken_if_it_suits_the_program():
    def inside_a_machine_with_a_gpu(*arguments):
        return wavestep("run", f"--arch={ARCH}", WAVESTEP, "-nx", *arguments)

    inside_a_machine_with_a_gpu(hip(ATTACHED)).expect(f"Using this machine's GPU ({ARCH})")
    inside_a_machine_with_a_gpu("--small-bar").expect("Using the virtual GPU.\n")
    other = "gfx90a" if ARCH != "gfx90a" else "gfx1100"
    inside_a_machine_with_a_gpu(hip(ATTACHED, arch=other)).expect(
        "Using the virtual GPU. The real one cannot be used: ", f"--offload-arch={ARCH}.")


@NEEDS_NO_GPU
def test_with_no_virtual_driver_the_shim_only_keeps_its_log():
    shim = next(BUILD.glob("lib*/**/libwavestep-shim.so"))

    def outcome(**variables):
        done = subprocess.run([hip("graph_replay.hip")], env={**os.environ, **variables},
                              capture_output=True, timeout=TIMEOUT)
        return done.returncode, done.stdout, done.stderr

    assert outcome(LD_PRELOAD=str(shim)) == outcome()


@contextmanager
def waiting_program(program=None, **variables):
    """Gives its process id while it waits in a kernel, and checks its result afterwards."""
    runner = [] if BACKEND == "hardware" else [WAVESTEP, "run"]
    needed = {"HSA_ENABLE_DEBUG": "1"} if BACKEND == "hardware" else {}
    with subprocess.Popen([*runner, program or hip(ATTACHED)], stdout=subprocess.PIPE, text=True,
                          env={**os.environ, **needed, **variables}) as process:
        try:
            yield int(process.stdout.readline())
            assert process.communicate(timeout=TIMEOUT)[0] == f"sum is {SUM}\n"
            assert process.returncode == 0
        finally:
            process.terminate()


def attach(pid, *commands):
    script = [word for command in commands for word in ("-ex", command)]
    return wavestep("--gpu=auto", "-q", "-batch", "-nx", "-p", pid, *script)


@NEEDS_LIBRARY
def test_a_running_kernel_is_attached_to_and_finishes_after_detach():
    with waiting_program() as pid:
        attach(pid, "info threads", "info dispatches", f"break {at(ATTACHED, 'wait')}", "detach"
               ).expect('AMDGPU Wave {{.*}} "wait_for_release"', "AMDGPU Dispatch", "detached]")
        run = attach(pid, f"break {at(ATTACHED, 'store')} if threadIdx.x == 70",
                     "set var released = 1", "continue", "print mine", "info launch",
                     "watch -location values[70]", "continue", "delete",
                     f"break {at(ATTACHED, 'add')}", "continue", "next", "watch values[3]",
                     "detach")
        run.expect("hit Breakpoint 1", "$1 = 210", "New value = 210", "hit Breakpoint 3", "round=1",
                   "detached]")
        if BACKEND != "hardware":
            run.expect(at(ATTACHED, "launch"))


@NEEDS_LIBRARY
def test_a_debugger_that_quits_leaves_no_wave_at_a_breakpoint():
    with waiting_program() as pid:
        attach(pid, "break add", "set var released = 1", "continue").expect(
            "hit Breakpoint 1", "detached]")


@NEEDS_LIBRARY
def test_a_debugger_whose_terminal_closes_lets_the_program_finish():
    def heed_hangups():  # The tests may be running under nohup.
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    commands = [f"break {at(ATTACHED, 'store')}", "set var released = 1", "continue"]
    script = [word for command in commands for word in ("-ex", command)]
    with waiting_program() as pid:
        with pexpect.spawn(str(WAVESTEP), ["-q", "-nx", "-p", str(pid), *script], timeout=TIMEOUT,
                           preexec_fn=heed_hangups) as debugger:
            debugger.expect(r"(?s)hit Breakpoint 1.*\(wavestep\) ")
            debugger.kill(signal.SIGHUP)
            debugger.expect(pexpect.EOF)


@NEEDS_LIBRARY
@pytest.mark.skipif(ARCH != "gfx90a", reason="other GPUs always note a wave's dispatch")
def test_waves_whose_dispatch_was_not_noted_are_shown_without_one():
    with waiting_program(HSA_ENABLE_DEBUG="0") as pid:
        run = attach(pid, "info threads", "info waves",
                     f"break {at(ATTACHED, 'store')} if mine == 210",
                     "set var released = 1", "continue", "print threadIdx.x", "print mine",
                     "backtrace", "info lanes 6", "info launch", "watch -location values[70]",
                     "continue", "delete", "break add", "continue", "print blockDim.x", "detach")
    assert run.values() == ["<unavailable>", "210", "128"]
    run.expect("HSA_ENABLE_DEBUG=1", *["AMDGPU Wave 1:{{\\d+}}:?:{{\\d+}} (?,?,?)/? "] * 2,
               "hit Breakpoint 1, with lane 6", "#0  wait_for_release (", "/6 (?,?,?)[?,?,?]",
               "has not noted which dispatch", "New value = 210", "Written by lanes [6]",
               '"add" hit Breakpoint 3')


@NEEDS_LIBRARY
def test_watchpoints_outlast_a_runtime_that_is_shut_down():
    source = "debug/restarted_runtime.cpp"
    program = host(source, "-O0", *([f"-I{ROCM}/include"] if ROCM else []), *runtime_flags(),
                   "-lhsa-runtime64")
    debug(program, "watch starts", "run", "continue", "delete", "continue",
          flags=[] if BACKEND == "hardware" else [f"--arch={ARCH}"]).expect(
        "New value = 1", "New value = 2", "2 starts", "exited normally"
    ).lacks("amd-dbgapi")


@pytest.mark.skipif(BACKEND != "dbgapi", reason="only the virtual GPU repairs a compiler's flaw")
def test_traps_in_the_code_do_not_hide_a_flawed_join():
    program = hip("lanes.hip")
    listing = debug(program, "break diverge", "run", "disassemble", "disassemble descend").text
    at_joins = re.findall(r"(0x\w+) <.*:\s+(?:v_readlane|s_or_b(?:32|64) exec|s_or_saveexec)",
                          listing)
    assert at_joins
    debug(program, "tbreak diverge", "run", *(f"break *{address} if 0" for address in at_joins),
          "continue").expect("out[4] = 3545, out[5] = 65", "exited normally")


@NEEDS_LIBRARY
def test_a_command_that_needs_the_virtual_gpu_says_how_to_get_it():
    commands = ["record", "reverse-continue", "reverse-step", "reverse-next", "reverse-stepi",
                "reverse-nexti", "reverse-finish", "record goto begin", "origin out[0]",
                "origin goto 1", "origin race", "catch nan", "set check on"]
    script = [line for command in commands for line in (command, "echo NEXT\\n")]
    run = debug(hip(REPLAYED), "tbreak add_one", "run", "echo NEXT\\n", *script, "continue")
    answers = run.expect("exited normally").text.split("NEXT\n")[1:-1]
    assert len(answers) == len(commands)
    for command, answer in zip(commands, answers):
        assert re.fullmatch(rf".*the virtual GPU.*{DIRECT}.*\n", answer), command


@NEEDS_LIBRARY
@pytest.mark.parametrize("command, complaint", [
    ("record", "Nothing is recorded. Recording needs the virtual GPU."),
    ("catch nan", "Only the virtual GPU can catch NaNs."),
    ("set check on", "Checks need the virtual GPU.")], ids=["record", "nan", "check"])
def test_what_was_asked_for_before_the_run_is_not_dropped_in_silence(command, complaint):
    debug(hip(REPLAYED), command, "run").expect(complaint, DIRECT)

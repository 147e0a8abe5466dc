"""What belongs to the amd-dbgapi back end alone: its choice, its library, and attaching."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

import dbgapi_header
from harness import (ARCH, BACKEND, BUILD, ROCM, ROOT, TIMEOUT, USES_LIBRARY, WAVESTEP, at, debug,
                     hip, host, wavestep)

ATTACHED = "debug/attached.hip"
SUM = 3 * sum(range(128)) + 128 * 55
NEEDS_LIBRARY = pytest.mark.skipif(not USES_LIBRARY, reason="this setup does not use amd-dbgapi")
NEEDS_NO_GPU = pytest.mark.skipif(Path("/dev/kfd").exists(), reason="this machine has a GPU")


@NEEDS_LIBRARY
def test_the_declarations_agree_with_the_librarys_header():
    folders = [f"-I{prefix}/include/amd-dbgapi" for prefix in [ROCM, "/usr"] if prefix]
    subprocess.run(["g++", "-std=c++20", "-fsyntax-only", "-w", f"-I{ROOT}/src", *folders, "-xc++",
                    "-"], input=dbgapi_header.source(), text=True, check=True)


@pytest.mark.parametrize("minor, complaint", [
    (68, "is amd-dbgapi 0.68.2, and Wavestep knows only versions 0.70, "),
    (99, "is amd-dbgapi 0.99.2, and"), (77, "amd-dbgapi has no function amd_dbgapi_")])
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
def waiting_program():
    """Gives its process id while it waits in a kernel, and checks its result afterwards."""
    runner = ["env", "HSA_ENABLE_DEBUG=1"] if BACKEND == "hardware" else [WAVESTEP, "run"]
    with subprocess.Popen([*runner, hip(ATTACHED)], stdout=subprocess.PIPE, text=True) as process:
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
                     f"break {at(ATTACHED, 'add')}", "continue", "next", "watch values[3]", "detach")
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
def test_a_command_that_needs_the_virtual_gpu_says_how_to_get_it():
    debug(hip(ATTACHED), "start", "set check on").expect("virtual GPU", "--gpu=virtual")

"""What the debugger and `wavestep run` say when a kernel faults."""

import signal

import pytest

from harness import HIP_VERSION, IS_PRECISE, USES_LIBRARY, WAVE_SIZE, at, debug, hip, wavestep

SOURCE = "debug/faults.hip"
LANE = 70 % WAVE_SIZE
CULPRIT = f"block (1,0,0), thread (70,0,0), lane {LANE}."


def program(opt="-O0", **options):
    return hip(SOURCE, opt, *(["-lhiprtc"] if HIP_VERSION >= (6,) else []), **options)


def line(label):
    return at(SOURCE, label) + "."


REPORTS = {
    "beyond": [
        "SIGSEGV", "Invalid write to address 0x{{.*}} at " + line("store"),
        "In kernel store, " + CULPRIT,
        "at offset 2097152 from the 2097152-byte allocation at 0x{{.*}}, just past its end.",
        "Allocated by hipMalloc at " + line("allocate_large"),
        "Launched by hipLaunchKernel at " + line("launch_store")],
    "far": ["SIGSEGV", "Invalid write to address 0x{{.*}} at " + line("store")],
    "freed": [
        "SIGSEGV", "Invalid read from address 0x{{.*}} at " + line("load"),
        f"lane 0 (and {WAVE_SIZE - 1} more of its wave).",
        "at offset 40 in the freed 67108864-byte allocation at 0x",
        "Allocated by hipMalloc at " + line("allocate_gone"), "Freed by hipFree at " + line("free"),
        "Launched by hipLaunchKernel at " + line("launch_load")],
    "graph": [
        "SIGSEGV", "Invalid write to address 0xc at " + line("add"), CULPRIT,
        "The address is a null pointer plus 12.",
        "Launched by hipGraphLaunch at " + line("launch_graph"),
        f"Graph 1, launch 1, node 2 (captured at {at(SOURCE, 'capture')})."],
    "host": ["SIGSEGV", "The address is in the host's stack, {{.*}}\n{{ *}}Launched by"],
    "wild": ["SIGBUS", CULPRIT, f"at offset {2 ** 56} from the 1000-byte allocation",
             "Allocated by hipMalloc at " + line("allocate")],
    "overflow": ["SIGSEGV", "Invalid write to private memory at faults.hip:", CULPRIT,
                 "its stack has overflowed"],
    "assert": ["Device-side assertion `blockIdx.x != 1 || threadIdx.x != bad' failed.", "SIGABRT",
               "Failed assertion at " + line("assert"), "In kernel check, " + CULPRIT],
    "abort": ["SIGABRT", "Abort at " + line("abort"), CULPRIT],
    "illegal": ["SIGILL", "Illegal instruction at " + line("illegal"), CULPRIT],
    "multiply": ["SIGFPE", "Arithmetic exception (overflow) at " + line("multiply"), CULPRIT],
}


@pytest.mark.parametrize("opt", ["-O0", "-O2"])
@pytest.mark.parametrize("case", REPORTS)
def test_the_debugger_stops_at_the_line_and_lane(case, opt):
    if USES_LIBRARY and (case == "multiply" or (case, opt) == ("freed", "-O0")):
        pytest.skip("hardware names no lane or address, and the registers no longer show them")
    if not IS_PRECISE and case in ("host", "overflow"):
        pytest.skip("without precise memory, only an unmapped address shows which access failed")
    run = debug(program(opt), "set amdgpu precise-memory on", "run", "print $_lane", args=[case])
    run.expect(*REPORTS[case])
    run.lacks("variable `threadIdx'", "variable `block")
    assert run.values() == ["0" if case == "freed" else str(LANE)]


@pytest.mark.skipif(not USES_LIBRARY, reason="the virtual GPU knows every lane and address")
def test_what_hardware_does_not_tell_is_not_made_up():
    some_lanes = f"in some of the {WAVE_SIZE} active lanes of wave"
    debug(program(), "set amdgpu precise-memory on", "run", args=["freed"]).expect(
        "Invalid {{read from memory|memory access}} at " + line("load"),
        some_lanes).lacks("address")
    debug(program(), "set amdgpu precise-memory on", "run", "show amdgpu precise-alu-exceptions",
          args=["multiply"]).expect(
        "Arithmetic exception (overflow) at " + line("multiply"), "block (1,0,0), " + some_lanes
    ).expect("precise ALU exception reporting is not enabled", "(currently disabled)")


@pytest.mark.parametrize("case", REPORTS)
def test_run_says_the_same_once_before_the_program_dies(case):
    run = wavestep("run", program("-O2"), case).expect(*REPORTS[case]).lacks("survived")
    assert run.text.count("wavestep:") == 1
    assert run.status == -signal.SIGABRT


def test_a_debug_trap_stops_only_a_debugger():
    debug(program("-O2"), "run", "continue", args=["debug_trap"]).expect(
        "received signal SIGTRAP", "Debug trap at " + line("debug_trap"), CULPRIT, "survived")
    assert wavestep("run", program("-O2"), "debug_trap").text == "survived\n"


def test_a_child_process_and_a_kernel_compiled_at_run_time():
    wavestep("run", "sh", "-c", '"$0" compiled; echo done', program()).expect(
        "Invalid write to address 0x0 at {{.*}}:2.", "In kernel late, block (0,0,0)",
        "Launched by hipModuleLaunchKernel at " + line("launch_compiled"), "done")


def test_without_debug_information_places_are_offsets():
    wavestep("run", program("-O2", debug=False), "beyond").expect(
        "Invalid write to address 0x{{.*}} at store+0x", "In kernel store, " + CULPRIT,
        "2097152-byte allocation", "Allocated by hipMalloc at main+0x",
        "Launched by hipLaunchKernel at main+0x")

"""`wavestep run`: real programs on the real runtime and the virtual GPU."""

import os
import pty
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness import ARCH, BUILD, HIP_VERSION, TIMEOUT, WAVESTEP, at, hip, wavestep

FEATURES = "runtime/everyday.hip"
ADVANCED = "runtime/advanced.hip"
SHIM = Path("lib", "wavestep", "libwavestep-shim.so")
both_levels = pytest.mark.parametrize("opt", ["-O0", "-O2"])

RESULTS = {
    "graph_replay": "result is 39",
    "lanes": "out[4] = 3545, out[5] = 65",
    "nan_origin": "out[36] = -1, out[37] = {{-?}}nan",
    "needle": "last is 524287.5",
    "watch_global": "counter is 8",
    "watch_managed": "word is 72",
}

WORKING = ["spinning", "large_copies", "copies_2d", "registered", "memset", "events", "fork",
           "many_launches", "three_dimensions", "memory_limit", "managed_property", "debug_trap"]


def run(*arguments, status=0, **options):
    __tracebackhide__ = True
    transcript = wavestep("run", *arguments, **options)
    assert transcript.status == status, transcript.text
    return transcript


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def eventually(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@both_levels
@pytest.mark.parametrize("name", RESULTS)
def test_sample_gives_its_result(name, opt):
    run(hip(f"{name}.hip", opt)).expect(RESULTS[name])


def test_workloads_agree_with_the_host():
    run(hip("workloads.hip", "-O2")).expect("saxpy", "collatz", "geomean")


def test_rocminfo_lists_the_gpu():
    run(f"--arch={ARCH}", "--gpus=2", "rocminfo").expect(
        *[f"Name:{{{{ +}}}}{ARCH}", "Wavestep virtual GPU"] * 2)


@pytest.mark.parametrize("opt, flags", [("-O0", []), ("-O2", []), ("-O2", ["--small-bar"]),
                                        ("-O2", ["--gpu-threads=1"])])
def test_runtime_features(opt, flags):
    run(*flags, hip(FEATURES, opt), *WORKING).expect(*(f"{name} ok" for name in WORKING))


@pytest.mark.parametrize("flags, extra", [(["--gpus=3"], ["peer_access", "cooperative"]),
                                          (["--gpus=2", "--small-bar"], [])])
def test_advanced_features(flags, extra):
    # HIP 5.2 loops for ever when a stream is destroyed after hipFreeAsync, so that comes late.
    features = [*extra, "copies_3d", "registered_atomics", "device_heap", "many_streams",
                "special_streams", "stream_values", "kinds_of_memory", "ipc", "gpus",
                *(["virtual_memory"] if HIP_VERSION >= (6, 0) else []), "reset", "stream_ordered"]
    transcript = run(*flags, hip(ADVANCED, "-O2"), *features)
    transcript.expect(*(f"{name} ok" for name in features)).lacks("wavestep:")
    transcript.expect(f"{flags[0][-1]} GPUs")


def test_fault_names_its_gpu():
    run("--gpus=2", hip(ADVANCED, "-O2"), "fault_on_second", status=-signal.SIGABRT).expect(
        "Memory access fault by GPU node-2")


def test_signals_may_interrupt_anything():
    features = ["signal_storm", "printf", "large_copies", "events", "memory_limit"]
    run(hip(FEATURES, "-O2"), *features).expect(*(f"{name} ok" for name in features))


def test_runtime_copies_with_its_own_kernels_if_told_to():
    run(hip(FEATURES, "-O2"), "events", env={**os.environ, "HSA_ENABLE_SDMA": "0"})


def test_small_bar_keeps_the_host_out_of_device_memory():
    run("--small-bar", hip("watch_global.hip"), status=-signal.SIGSEGV)
    run("--small-bar", hip("watch_managed.hip")).expect("word is 72")


@both_levels
def test_printf(opt):
    run(hip(FEATURES, opt), "printf", "printf_streams").expect(
        "hello 7 from thread 0", "hello 7 from thread 1",
        *(f"hello {launch} from thread 0" for launch in range(6)))


@both_levels
@pytest.mark.parametrize("feature, messages", [
    ("assert", ["Device-side assertion `value == 1' failed", "HSA_STATUS_ERROR_EXCEPTION"]),
    ("fault", ["Memory access fault by GPU node-1 {{.*}} on address 0x123450000"]),
    ("illegal", ["HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION"]),
])
def test_runtime_reports_exceptions(feature, messages, opt):
    run(hip(FEATURES, opt), feature, status=-signal.SIGABRT).expect(*messages)


def test_missing_instruction_is_named_once():
    source = "debug/missing_instruction.hip"
    transcript = run(hip(source), status=-signal.SIGABRT)
    transcript.expect(f"Unimplemented instruction at {at(source, 'missing')}.",
                      "In kernel sample,", "does not implement this instruction: ",
                      "HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION")
    assert transcript.text.count("wavestep:") == 1


def test_script_starts_programs_side_by_side():
    script = '"$0" & "$1" && wait $! && exec "$0"'
    text = run("sh", "-c", script, hip("graph_replay.hip"), hip("watch_managed.hip")).text
    assert sorted(text.splitlines()) == ["result is 39", "result is 39", "word is 72"]


def test_hip_loaded_privately():
    library = hip(FEATURES, "-O2", "-shared", "-fPIC")
    script = ("import ctypes, sys;"
              "words = (ctypes.c_char_p * 3)(b'', b'printf_streams', b'events');"
              "ctypes.CDLL(sys.argv[1], ctypes.RTLD_LOCAL).main(3, words)")
    run(sys.executable, "-c", script, library).expect("hello 5", "events ok")


def test_status_arguments_input_and_preloads_pass_through():
    script = 'read line; echo "$line $1 $LD_PRELOAD"; exit 42'
    run("sh", "-c", script, "sh", "--small-bar", stdin="input\n", status=42,
        env={**os.environ, "LD_PRELOAD": "libm.so.6"}).expect("input --small-bar libm.so.6:")


def test_unknown_ioctl_is_named_once_and_fails():
    script = """
import errno, fcntl, os
kfd = os.open("/dev/kfd", os.O_RDWR)
for command in 0xc0084b22, 0xc0084b22, 0xc0084b7f:
    try:
        fcntl.ioctl(kfd, command, bytes(8))
    except OSError as error:
        print(errno.errorcode[error.errno], flush=True)
"""
    lacks = "wavestep: the virtual GPU's driver lacks KFD ioctl"
    assert run(sys.executable, "-c", script).text.splitlines() == [
        f"{lacks} AMDKFD_IOC_CRIU_OP.", "EINVAL", "EINVAL", f"{lacks} 0x7f.", "EINVAL"]


CONNECT = """
import os, socket
def connect():
    driver = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    driver.connect("\\0" + os.environ["WAVESTEP_DRIVER"])
    return driver, len(driver.recv(100)) > 0
"""


def test_driver_drops_a_client_that_talks_nonsense():
    script = CONNECT + ("driver, welcomed = connect(); driver.send(b'nonsense' * 9);"
                        "print(welcomed, driver.recv(100), connect()[1])")
    run(sys.executable, "-c", script).expect("True b'' True")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_driver_serves_only_its_own_user():
    script = CONNECT + "print(connect()[1]); os.setuid(65534); print(connect()[1])"
    run(sys.executable, "-c", script).expect("True", "False")


def test_shim_needs_only_the_c_library():
    headers = subprocess.run(["objdump", "-p", BUILD / SHIM], capture_output=True, text=True)
    needed = [line.split()[1] for line in headers.stdout.splitlines() if "NEEDED" in line]
    assert needed == ["libc.so.6"]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_ending_wavestep_leaves_nothing(how, tmp_path):
    # The program is a grandchild, and its kernel never ends.
    command = [WAVESTEP, "run", "sh", "-c", '"$0" forever & wait', hip(FEATURES, "-O2")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True,
                          env={**os.environ, "TMPDIR": str(tmp_path)}) as process:
        program = int(process.stdout.readline().split()[-1])
        process.send_signal(how)
        assert process.wait(TIMEOUT) == -how
    eventually(lambda: not is_running(program))
    assert not list(tmp_path.iterdir())


def test_control_c_reaches_the_program_once():
    script = ("import signal; signal.pthread_sigmask(signal.SIG_BLOCK, [2]); print('ready');"
              "sender = signal.sigwaitinfo([2]).si_pid;"
              "exit(7 if sender == 0 and not signal.sigtimedwait([2], 0.2) else 8)")
    child, terminal = pty.fork()
    if child == 0:
        os.execv(WAVESTEP, [WAVESTEP, "run", sys.executable, "-c", script])
    assert b"ready" in os.read(terminal, 100)
    os.write(terminal, b"\x03")
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
    os.close(terminal)


@pytest.mark.skipif(not shutil.which("cmake"), reason="installing takes CMake")
def test_installed_tree_works_when_moved(tmp_path):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", tmp_path / "first"], check=True)
    moved = Path(shutil.move(tmp_path / "first", tmp_path / "a space: and a colon"))
    binary = moved / "bin" / "wavestep"
    run(hip("graph_replay.hip"), binary=binary).expect("result is 39").lacks("ERROR")
    (moved / SHIM).unlink()
    run("true", binary=binary, status=1).expect("not fully installed", SHIM.name)


def test_bad_programs_get_one_line(tmp_path):
    text, data, truncated = tmp_path / "text", tmp_path / "data", tmp_path / "truncated"
    text.write_text("words\n")
    data.write_text("words\n")
    truncated.write_bytes(Path(sys.executable).read_bytes()[:40])
    data.chmod(0o755)
    truncated.chmod(0o755)
    for arguments, message in [
        ([tmp_path / "absent"], "absent: No such file or directory."),
        ([text], "text: not an executable file."),
        ([tmp_path], "not an executable file."),
        ([data], "data: not in executable format."),
        ([truncated], "truncated"),
        ([hip("graph_replay.hip", arch="gfx803")], "built only for gfx803{{.*}}--offload-arch=gfx"),
        (["--arch=gfx1", "true"], 'Unsupported architecture "gfx1"'),
    ]:
        transcript = run(*arguments, status=1).expect(message)
        assert len(transcript.text.splitlines()) == 1, transcript.text

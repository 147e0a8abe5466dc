"""Core files: writing them, opening them, and what is said of those that are damaged."""

import os
import re
import resource
import shutil
import signal
import struct
import subprocess
import tarfile
from pathlib import Path

import pytest

from harness import (HIP_VERSION, ROCM, ROOT, TIMEOUT, WAVESTEP, WAVE_SIZE, Transcript, at, debug,
                     hip, host, wavestep)

SOURCE = "debug/cores.hip"
HOST_SOURCE = "host/crash.cpp"
LANE = 69 % WAVE_SIZE
# Block 1, thread 69 is about to store.
TO_STORE = [f"break {at(SOURCE, 'store')} if value == 169", "run"]
PT_LOAD, PT_NOTE = 1, 4


def examine(*files, commands=(), **options):
    script = [word for command in commands for word in ("-ex", command)]
    return wavestep("-q", "-batch", "-nx", *script, *files, **options)


def segments(data):
    """The type, offset, address and stored size of each."""
    table, = struct.unpack_from("<Q", data, 32)
    count, = struct.unpack_from("<H", data, 56)
    return [struct.unpack_from("<I4xQQ8xQ", data, table + 56 * i) for i in range(count)]


def elf_core(machine, parts):
    """A core that has these (type, address, bytes)."""
    header = struct.pack("<4s4B8xHHIQQQIHHH6x", b"\x7fELF", 2, 1, 1, 0, 4, machine, 1, 0, 64, 0, 0,
                         64, 56, len(parts))
    offset = 64 + 56 * len(parts)
    for kind, address, data in parts:
        header += struct.pack("<IIQQQQQQ", kind, 6, offset, address, 0, len(data), len(data), 4)
        offset += len(data)
    return header + b"".join(data for _, _, data in parts)


def allow_cores():
    resource.setrlimit(resource.RLIMIT_CORE, (resource.getrlimit(resource.RLIMIT_CORE)[1],) * 2)


def skip_without_linux_cores():
    pattern = Path("/proc/sys/kernel/core_pattern").read_text().strip()
    if pattern != "core" or resource.getrlimit(resource.RLIMIT_CORE)[1] == 0:
        pytest.skip("Linux does not write cores to the working directory here")


@pytest.fixture(scope="module")
def faulted(tmp_path_factory):
    core = tmp_path_factory.mktemp("faulted") / "core"
    done = wavestep("run", "--core", core, hip(SOURCE), "fault")
    done.expect("received signal SIGSEGV", f"saved the core file {core}.")
    assert done.status == -signal.SIGABRT
    return core


def expect_fault(text):
    return text.expect(
        "Thread {{\\d+}} (AMDGPU Wave {{.*}} (1,0,0)/{{\\d}}) stopped because of SIGSEGV.",
        "Invalid write to address 0x{{.*}} at " + at(SOURCE, "store"),
        f"In kernel fill, block (1,0,0), thread (69,0,0), lane {LANE}.",
        "Launched by hipGraphLaunch at " + at(SOURCE, "launch"),
        f"Graph 1, launch 1, node 1 (captured at {at(SOURCE, 'capture')}).",
        "#0  {{.*}}store (where=0x{{.*}}, value=169, is_sure=true)")


@pytest.mark.parametrize("opt, flags", [("-O0", []), ("-O0", ["--small-bar"]), ("-O2", [])])
def test_core_shows_what_the_live_process_did(tmp_path, opt, flags):
    questions = [
        "echo BEGIN\\n", "bt", "info locals", "x/2i $pc", "p/x $exec", "p $v0", "p $s32", "up 2",
        "info locals", "frame function fill", "p tile", "p own", "p out[512]@3", "p *registered",
        "p device_counter", "p threadIdx", "p blockIdx", "p blockDim", "p $_lane",
        "lane 7", "bt", "thread 1", "frame function main", "p marks", "p host_local", "p unused[9]",
        "echo END\\n"]
    program, core = hip(SOURCE, opt), tmp_path / "core"
    stop = TO_STORE if opt == "-O0" else [f"break {at(SOURCE, 'store')}", "run"]
    live = debug(program, "set amdgpu call-history off", *stop, f"gcore {core}", *questions,
                 "delete", "continue", flags=flags)
    live.expect(f"Saved corefile {core}", "= {41, 42, 43}", "result 338", "exited normally")
    dead = examine(program, core, commands=questions).lacks("warning", "stopped because")

    def answers(transcript):  # A core numbers waves afresh, and has libraries' real paths.
        text = transcript.text.partition("BEGIN")[2].partition("END")[0]
        return re.sub(r"thread \d+|AMDGPU \w+ [\d:]+|/usr(?=/lib/)", "", text)
    assert answers(dead) == answers(live)
    if opt == "-O0":
        dead.expect("#1 {{.*}} relay (where=0x{{.*}}, depth=0, value=169", "depth=1", "depth=2",
                    "#4 {{.*}} fill", "doubled = 338", "here = 1169", "= {200, 202, 204,", "= 169",
                    "= {41, 42, 43}", "= 5", "= 7")
    assert core.stat().st_size < 400 << 20, "an untouched gigabyte takes no room"
    assert os.listdir(tmp_path) == ["core"]


def test_scattered_pages_make_a_short_core(tmp_path):
    source, core = "cores/scattered_pages.cpp", tmp_path / "core"
    debug(host(source), f"break {at(source, 'touched')}", "run", f"gcore {core}")
    assert core.stat().st_size < 100 << 20, "a copy that fills holes stays small too"
    questions = ["print +scattered[5 << 18]", "print +scattered[11 << 17]"]
    assert examine(host(source), core, commands=questions).values() == ["7", "0"]


def test_run_saves_a_core_at_a_fault(faulted):
    text = examine(hip(SOURCE), faulted, commands=[
        "bt", "info threads", "info lanes", "info dispatches", "info queues", "info agents",
        "p $_graph_node", "thread 1", "bt"])
    expect_fault(text).expect(
        "#4 {{.*}} in fill", "AMDGPU Wave", "AMDGPU Lane", "[256,1,1]", "AMDGPU Queue",
        "AMDGPU Agent", "= 1", "in main (").lacks("warning")


def test_run_saves_a_core_at_a_failed_assertion_and_none_otherwise(tmp_path):
    core = tmp_path / "core"
    assert wavestep("run", "--core", core, hip(SOURCE)).expect("result 338").status == 0
    assert not core.exists()
    wavestep("run", "--core", core, hip(SOURCE), "assert")
    examine("-c", core, commands=["frame function store", "p value"]).expect(
        "stopped because of SIGABRT.", "Failed assertion at cores.hip:", "$1 = 169")
    refused = wavestep("run", "--core", tmp_path / "absent" / "core", hip(SOURCE))
    assert refused.expect("Cannot write the core file", "No such file").lacks("result").status == 1


def test_commands_that_need_a_live_process_say_so(faulted):
    refused = ["continue", "next", "stepi", "finish", "advance main", "signal 0", "kill",
               "interrupt", "gcore other", "set var doubled = 1", "p $s0 = 1", "p device_counter++"]
    text = examine(hip(SOURCE), faulted, cwd=faulted.parent, commands=[
        *refused, "thread 1", "p (int) getpid()", "detach", "bt", f"core-file {faulted}",
        "break main", "run", "info inferiors"])
    assert text.text.count("needs a live process") == len(refused) + 1, text.text
    text.expect("No core file now.", "No stack.", "SIGSEGV", "Breakpoint 1, main")


def test_program_may_have_moved_but_not_changed(faulted, tmp_path):
    moved = shutil.copy(hip(SOURCE), tmp_path / "moved")
    expect_fault(examine(moved, faulted)).lacks("warning")
    examine(hip(SOURCE, "-O2"), faulted,
            commands=["p/x $exec", "p doubled", f"file {moved}", "p doubled"]).expect(
        "is from another build (its build ID is ", "stopped because of SIGSEGV", "in ?? ()",
        "$1 = 0x", 'No symbol "doubled"', "$2 = 338")


def test_truncated_core_keeps_what_is_readable(faulted, tmp_path):
    cut = shutil.copy(faulted, tmp_path / "cut")
    size = faulted.stat().st_size
    os.truncate(cut, size - 4096)
    examine(hip(SOURCE), cut, commands=["thread 1", "frame function main", "p marks"]).expect(
        f"is truncated: it has {size - 4096} of its {size} bytes", "stopped because of SIGSEGV",
        "$1 = {41, 42, 43}")
    for length in (size // 8, 200_000, 30_000, 100, 10):
        os.truncate(cut, length)
        text = examine(hip(SOURCE), cut, commands=["thread apply all bt", "p device_counter"])
        assert text.expect("is truncated").status in (0, 1)


def test_corrupt_core_names_the_cause(faulted, tmp_path):
    data = faulted.read_bytes()
    notes, gpu_state = segments(data)[0][1], data.index(b"AMDGPU\0\0") + 8
    own_note = data.index(b"WAVESTEP\0") + 12
    for offset, junk, *causes in [
            (0, b"junk", "is not a core file"),
            (54, b"\1\1", "is corrupt: its ELF header is impossible"),
            (64 + 56 * 5 + 32, b"\xff" * 8, "is corrupt: a program header", "SIGSEGV"),
            (notes, b"\xff" * 8, "is corrupt: its notes are garbled. None of its threads"),
            (gpu_state, b"\7", "it has version 7", "Only the host can be shown", "#0 "),
            (gpu_state + 24, b"\xff" * 4, "is corrupt or unknown: its sizes are impossible"),
            (own_note, b"\2", "Wavestep's own note", "it has version 2", "SIGSEGV")]:
        core = tmp_path / "core"
        core.write_bytes(data[:offset] + junk + data[offset + len(junk):])
        examine(hip(SOURCE), core).expect(*causes)
    examine("-c", hip(SOURCE)).expect("is an ELF file, but not a core file")
    examine("-c", tmp_path).expect("is not a regular file")


def test_a_core_does_not_replace_a_program(tmp_path):
    program = Path(shutil.copy(host(HOST_SOURCE), tmp_path))
    debug(program, "run", f"gcore {program}").expect("it would replace a program")
    assert program.read_bytes() == host(HOST_SOURCE).read_bytes()


def test_a_device_variable_that_a_core_lacks_is_unknown(tmp_path):
    skip_without_linux_cores()
    source = "debug/loops.hip"
    debug(hip(source), f"break {at(source, 'done')}", "run", "signal SIGABRT", cwd=tmp_path,
          preexec_fn=allow_cores)
    core, = tmp_path.glob("core*")
    examine(hip(source), core, commands=["print rounds"]).expect("out of reach").lacks("$1 = 1")


def test_failed_write_leaves_the_old_file(tmp_path):
    core = tmp_path / "core"
    core.write_text("old")
    os.mkfifo(tmp_path / "pipe")
    # Wavestep is the parent of the shell's keeper. It could not have started under this limit.
    limit = "shell prlimit --fsize=65536: --pid $(awk '/^PPid/ { print $2 }' /proc/$PPID/status)"
    debug(host(HOST_SOURCE), "run", f"gcore {tmp_path}/pipe", limit, f"gcore {core}", "bt").expect(
        "is not a regular file", f"Cannot write the core file {core}: File too large", "in main")
    assert core.read_text() == "old" and sorted(os.listdir(tmp_path)) == ["core", "pipe"]


def test_full_disk_is_named(tmp_path):
    script = 'mount -t tmpfs -o size=64k none "$0" && { "$@"; ls -A "$0"; }'
    small_disk = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script, tmp_path]
    if subprocess.run([*small_disk, "true"], capture_output=True).returncode != 0:
        pytest.skip("a small file system cannot be mounted here")
    done = subprocess.run([*small_disk, WAVESTEP, "-batch", "-nx", "--gpu=virtual", "-ex", "run",
                           "-ex", f"gcore {tmp_path}/core", host(HOST_SOURCE)],
                          capture_output=True, text=True, timeout=TIMEOUT)
    assert "No space left on device (the disk is full)" in done.stderr
    assert "partial" not in done.stdout


HOST_QUESTIONS = ["bt", "p *cell", "p per_thread", "p greeting", "p $_siginfo.si_signo",
                  "p $xmm0.v2_double[0] * 0", "thread apply all bt"]


def expect_crash(text):
    text.expect("Core was generated by `", "Program terminated with signal SIGSEGV",
                "crash (cell=0x{{.*}}) at {{.*}}" + at(HOST_SOURCE, "crash"), "in main",
                "$1 = 42", "$2 = 8", '$3 = 0x{{.*}} "hello"', "$4 = 11", "$5 = {{-?}}0", "in idle")


def test_cores_of_linux(tmp_path):
    skip_without_linux_cores()
    subprocess.run([host(HOST_SOURCE)], cwd=tmp_path, preexec_fn=allow_cores)
    core, = tmp_path.glob("core*")
    expect_crash(examine(host(HOST_SOURCE), core, commands=HOST_QUESTIONS).lacks("warning"))


@pytest.mark.skipif(not shutil.which("gdb"), reason="GDB is not installed here")
def test_gdb_and_wavestep_open_each_others_cores(faulted, tmp_path):
    def gdb(*files, commands):
        script = [word for command in commands for word in ("-ex", command)]
        done = subprocess.run(["gdb", "-q", "-batch", "-nx", *script, *files], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=TIMEOUT)
        return Transcript(done.stdout, done.returncode)

    program = host(HOST_SOURCE)
    gdb(program, commands=["run", f"gcore {tmp_path}/theirs"])
    expect_crash(examine(program, tmp_path / "theirs", commands=HOST_QUESTIONS).lacks("warning"))
    debug(program, "run", f"gcore {tmp_path}/ours")
    for core in (examine, gdb):
        expect_crash(core(program, tmp_path / "ours", commands=HOST_QUESTIONS))
    gdb(hip(SOURCE), faulted, commands=["frame function main", "p marks"]).expect("{41, 42, 43}")


def split_as_the_runtime_does(core, folder):
    """Gives the host's core, which has none of our notes, and the GPU's."""
    data = core.read_bytes()
    _, start, _, size = segments(data)[0]
    notes, gpu_note = data[start:start + size], data.index(b"AMDGPU\0\0") - 12 - start
    process, = struct.unpack_from("<i", notes, 20 + 24)
    memory = [(kind, address, data[offset:offset + size])
              for kind, offset, address, size in segments(data) if kind == PT_LOAD and size]
    files = folder / "core", folder / f"gpucore.{process}"
    files[0].write_bytes(elf_core(62, [(PT_NOTE, 0, notes[:gpu_note]),
                                       *(part for part in memory if len(part[2]) != 4096 * 2)]))
    files[1].write_bytes(elf_core(224, [
        (PT_NOTE, 0, notes[gpu_note:notes.index(b"WAVESTEP\0") - 12]),
        *(part for part in memory if len(part[2]) == 4096 * 2)]))
    return files


def test_host_core_and_gpucore_open_together(faulted, tmp_path):
    host_core, gpu_core = split_as_the_runtime_does(faulted, tmp_path)
    for files in ([host_core], [gpu_core], [host_core, gpu_core]):
        examine(hip(SOURCE), *files, commands=[f"lane {LANE}", "p value"]).expect(
            "stopped because of SIGSEGV", "Invalid memory access at " + at(SOURCE, "store"),
            "$1 = 169").lacks("warning: The")
    for name in (f"{gpu_core.name}.gpu", "core.gpu", gpu_core.name):  # As later runtimes name it.
        gpu_core = gpu_core.rename(tmp_path / name)
        for file in (host_core, gpu_core):
            examine(hip(SOURCE), file).expect("stopped because of SIGSEGV")
    stale = bytearray(gpu_core.read_bytes())
    stale[stale.index(b"AMDGPU\0\0") + 8 + 40 + 5] ^= 0x10
    gpu_core.write_bytes(stale)
    examine(hip(SOURCE), host_core).expect("is from another process").lacks("AMDGPU")
    host_core.unlink()
    examine(hip(SOURCE), gpu_core).expect("has only the GPU's memory")


@pytest.mark.skipif(HIP_VERSION < (6, 2), reason="older runtimes write no gpucore.PID")
def test_cores_that_the_runtime_and_linux_wrote(tmp_path):
    skip_without_linux_cores()
    driver = host("cores/self_dumping.cpp", "-O0", "-shared", "-fPIC")
    wavestep("run", "--core", "ours", hip(SOURCE), "assert", cwd=tmp_path, preexec_fn=allow_cores,
             env={**os.environ, "LD_PRELOAD": str(driver), "SNAPSHOTS": "ours"})
    core, = tmp_path.glob("core*")
    assert len(list(tmp_path.glob("gpucore.*"))) == 1
    examine(hip(SOURCE), core, commands=[
        f"lane {LANE}", "frame function fill", "p own", "p tile[1]", "p out[512]@3", "thread 1",
        "frame function main", "p marks"]).expect(
        "Program terminated with signal SIGABRT", "stopped because of SIGABRT", "Failed assertion",
        "$1 = 169", "$2 = 202", "$3 = {41, 42, 43}", "$4 = {41, 42, 43}")


def library_reader():
    """A program that reads cores through amd-dbgapi, if that is new enough."""
    for prefix in map(Path, (os.environ.get("WAVESTEP_TEST_DBGAPI", ROCM or "/opt/rocm"), "/usr")):
        header = prefix / "include/amd-dbgapi/amd-dbgapi.h"
        if header.exists() and "CLIENT_PROCESS_INFO_CORE_STATE" in header.read_text():
            return host("cores/library_reader.cpp", "-O0", f"-I{prefix}/include", f"-L{prefix}/lib",
                        f"-Wl,-rpath,{prefix}/lib", "-lrocm-dbgapi")
    pytest.skip("amd-dbgapi opens cores since ROCm 6.2; set WAVESTEP_TEST_DBGAPI to one")


@pytest.mark.skipif(HIP_VERSION < (5, 7), reason="amd-dbgapi refuses this runtime's r_debug")
def test_amds_library_reads_the_same_waves(faulted):
    theirs = subprocess.run([library_reader(), faulted], capture_output=True, text=True,
                            timeout=TIMEOUT)
    text = Transcript(theirs.stdout + theirs.stderr, theirs.returncode)
    text.lacks("complaint", "failed").expect("code file://{{.*}}cores#", "dispatch [256,1,1]")
    private_sum = "+".join(f"*(unsigned*) private_lane#{offset}" for offset in range(0, 64, 4))
    ours = examine(hip(SOURCE), faulted, commands=[
        'thread apply all -q -s lane apply 5 -q printf "wave %u/%u pc %lx exec %lx s32 %x v1 %x '
        f'local %x private %x\\n", blockIdx.x, threadIdx.x / {WAVE_SIZE}, $pc, $exec, $s32, '
        f"$v1[5], *(unsigned*) local#20, {private_sum}"])

    def waves(transcript):
        return sorted(re.findall(r"^wave .* private \w+", transcript.text, re.MULTILINE))
    assert len(waves(text)) >= 128 // WAVE_SIZE and waves(text) == waves(ours)
    assert re.findall(r"wave (\S+) .* faulted", text.text) == [f"1/{69 // WAVE_SIZE}"]


def test_core_of_the_first_release_still_opens(tmp_path):
    with tarfile.open(ROOT / "tests" / "cores" / "0.1.tar.xz") as archive:
        for name in ("cores", "core"):
            (tmp_path / name).write_bytes(archive.extractfile(name).read())
    examine(tmp_path / "cores", tmp_path / "core", commands=[
        "bt", "up 2", "p here", "frame function fill", "p tile[127]", "p out[512]@3",
        "p *registered", "p device_counter", "info dispatches", "thread 1", "frame function main",
        "p marks"]).expect(
        "(1,0,0)/1) stopped because of SIGSEGV.", "Invalid write to {{.*}} at cores.hip:16",
        "In kernel fill, block (1,0,0), thread (69,0,0), lane 5.",
        "Launched by hipGraphLaunch at cores.hip:", "Graph 1, launch 1, node 1 (captured at ",
        "#3 {{.*}} relay (where=0x{{.*}}, depth=2, value=169", "$1 = 1169", "$2 = 454",
        "$3 = {41, 42, 43}", "$4 = 5", "$5 = 7", "[256,1,1]", "$6 = {41, 42, 43}")

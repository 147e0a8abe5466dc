"""GDB/MI: host programs beside GDB, kernels as ROCgdb shows them, and what front ends send."""

import os
import pty
import re
import shutil
import signal
import subprocess
import tty

import pexpect
import pytest

from harness import (GPU_FLAGS, PROGRAMS, TIMEOUT, WAVE_SIZE, WAVESTEP, at, direct_only, hip, host,
                     line_of, wavestep)
from machine_interface import Client, Record, Session

WALK = "host/walk.cpp"
KERNELS = "debug/kernels.hip"


def comparable(value):
    """Without what differs between two runs, or between two correct debuggers."""
    if isinstance(value, dict):
        return {name: comparable(part) for name, part in value.items()
                if name not in ("core", "cores", "pid", "target-id")}
    if isinstance(value, list):
        return list(map(comparable, value))
    return re.sub(r"0x(0000)?7f[0-9a-f]{10}", "STACK", value).replace("main()", "main")


def test_the_same_answers_as_gdb():
    if not shutil.which("gdb"):
        pytest.skip("gdb is not installed here")
    script = [
        "-list-thread-groups", f"-break-insert -t {at(WALK, 'start')}",
        '-break-insert -c "n == 1" -i 0 factorial', "-break-insert -f -d nowhere", "-exec-run",
        "-exec-continue", "-stack-list-frames", "-stack-list-frames 1 2", "-stack-info-depth 2",
        "-stack-list-arguments 0", "-stack-list-arguments --simple-values 1 1", "-thread-info",
        "-thread-list-ids", "-thread-select 1", "-stack-select-frame 1", "-stack-info-frame",
        "-var-create - * n", "-var-create total * calls", "-var-set-format var1 binary",
        "-var-info-type var1", "-var-show-attributes var1", "-var-info-expression var1",
        "-stack-select-frame 0", "-break-after 2 5", "-break-condition 2 n > 7",
        '-break-commands 2 "print n"', "-break-info 2", "-break-delete 2 3", "-exec-finish",
        "-var-assign total 40", "-var-update --all-values total", "-var-update var1",
        f"-exec-until {line_of(WALK, 'factorial') + 5}", "-exec-finish", "-var-update 1 var1",
        "-var-delete var1", f"-break-insert --source walk.cpp --line {line_of(WALK, 'sort')}",
        "-exec-continue", "-exec-next", "-stack-list-locals --no-values",
        "-var-create numbers * numbers", "-var-list-children --all-values numbers",
        "-var-list-children --simple-values numbers 1 2", "-var-evaluate-expression numbers.2",
        "-data-evaluate-expression point", '-data-evaluate-expression "&calls"',
        "-data-write-memory-bytes &calls 0102 4", "-data-read-memory-bytes -o 1 &calls 3",
        "-data-read-memory &calls x 2 1 2 .", "-data-list-register-names 0 16",
        "-data-list-register-values x 16", "-data-disassemble -s main -e main+4 -- 2",
        "-data-disassemble -s main -e main+4 -- 4", "-break-watch total", "-exec-continue",
        "-break-delete", "-gdb-set print elements 7", "-gdb-show print elements",
        "-info-gdb-mi-command exec-run", "-exec-next-instruction", "-exec-continue"]

    def answers(session):
        with session as mi:
            mi("-inferior-tty-set /dev/null")
            for command in script:
                results = mi.run(command) if command.startswith("-exec") else mi(command)
                yield command, comparable(results)

    theirs = list(answers(Session(host(WALK), interpreter="-i=mi3", command=["gdb"])))
    ours = list(answers(Session(host(WALK), interpreter="-i=mi3")))
    assert [(mine, other) for mine, other in zip(ours, theirs) if mine != other] == []


def test_lanes_and_variable_objects_in_a_kernel():
    with Session(hip("lanes.hip")) as mi:
        mi(f'-break-insert -c "id == 5 || id == 7 || id == 9" {at("lanes.hip", "odd")}')
        stop = mi.run("-exec-run")
        wave = stop["thread-id"]
        assert (stop["reason"], stop["lane-id"], stop["hit-lanes"]) == ("breakpoint-hit", "5",
                                                                        "5 7 9")
        assert stop["frame"]["fullname"] == str(PROGRAMS / "lanes.hip")
        assert stop["frame"]["arch"].startswith("amdgcn:gfx")
        assert wave in [created["id"] for created in mi.all("=thread-created")]
        assert any("#offset=" in library["id"] for library in mi.all("=library-loaded"))
        assert mi.all("=breakpoint-modified")[-1]["bkpt"]["addr"] == stop["frame"]["addr"]

        lanes = mi('-lane-info "4-5"')["lanes"]
        assert [(lane["id"], lane["state"], "frame" in lane) for lane in lanes] == [
            ("4", "I", False), ("5", "A", True)]
        assert len(mi("-lane-info")["lanes"]) == WAVE_SIZE
        dispatches = mi("-dispatch-info")
        assert dispatches["dispatches"][0]["grid"] == "[64,1,1]"
        assert dispatches["current-dispatch-id"] == dispatches["dispatches"][0]["id"]
        assert mi("-agent-info 1.1")["agents"][0]["state"] == "A"
        assert "current-queue-id" in mi("-queue-info")

        assert mi.value("id", "--lane 7") == "7"
        assert mi.value("id") == "5"
        assert mi("-var-create bound * id")["lane-id"] == "5"
        mi("-var-create floating @ id")
        mi("-var-create tile * squares")
        mi("-var-create result * result")
        children = mi("-var-list-children --all-values tile 6 8")
        assert [child["value"] for child in children["children"]] == ["36", "49"]
        assert children["has_more"] == "1"
        assert mi(f"-thread-select -l 9 {wave}")["lane-id"] == "9"
        changes = mi("-var-update --all-values *")["changelist"]
        assert [(change["name"], change["value"]) for change in changes] == [("floating", "9")]
        assert mi("-var-assign result 77")["value"] == "77"
        assert [mi.value("result", f"--lane {lane}") for lane in (5, 9)] == ["77", "0"]

        mi(f'-interpreter-exec --thread {wave} --frame 0 console "lane 5"')
        assert mi.all("=thread-selected")[-1]["lane-id"] == "5"
        mi("set var result = 0")
        mi("set var total = 64")
        private, shared = mi.all("=memory-changed")
        assert (private["thread-id"], private["lane-id"], private["len"]) == (wave, "5", "0x4")
        assert re.fullmatch("private_lane#0x[0-9a-f]{16}", private["addr"])
        assert shared["thread-group"] == "i1" and shared["addr"].startswith("local#")
        block = mi("-data-read-memory-bytes &squares[3] 4")["memory"][0]
        assert block["contents"] == "09000000" and block["begin"].startswith("local#0x")

        names = mi("-data-list-register-names")["register-names"]
        value = mi(f"-data-list-register-values x {names.index('exec')}")["register-values"][0]
        assert value["value"] == "0x" + "a" * (WAVE_SIZE // 4)
        code = mi('-data-disassemble -s $pc -e "$pc + 16" -- 5')["asm_insns"][0]
        assert code["line"] == stop["frame"]["line"]
        assert code["line_asm_insn"][0]["func-name"] == "diverge(int*)"

        assert mi.run("-exec-step")["frame"]["func"] == "descend"
        assert mi("-var-evaluate-expression bound")["value"] == "5"
        stop = mi.run("-exec-finish")
        assert (stop["reason"], stop["return-value"]) == ("function-finished", "65")
        mi("-break-delete 1")
        assert mi.run("-exec-continue") == {"reason": "exited-normally"}
        assert mi.text("@") == "out[4] = 3545, out[5] = 65\n"
        assert mi("-var-update bound")["changelist"][0]["in_scope"] == "invalid"
        assert mi.all("=thread-group-exited") == [{"id": "i1", "exit-code": "0"}]
        assert len(mi.all("=thread-exited")) == len(mi.all("=thread-created"))


def test_variable_objects_keep_their_call_and_open_containers():
    with Session(host(WALK)) as mi:
        mi("-break-insert factorial")
        mi.run("-exec-run")
        mi("-var-create outer * n")
        mi("-var-create once * calls++")
        assert mi("-var-evaluate-expression once")["value"] == "0"
        assert mi.value("calls") == "1"
        mi.run("-exec-continue")
        assert (mi.value("n"), mi("-var-evaluate-expression outer")["value"]) == ("2", "3")
    with Session(host("host/growing.cpp")) as mi:
        mi(f"-break-insert {at('host/growing.cpp', 'grown')}")
        mi.run("-exec-run")
        assert mi("-var-create v * numbers")["numchild"] == "1"
        mi("-var-create hidden * level")
        mi("-var-create m * names")
        assert mi("-var-list-children --all-values v")["children"][0]["value"] == "10"
        assert mi("-var-info-path-expression v.[0]")["path_expr"] == "numbers[0]"
        entry = mi("-var-list-children --all-values m")["children"][0]
        assert (entry["exp"], entry["value"]) == ('["two words"]', '"text"')
        assert mi(f"-var-evaluate-expression {entry['name']}")["value"] == '"text"'
        mi.run("-exec-continue")
        assert mi("-var-update v")["changelist"][0]["new_num_children"] == "2"
        mi(f"-break-insert {at('host/growing.cpp', 'shadowed')}")
        mi("-break-delete 1")
        mi.run("-exec-continue")
        assert (mi.value("level"), mi("-var-evaluate-expression hidden")["value"]) == ("2", "1")

        # The program's text cannot pass for a record, and it cannot read the commands.
        mi.run("-exec-continue")
        assert mi.text("@") == '^error,msg="forged"\n\x1b[2J café -1\n'


def test_interrupts_and_counted_steps():
    with Session("--args", hip(KERNELS), "spin") as mi:
        mi("-break-insert -t main")
        mi.run("-exec-run")
        assert mi.run("-exec-next 2")["frame"]["line"] == str(line_of(KERNELS, "allocate"))
        mi.send("-exec-continue", "^running")
        while "spinning" not in mi.text("@"):
            mi.read()
        mi.process.send_signal(signal.SIGINT)
        assert mi.next_stop()["signal-name"] == "SIGINT"

        mi("-gdb-set mi-async on")
        mi.send("-exec-continue", "^running")
        assert {thread["state"] for thread in mi("-thread-info")["threads"]} == {"running"}
        assert "running" in mi.error("-stack-list-frames")
        mi("-exec-interrupt")
        assert mi.next_stop()["stopped-threads"] == "all"
        mi("kill")
        assert mi.all("=thread-group-exited") == [{"id": "i1"}]
        mi.send("-gdb-exit", "^exit")
        assert mi.process.wait(TIMEOUT) == 0


def test_non_stop_mode():
    with Session("--args", hip(KERNELS), "greet") as mi:
        mi("-gdb-set non-stop on")
        mi(f"-break-insert {at(KERNELS, 'printf')}")
        first, second = mi.run("-exec-run"), mi.next_stop()
        assert first["stopped-threads"] == [first["thread-id"]]
        assert mi("-thread-info 1")["threads"][0]["state"] == "running"
        assert {mi.value("blockIdx.x", f"--thread {stop['thread-id']} --frame 0")
                for stop in (first, second)} == {"0", "1"}
        step = mi.run(f"-exec-next --thread {second['thread-id']}")
        assert (step["reason"], step["thread-id"]) == ("end-stepping-range", second["thread-id"])
        assert mi.all("*running")[-1] == {"thread-id": second["thread-id"]}
        assert mi.run("-exec-continue --all")["reason"] == "exited-normally"


def test_faults_catchpoints_and_the_end_of_a_wave():
    with Session("--args", hip(KERNELS), "stray") as mi:
        assert mi("-catch-hiperr -t")["bkpt"]["catch-type"] == "hiperr"
        mi("-gdb-set amdgpu precise-memory on")
        assert mi("-gdb-show amdgpu precise-memory")["value"] == "on"
        stop = mi.run("-exec-run")
        assert (stop["signal-name"], stop["frame"]["func"]) == ("SIGSEGV", "stray")

        mi("-exec-arguments step")
        mi(f"-break-insert {at(KERNELS, 'allocate')}")
        mi.run("-exec-run")
        assert len(mi.all("=thread-group-started")) == 2
        mi(f'-dprintf-insert {at(KERNELS, "step_body")} "counter %d\\n" device_counter')
        mi(f"-break-insert {at(KERNELS, 'step_body')}")
        mi.run("-exec-continue")
        assert "counter 7\n" in mi.text("~")
        stop = mi.run("-exec-next 9")
        assert (stop["reason"], stop["thread-id"]) == ("no-resumed", "1")


@direct_only("checks need the virtual GPU itself")
def test_a_finding_is_a_stop():
    with Session("--args", hip(KERNELS), "stray") as mi:
        mi("-gdb-set check on")
        stop = mi.run("-exec-run")
        assert (stop["signal-name"], stop["lane-id"]) == ("FINDING", "9")


@pytest.mark.parametrize("flag, check", [
    ("--interpreter=mi2", lambda answer: len(answer["more"]) == 2),
    ("--interpreter=mi3", lambda answer: len(answer["bkpt"]["locations"]) == 2)])
def test_the_locations_of_a_breakpoint_in_each_version(flag, check):
    with Session(host(WALK), interpreter=flag) as mi:
        assert check(mi("-break-insert larger"))


def test_bad_lines_get_one_error_each():
    with Session(host(WALK)) as mi:
        assert mi.send("-nonsense", "^error")["code"] == "undefined-command"
        assert "longer than" in mi.error("-break-insert " + "x" * (2 << 20))
        mi("-break-insert main\r")
        mi.run("-exec-run")
        for line in ["-", "nonsense", '-break-insert "open', "-break-insert -c", "-break-after 1",
                     "-break-insert nowhere", "-break-insert --label x", "-break-delete 9",
                     "-stack-list-frames --thread 99", "-stack-list-frames --frame 99",
                     "-stack-list-frames --lane 3", "-stack-list-frames 5 6", "-stack-list-locals",
                     "-thread-select x", "-var-create - * nowhere", "-var-delete nothing",
                     "-data-read-memory-bytes 0 4", "-data-read-memory-bytes $sp 99999999999",
                     "-data-write-memory-bytes $sp 123", "-data-list-register-values x 9999",
                     "-data-disassemble -s 0 -e 0x7fffffff -- 0",
                     '-data-evaluate-expression *(int*)0',
                     "-target-select remote :1", "-file-exec-and-symbols /nowhere", "-gdb-show x"]:
            assert mi.error(line)
        assert mi("-stack-info-frame")["frame"]["func"] == "main"


def test_a_script_on_standard_input_waits_for_each_stop(tmp_path):
    script = tmp_path / "script.mi"
    script.write_text("-break-insert factorial\n-exec-run\ncommands 1\nprint n * 100\nend\n"
                      "-exec-continue\n7-data-evaluate-expression n")
    with script.open() as commands:
        done = subprocess.run([WAVESTEP, *GPU_FLAGS, "-nx", "-i", "mi", host(WALK)], stdin=commands,
                              capture_output=True, text=True, timeout=TIMEOUT, check=True)
    records = [Record.parse(line) for line in done.stdout.splitlines()]
    assert Record("", "~", "$1 = 200\n") in records
    assert Record("7", "^done", {"value": "2"}) in records


def test_it_ends_when_the_front_end_has_gone():
    with Session(host("host/patient.cpp")) as mi:
        mi.send("-exec-run", "^running")
        mi.process.stdout.close()
        assert mi.process.wait(TIMEOUT) == 0


def test_attaching():
    with subprocess.Popen([host("host/patient.cpp")], stdout=subprocess.PIPE) as patient:
        try:
            patient.stdout.readline()
            with Session() as mi:
                mi(f"-target-attach {patient.pid}")
                assert mi.all("=thread-group-started") == [{"id": "i1", "pid": str(patient.pid)}]
                assert mi.next_stop()["stopped-threads"] == "all"
                mi("-gdb-set var is_released = 1")
                mi("-target-detach")
            assert patient.wait(TIMEOUT) == 0
        finally:
            patient.kill()


def test_what_cppdbg_sends(tmp_path):
    folder = tmp_path / "a café"
    folder.mkdir()
    program = shutil.copy(hip(KERNELS), folder)
    master, slave = pty.openpty()
    with Session(f"--tty={os.ttyname(slave)}", interpreter="--interpreter=mi") as mi:
        for command in ["-gdb-set mi-async on", "-enable-pretty-printing", "-list-features",
                        '-interpreter-exec console "set pagination off"',
                        "set debuginfod enabled off", "-gdb-set auto-solib-add on",
                        f'-gdb-set solib-search-path "{folder}:"',
                        "-gdb-set stop-on-solib-events 1",
                        f'-environment-cd "{folder}"', f'-file-exec-and-symbols "{program}"',
                        '-interpreter-exec console "show architecture"', "-exec-arguments step",
                        "set env GREETING hello", "-break-insert -f main",
                        f"-break-insert -f {at(KERNELS, 'step_body')}", "-gdb-set output-radix 10"]:
            mi(command)
        assert "x86-64" in mi.text("~")
        mi.run("-exec-run")
        assert {"pc", "line"} == set(mi("-symbol-list-lines kernels.hip")["lines"][0])
        wave = mi.run("-exec-continue")["thread-id"]
        assert mi(f"-thread-info {wave}")["threads"][0]["name"] == "step"
        assert mi("-stack-list-variables 0")["variables"] == [{"name": "out", "arg": "1"}]
        assert mi('-var-create - * "weights"')["value"] == "[4]"
        assert mi('-complete "print device_c"')["completion"] == "print device_counter"
        assert mi.run("-exec-continue")["reason"] == "exited-normally"
        assert os.read(master, 100) == b"first is 8\r\n"
    os.close(master)
    os.close(slave)


def test_what_eclipse_sends_beside_its_console():
    version = re.search(r" gdb( \(.*?\))? (\D* )*\(?(\d*(\.\d*)*)", wavestep("--version").text)
    assert float(version[3]) >= 12
    master, slave = pty.openpty()
    tty.setraw(slave)
    flags = [*GPU_FLAGS, "--nx", "-q", "--interpreter", "console", "-ex",
             f"new-ui mi2 {os.ttyname(slave)}", "-ex", "set pagination off", "-ex", "show version"]
    with pexpect.spawn(str(WAVESTEP), flags, timeout=TIMEOUT, encoding="utf-8") as console:
        mi = Client(master, master)
        for command in ["-list-thread-groups", "-gdb-version", "-list-features",
                        "-gdb-set breakpoint pending on", "-gdb-set detach-on-fork on",
                        "-enable-pretty-printing", "-gdb-set python print-stack none",
                        "-gdb-set print object on", "-gdb-set print sevenbit-strings on",
                        "-gdb-set host-charset UTF-8", "-gdb-set target-charset UTF-8",
                        "-gdb-set target-wide-charset UTF-32", "-gdb-set dprintf-style call",
                        "-gdb-set mi-async on", "-gdb-set auto-solib-add on",
                        f"-file-exec-and-symbols --thread-group i1 {hip('lanes.hip')}",
                        "-gdb-show --thread-group i1 language",
                        "-gdb-set --thread-group i1 language c",
                        '-interpreter-exec --thread-group i1 console "p/x (char)-1"',
                        '-interpreter-exec --thread-group i1 console "show endian"',
                        "-inferior-tty-set --thread-group i1 /dev/null",
                        f"-break-insert --thread-group i1 -t -f {at('lanes.hip', 'branch')}"]:
            mi(command)
        assert "= 0xff" in mi.text("~") and "little endian" in mi.text("~")
        assert mi.value("sizeof (void*)", "--thread-group i1") == "8"
        wave = mi.run("-exec-run --thread-group i1")["thread-id"]
        console.expect("hit Temporary breakpoint")
        assert wave in [thread["id"] for thread in mi("-list-thread-groups i1")["threads"]]

        console.sendline("break descend")
        while not mi.all("=breakpoint-created"):
            mi.read()
        console.sendline("continue")
        assert mi.next_stop()["frame"]["func"] == "descend"
        assert mi.all("=breakpoint-created")[0]["bkpt"]["number"] == "2"
        mi('-interpreter-exec --thread-group i1 console kill')
        mi.send("-gdb-exit", "^exit")
        console.expect(pexpect.EOF)
    os.close(master)
    os.close(slave)


def test_a_step_that_never_ends_can_be_interrupted():
    with Session("--args", hip("debug/kernels.hip", "-O2"), "spin") as mi:
        mi("-gdb-set mi-async on")
        mi(f"-break-insert -t {at('debug/kernels.hip', 'spin')}")
        mi.run("-exec-run")
        mi.send("-exec-next", "^running")
        mi("-exec-interrupt")
        assert mi.next_stop()["reason"] == "signal-received"

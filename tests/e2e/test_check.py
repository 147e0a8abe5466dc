"""What `wavestep check` and `set check on` say and do about a finding, of whatever kind."""

import json
from urllib.parse import unquote

import pexpect
import pytest

from checking import assert_silent, check, only_finding
from harness import PROGRAMS, TIMEOUT, WAVESTEP, WAVE_SIZE, at, debug, hip, line_of, wavestep

SOURCE = "check/reports.hip"
OVERRUN, TALLY, BUMP = (at(SOURCE, label) for label in ["overrun", "tally", "bump"])
# The first wave is the first to overrun: in its first round, or if it is narrow in its second.
CULPRIT = 60 if WAVE_SIZE == 64 else 0


def program(opt="-O2", **options):
    return hip(SOURCE, opt, "-w", **options)


@pytest.mark.parametrize("opt", ["-O0", "-O2"])
def test_a_bug_has_one_report_at_the_users_line_with_a_count(opt):
    run = check(program(opt), "overrun", 7).expect("done", "wavestep: 1 finding.")
    only_finding(run, "out-of-bounds", OVERRUN).expect(
        "240-byte allocation", f"In kernel tally<2>, block (0,0,0), thread ({CULPRIT},0,0).",
        "atomicAdd at", f"add_to at {OVERRUN}", f"tally<2> at {TALLY}",
        f"Allocated by hipMalloc at {at(SOURCE, 'allocate')}.",
        f"Launched by hipLaunchKernel at {at(SOURCE, 'launch')}.", "Seen 68 times.")


def test_without_debug_information_a_report_has_the_kernel_and_offset():
    run = check(program(debug=False), "race")
    only_finding(run, "race").expect("{{^}}reverse+0x{{[0-9a-f]+}}: error", " at reverse+0x")


def test_without_findings_it_ends_as_the_program_does():
    assert_silent(check(program(), "correct"))
    assert check(program(), "correct", 7).status == 7
    killed = check("sh", "-c", "kill -TERM $$")
    assert killed.expect("launched no kernel", "was ended by SIGTERM").status == -15


def test_only_narrows_the_kinds():
    assert_silent(check(program(), "overrun", flags=["--only", "race,hang"]))
    only_finding(check(program(), "race", flags=["--only=race"]), "race")
    assert check(program(), flags=["--only", "races"]).expect('"races"', "use-after-free").status


@pytest.mark.parametrize("part, text, left", [
    ("overrun", "out-of-bounds:add_to\n", []),
    ("overrun", f"\ufeff# Known\r\n\r\n*:{OVERRUN}  # soon\r\n", []),
    ("overrun", "race:add_to\nout-of-bounds:ports.hip\n", [TALLY]),
    ("overrun", "out-of-bounds:tally", [BUMP]),
    ("race", f"race:{at(SOURCE, 'unstage')}\n", []),
    ("race", "race:check/*.hip\n", []),
])
def test_suppressions_name_a_function_file_or_line(tmp_path, part, text, left):
    file = tmp_path / "déjà vu.supp"
    file.write_bytes(text.encode())
    run = check(program(), part, flags=["--suppressions", file])
    assert len(run.findings) == len(left) == run.status, run.text
    for finding, caller in zip(run.findings, left):
        finding.expect(caller)


@pytest.mark.parametrize("data, message", [
    (b"race:f\nrace\n", ":2: Expected KIND:PATTERN"),
    (b"leak:f", ':1: There is no kind of check "leak"'),
    ("race:f".encode("utf-16"), "UTF-16"),
    (b"# known\rrace:f\r", "CR alone"),
])
def test_a_bad_suppression_is_named_before_the_program_runs(tmp_path, data, message):
    (tmp_path / "bad").write_bytes(data)
    run = check("echo", "started", flags=["--suppressions", tmp_path / "bad"])
    assert run.expect(message).lacks("started").status == 1


def sarif(tmp_path, part):
    file = tmp_path / "findings.sarif"
    file.write_text("old " * 10000)
    run = check(program(), part, flags=["--format=sarif", "--output", file], cwd=PROGRAMS)
    log = json.loads(file.read_text(encoding="utf-8"))
    assert log["version"] == "2.1.0" and run.status == len(log["runs"][0]["results"])
    return log["runs"][0], run


def place_in(location):
    physical = location["physicalLocation"]
    return physical["artifactLocation"]["uri"], physical["region"]["startLine"]


def test_sarif_has_both_sides_of_a_race(tmp_path):
    log, _ = sarif(tmp_path, "race")
    [result] = log["results"]
    assert log["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "race"
    assert place_in(result["locations"][0]) == (SOURCE, line_of(SOURCE, "stage"))
    assert (SOURCE, line_of(SOURCE, "unstage")) in map(place_in, result["relatedLocations"])
    assert "`staging'" in result["message"]["text"] and result["occurrenceCount"] > 0
    assert sarif(tmp_path, "correct")[0]["results"] == []


def test_text_from_the_program_stays_text(tmp_path):
    log, run = sarif(tmp_path, "strange")
    run.lacks("\033")
    uri, _ = place_in(log["results"][0]["locations"][0])
    assert uri.isascii() and " " not in uri and "a[0](1) {0} é\033" in unquote(uri)


def test_an_output_that_cannot_be_written_loses_nothing(tmp_path):
    check("echo", "started", flags=["--output", tmp_path]).expect("directory").lacks("started")
    run = check(program(), "overrun", flags=["--output", "/dev/full"])
    only_finding(run.expect("No space left"), "out-of-bounds")
    (tmp_path / "old").write_text("kept")
    check(tmp_path / "missing", flags=["--output", tmp_path / "old"])
    assert (tmp_path / "old").read_text() == "kept"


def test_a_terminal_is_told_of_progress():
    terminal = pexpect.spawn(str(WAVESTEP), ["check", str(program()), "wait"], timeout=TIMEOUT)
    terminal.expect(r"checking for \d+ s: 1 of 1 workgroups")
    terminal.sendline()
    terminal.expect("no findings")


def test_the_debugger_stops_once_with_the_guilty_lane_in_focus():
    run = debug(program("-O0"), "set check on", "run", "up", "print slot", "continue",
                "info findings", "run", args=["overrun"])
    run.expect("stopped at a finding.", f"{OVERRUN}: error: out-of-bounds",
               f"thread ({CULPRIT},0,0)", "atomicAdd(cell, 1);", "done", "exited normally",
               "Seen 68 times", "stopped at a finding.")
    assert run.values() == [str(CULPRIT)]


def test_the_debugger_stops_for_a_copy():
    debug(program("-O0"), "set check on", "run", "print sizeof host", "continue",
          args=["copy"]).expect(
        "stopped at a finding.", f"{at(SOURCE, 'copy')}: error: out-of-bounds",
        f"main {{{{.*}}}} at {at(SOURCE, 'copy')}", "= 516", "exited normally")


def test_a_copy_stops_its_own_thread_before_it_happens():
    run = debug(program("-O0"), "set check on", "run", "print $_thread != 1", "print landed[0]",
                "continue", args=["threaded-copy"])
    run.expect("stopped at a finding.", "// @threaded_copy", "exited normally")
    assert run.values() in (["1", "7"], ["true", "7"])


def test_checks_that_begin_late_say_what_they_miss_and_can_end():
    commands = [f"break {at(SOURCE, 'launch')}", "run", "set check on"]
    debug(program("-O0"), *commands, "continue", args=["overrun"]).expect(
        "counts as written", f"{OVERRUN}: error: out-of-bounds")
    debug(program("-O0"), *commands, "set check off", "continue", args=["overrun"]).expect(
        "exited normally").lacks("error:")


def test_check_flags_belong_to_check():
    wavestep("run", "--only=race", "true").expect('is an option of "wavestep check"')
    wavestep("check", "--gpu=hardware", "true").expect("needs the virtual GPU")

"""Many waves at once: catchpoints, non-stop mode, locking, signals and the background."""

import os
import re

import pexpect
import pytest

from harness import GPU_FLAGS, TIMEOUT, WAVE_SIZE, WAVESTEP, at, debug, direct_only, hip, line_of

CROWD = "debug/crowd.hip"
WAVES_PER_BLOCK = 128 // WAVE_SIZE
NON_STOP = "set non-stop on"


def crowd(part, *commands, opt="-O0", flags=()):
    return debug(hip(CROWD, opt, "-pthread"), *commands, args=[part], flags=flags)


def test_info_waves_groups_them_by_line():
    half = 8 * WAVES_PER_BLOCK // 2
    crowd("meet", "info waves", f"break {at(CROWD, 'upper_half')}", "run", "info waves").expect(
        "No waves are currently active.", "Waves Threads",
        f"\n  {half} {{{{.*}}}} \"meet\" (0-3,0-1,0) at barrier meet at {at(CROWD, 'barrier')}",
        f"\n* {half} {{{{.*}}}} (0-3,0-1,0) stopped    meet at {at(CROWD, 'upper_half')}")


@pytest.mark.parametrize("command", ["break -once-per-dispatch meet", "catch launch",
                                     "catch launch meet"])
@pytest.mark.parametrize("opt", ["-O0", "-O2"])
def test_each_dispatch_stops_once(command, opt):
    run = crowd("meet", command, "run", "continue", "continue", "continue", "info breakpoints",
                opt=opt)
    assert len(re.findall(r'"meet" hit \w+ 1', run.text)) == 3
    run.expect("sum is 48", "exited normally", "already hit 3 times")


def test_ignore_counts_count_waves_or_dispatches():
    waves = 8 * WAVES_PER_BLOCK
    run = crowd("meet", f"tbreak {at(CROWD, 'start')}", f"ignore 1 {waves}", "run", "delete",
                "catch launch", "ignore 2 2", "run", "continue")
    assert re.findall(r"meet \(out=\w+, round=(\d)", run.text) == ["1", "2"]


@pytest.mark.parametrize("opt", ["-O0", "-O2"])
def test_failing_calls_are_caught_at_the_users_line(opt):
    run = crowd("errors", "catch hiperr", "print $_hiperr", "run", "print $_hiperr", "continue",
                "continue", "continue", "info breakpoints", opt=opt)
    run.expect("Catchpoint 1 (HIP error)\n", "$1 = void", "hit Catchpoint 1 (HIP error)\n"
               "HIP API call failed with error hipErrorOutOfMemory (2): ",
               "\n\nThe $_hiperr convenience variable holds the error number.",
               f"The call was hipMalloc at {at(CROWD, 'too_much')}.", "main (",
               "$2 = hipErrorOutOfMemory", "hipErrorInvalidDevice (101)", at(CROWD, "no_device"),
               "hipLaunchKernel", at(CROWD, "too_wide"), "sum is 16", "catch hiperr",
               "already hit 3 times")


def test_a_hip_error_can_be_chosen():
    run = crowd("errors", "tcatch hiperr if $_hiperr == hipErrorInvalidDevice", "run", "continue")
    run.expect("hit Temporary catchpoint 1", "exited normally").lacks("OutOfMemory")


def test_in_non_stop_mode_every_wave_reports_and_the_rest_runs():
    run = crowd("brief", NON_STOP, "break brief", "run", "info threads", "thread", "backtrace",
                "continue -a", "run", "continue -a")
    assert run.text.count("hit Breakpoint 1") == 32
    run.expect("* 1 {{.*}}(running)", "AMDGPU Wave {{.*}} brief (out=", "[Current thread is 1 ",
               "Selected thread is running.", "sum is 16", "sum is 16").lacks("Switching")


def last_wave():
    return ["thread apply all -q -s set var $wave = $_thread > $wave ? $_thread : $wave",
            "thread $wave"]


def test_in_non_stop_mode_one_wave_moves_alone():
    run = crowd("meet", NON_STOP, "set var $wave = 0", f"break {at(CROWD, 'start')}", "run",
                *last_wave(), "next", "continue", "info waves", "delete", "continue -a")
    run.expect(f"\n{line_of(CROWD, 'start') + 1}\t",
               "waits at a barrier for waves that are stopped",
               f"\n  {8 * WAVES_PER_BLOCK - 1} {{{{.*}}}} stopped", "\n* 1 {{.*}} at barrier",
               "sum is 48")


def test_in_non_stop_mode_breakpoint_commands_run_in_each_wave(tmp_path):
    script = tmp_path / "each.gdb"
    script.write_text("break brief\ncommands\nsilent\nprint blockIdx.x\ncontinue\nend\n")
    run = crowd("brief", NON_STOP, f"source {script}", "run")
    assert sorted(map(int, run.values())) == list(range(16))
    run.expect("sum is 16")


def test_running_waves_are_interrupted_one_by_one_or_all():
    run = crowd("spin", NON_STOP, "set var $wave = 0", "break spin", "run", *last_wave(), "delete",
                "continue -a &", "info lanes 0", "interrupt", "interrupt", "info waves",
                "interrupt -a", "info threads", "set var released = 1", "continue -a")
    assert run.text.count('"spin" stopped.') == 2
    run.expect("R {{.*}}(running)", '"spin" stopped.', "running spin", "stopped spin",
               'Thread 1 "crowd" stopped.', "released")
    assert "(running)" not in run.text[run.text.index('Thread 1 "crowd" stopped.'):]


def test_a_program_runs_in_the_background_in_all_stop_mode():
    crowd("spin", "tbreak spin", "run", "continue &", "next", "print released", "interrupt",
          "info waves", "set var released = 1", "continue").expect(
        "Selected thread is running.", "$1 = 0", "received signal SIGINT", "stopped spin",
        "released")


@pytest.mark.parametrize("mode", ["on", "step"])
def test_a_locked_wave_moves_alone(mode):
    run = crowd("meet", f"break {at(CROWD, 'start')} if blockIdx.x + blockIdx.y == 0", "run",
                "delete", f"break {at(CROWD, 'end')}", f"set scheduler-locking {mode}",
                "show scheduler-locking", "print out[1]", "next", "next", "next", "next", "next",
                "print out[1]", "set scheduler-locking off", "delete", "continue")
    assert len(set(run.values())) == 1
    run.expect(f'execution is "{mode}"', "waits at a barrier for waves that may not run",
               "sum is 48").lacks("hit Breakpoint 2")


def test_a_locked_wave_that_ends_gives_the_prompt_back():
    crowd("brief", "break brief", "run", "set scheduler-locking on", "continue", "info waves",
          "continue", "set scheduler-locking off", "delete", "continue").expect(
        " exited]\nCommand aborted, thread exited.", "\n  15 ", "without a live selected thread",
        "sum is 16")


def test_a_locked_host_thread_keeps_kernels_from_starting():
    run = crowd("again", f"tbreak {at(CROWD, 'again')}", "run", "break brief",
                "set scheduler-locking step", "next", "next", "print *out", "continue")
    run.expect("\n{{.*}}brief<<<", "$1 = 0", "hit Breakpoint 2")


def test_handle_and_signal_apply_to_waves():
    crowd("wild", "handle SIGSEGV nostop", "run").expect(
        "received signal SIGSEGV", '"{{.*}}" received signal SIGABRT').lacks("wild (out=")
    crowd("wild", "run", "signal SIGUSR1", "signal SIGSEGV").expect(
        '"wild" received signal SIGSEGV', "Resuming with signal SIGUSR1 is not supported",
        "received signal SIGABRT")


@direct_only("on hardware a wave is past the access by the time that it faults")
def test_a_wave_that_is_spared_its_signal_faults_again():
    crowd("wild", "run", "signal 0", "continue").expect(
        *['"wild" received signal SIGSEGV'] * 2, "received signal SIGABRT")


def test_two_threads_stop_on_two_gpus():
    run = crowd("gpus", "break -once-per-dispatch brief", "run", "continue", "info agents",
                "continue", flags=["--gpus=2"])
    assert sorted(re.findall(r"AMDGPU Lane (\d):", run.text)) == ["1", "2"]
    run.expect("AMDGPU Agent", "AMDGPU Agent", "sum is 16", "exited normally")
    assert run.text.count("sum is 16") == 2


def test_forks_and_execs_are_caught():
    debug("/bin/sh", "catch fork", "catch exec", "run", "continue", "continue",
          args=["-c", "(exit 0); exec /bin/true"]).expect(
        "Catchpoint 1 (fork)", "Catchpoint 1 (forked process ", "Catchpoint 2 (exec'd ", "true), ",
        "exited normally")


def test_news_from_the_background_reaches_the_prompt():
    terminal = pexpect.spawn(
        str(WAVESTEP),
        [*GPU_FLAGS, "-q", "-nx", "--args", str(hip(CROWD, "-O0", "-pthread")), "spin"],
        timeout=TIMEOUT / 4, encoding="utf-8", env={**os.environ, "TERM": "xterm"})
    try:
        for keys, answers in [
                ("", []), ("tbreak spin\n", ["Temporary breakpoint 1"]),
                ("run &\nprint 6 *", ["hit Temporary breakpoint 1"]), (" 7\n", ["= 42"]),
                ("continue &\n", ["Continuing"]), ("\x03", ["received signal SIGINT"]),
                ("set var released = 1\n", []), ("continue &\n", ["exited normally"])]:
            terminal.send(keys)
            for answer in [*answers, "(wavestep) "]:
                terminal.expect_exact(answer)
    finally:
        terminal.close(force=True)


@direct_only("amd-dbgapi takes longer over 4,096 new waves than a first stop waits for them")
def test_a_large_grid_fills_the_device_before_the_first_stop():
    session = debug(hip("needle.hip"), "break scale", "run", "info waves", args=[1 << 22])
    # How many of 4096 fit depends on the registers that the compiler has used.
    waves = sum(map(int, re.findall(r"^[* ] +(\d+) +\d", session.text, re.M)))
    assert 2048 <= waves <= 4096, session.text

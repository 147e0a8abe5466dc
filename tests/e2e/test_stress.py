"""Interrupts, steps, breakpoint changes and module loads, mixed at random over a busy program."""

import os
import random
import re
import signal
import time
from collections import Counter

import pytest
from pexpect.popen_spawn import PopenSpawn

from harness import GPU_FLAGS, TIMEOUT, WAVESTEP, at, hip, wavestep

BUSY = "debug/busy.hip"
ROUNDS = 60
BLOCKS = 3
SEEDS = range(20 if os.environ.get("WAVESTEP_TEST_ALL") else 1)
END = "<end of command>"
PASSING_PLACES = [f"{at(BUSY, 'inner')} if i == 17", f"{at(BUSY, 'inner')} if value == 1",
                  at(BUSY, "first"), at(BUSY, "last"), at(BUSY, "launch"), at(BUSY, "load")]


class Session:
    def __init__(self, arguments, seed):
        self.random = random.Random(seed)
        self.text = ""
        self.counts = Counter()
        self.child = PopenSpawn([str(WAVESTEP), *GPU_FLAGS, "-q", "-nx", "-iex", "set prompt",
                                 "--args", *arguments], timeout=TIMEOUT / 4, encoding="utf-8")
        self.child.delayafterread = None

    def do(self, command):
        self.counts[command.split()[0]] += 1
        self.child.sendline(f"{command}\necho {END}")
        self.child.expect_exact(END)
        output = self.child.before.lstrip(" ")
        self.text += output
        return output

    def has_ended(self):
        return "[Inferior 1" in self.text

    def change_breakpoints(self):
        numbers = [number for number in re.findall(r"^(\d+) ", self.do("info breakpoints"), re.M)
                   if int(number) > 4]
        if len(numbers) < 2:
            kind = self.random.choice(["break", "tbreak"])
            self.do(f"{kind} {self.random.choice(PASSING_PLACES)}")
        else:
            self.do(f"{self.random.choice(['delete', 'disable', 'enable'])} "
                    f"{self.random.choice(numbers)}")

    def interrupt(self, resume):
        self.do(resume + " &")
        time.sleep(self.random.random() * 0.002)
        self.do("interrupt -a")


def step_the_stopped_thread(session, is_non_stop):
    """Only a thread that has just been reported: stepping one whose hit waits takes that hit."""
    stops = re.findall(r"^Thread (\d+) \S+ (hit|stopped|received)|(exited\])", session.text[-2000:],
                       re.M)
    if not stops or stops[-1][1] != "hit":
        return
    if is_non_stop and "(running)" in session.do(f"thread {stops[-1][0]}"):
        return
    # A host thread's `next` may wait for the GPU, which in non-stop mode may be stopped.
    is_wave = "AMDGPU" in session.do("thread")
    steps = ["stepi", "stepi 7", "next", "step"] if is_wave or not is_non_stop else ["stepi"]
    session.do(session.random.choice(steps))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("mode", ["off", "on"], ids=["all_stop", "non_stop"])
def test_no_stop_is_lost_or_repeated(mode, seed):
    arguments = [str(hip(BUSY, "-O0", "-pthread")), str(hip("debug/module.hip", "-O0", "--genco")),
                 str(ROUNDS)]
    result = re.search(r"result: .*", wavestep("run", *arguments).text)[0]
    resume = "continue -a" if mode == "on" else "continue"

    session = Session(arguments, seed)
    try:
        for command in [f"set non-stop {mode}", "set confirm off", "set breakpoint pending on",
                        "break mark", "break bump", "break launched", "watch rounds_done", "run"]:
            session.do(command)
        while not session.has_ended():
            choice = session.random.random()
            if choice < 0.15:
                session.change_breakpoints()
            elif choice < 0.4:
                step_the_stopped_thread(session, mode == "on")
            elif choice < 0.7:
                session.interrupt(resume)
            else:
                session.do(resume)
    finally:
        print(session.text[-4000:])
        session.child.kill(signal.SIGKILL)
        session.child.wait()

    def seen(pattern):
        return sorted(re.findall(pattern, session.text))

    rounds = [str(number) for number in range(ROUNDS)]
    assert seen(r"Breakpoint 1, with lane 0, mark \(round=(\d+), block=(\d)") == sorted(
        (round, str(block)) for round in rounds for block in range(BLOCKS))
    assert seen(r"Breakpoint 2, with lane 0, bump \(.*round=(\d+)") == sorted(rounds)
    assert seen(r"Breakpoint 3, launched \(round=(\d+)") == sorted(rounds)
    assert re.findall(r"Old value = (\d+)\nNew value = (\d+)", session.text) == [
        (str(number), str(number + 1)) for number in range(ROUNDS)]
    assert result in session.text and "exited normally" in session.text
    assert session.counts["interrupt"] > 30 and sum(session.counts.values()) > 300

"""Wherever a walk through a recording goes, all is as the live run had it there."""

import random
import re

import pytest

from harness import ALL, Conversation, at, direct_only, hip
from random_functions import file_of, random_functions

pytestmark = direct_only("only the virtual GPU records")
SOURCE = "debug/wandering.hip"


def moment(ask):
    return int(re.search(r"Now: moment (\d+)", ask("info record"))[1])


def waves(ask):
    """Thread numbers, by the ids of the waves."""
    return {wave: number for number, wave in
            re.findall(r"^\W+(\d+) +AMDGPU Wave (\S+)", ask("info threads"), re.M)}


def state_of(ask, thread):
    apply = f"thread apply {thread} -q"
    return ask(f"{apply} info all-registers", f"{apply} x/64wx local#0",
               f"{apply} x/8192gx private_wave#0", "x/64wx cells").splitlines()


def states(ask):
    return {wave: state_of(ask, number) for wave, number in waves(ask).items()}


def run_forward(ask, chance):
    """Gives the states at random moments, and at each instruction of some stretches."""
    points, stretches = {}, []
    ask("record", f"break {at(SOURCE, 'end')}", f"break {at(SOURCE, 'begin')}", "run", "delete 2",
        "break digest")
    while "Breakpoint 1," not in ask(f"ignore 3 {chance.randrange(150)}", "continue"):
        points[moment(ask)] = states(ask)
        if chance.random() < 0.3:
            thread = re.search(r"\$\d+ = (\d+)", ask("disable 3", "print $_thread"))[1]
            trail = []
            for _ in range(10):
                trail.append(ask("info all-registers"))
                ask("stepi")
            stretches.append((moment(ask), thread, trail))
            ask("enable 3")
    ask("delete")
    return points, stretches


@pytest.mark.parametrize("opt", ["-O0", "-O2"])
@pytest.mark.parametrize("seed", range(1, 5 if ALL else 2))
def test_the_past_is_as_it_was(seed, opt):
    functions = file_of(random_functions(seed, count=1))
    program = hip(SOURCE, opt, "-w", f'-DFUNCTIONS="{functions}"')
    chance = random.Random(seed)
    with Conversation(program) as ask:
        ask("set print repeats unlimited")
        points, stretches = run_forward(ask, chance)
        assert len(points) >= 4 and stretches and all(points.values())
        result = re.search(r"= (\d+)", ask("print cells[0]"))[1]

        for goal in chance.choices(list(points), k=len(points)):
            ask(f"record goto {goal}")
            assert states(ask) == points[goal], f"moment {goal}"
            ask(chance.choice(["reverse-step", "reverse-stepi 50", "step", "reverse-finish", ""]))

        for end, thread, trail in stretches:
            ask(f"record goto {end}", f"thread {thread}")
            position = len(trail)
            for _ in range(10):
                goal = chance.choice([each for each in range(len(trail)) if each != position])
                ask(f"{'stepi' if goal > position else 'reverse-stepi'} {abs(goal - position)}")
                assert ask("info all-registers") == trail[goal]
                position = goal

        ending = ask("record goto end", "continue")
        assert f"{result}\n" in ending and "exited normally" in ending, ending

"""Conditions that the GPU tests for itself must stop the very waves that the engine would."""

import os
import random
import re

import pytest

from harness import at, debug, hip

SOURCE = "debug/conditions.hip"
INTEGERS = ["i", "u", "s", "c", "l", "e", "count", "r.first", "r.narrow", "r.wide", "*p", "p[1]",
            "tile[c % 168]", "table[c & 15]", "managed", "threadIdx.x", "threadIdx.y",
            "blockIdx.x", "blockDim.x", "gridDim.x", "warpSize", "$_lane", "kGreen", "3", "-1",
            "0x80000000", "(1L << 63)", "'a'", "(r.link != 0)", "(r.link ? *r.link : 5)",
            "*r.link", "(&table[c & 7] - table)", "((unsigned char*)p)[5]", "(p + 1 > r.link)"]
REALS = ["f", "d", "(float)h", "(h > 2)", "r.parts[1]", "r.parts[u % 3]", "0.1", "2.5f"]
INTEGER_TYPES = ["char", "unsigned short", "int", "unsigned", "long", "unsigned long", "bool"]
COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]


def real(rng, depth):
    if depth == 0:
        return rng.choice(REALS)
    a, b = real(rng, depth - 1), rng.choice([real, integer])(rng, depth - 1)
    return rng.choice([f"({a} {rng.choice('+-*/')} {b})", f"(- {a})", f"(float){b}",
                       f"({integer(rng, 0)} ? {a} : (double){b})"])


def integer(rng, depth):
    if depth == 0:
        return rng.choice(INTEGERS)
    a, b = integer(rng, depth - 1), integer(rng, rng.randrange(depth))
    operator = rng.choice([*"+-*/%&|^", "&&", "||", *COMPARISONS])
    return rng.choice([
        f"({a} {operator} {b})", f"({a} {rng.choice('+-*/%^')} {b})",
        f"({a} {rng.choice(['<<', '>>'])} ({b} & 63))", f"({rng.choice('-~!')} {a})",
        f"({rng.choice(INTEGER_TYPES)}){a}", f"({a} & 1 ? +{b} : {integer(rng, 0)} + 0)",
        f"(int)({rng.choice(REALS)} * 9)",
        f"({real(rng, depth - 1)} {rng.choice(COMPARISONS)} {rng.choice([a, real(rng, 0)])})"])


def condition(rng):
    """One lane decides, by all the bits of a number, so that about half of the waves stop."""
    number = integer(rng, rng.randrange(4))
    return f"$_lane == {rng.randrange(32)} && (unsigned long){number} % 1000003 % 2"


def count_hits(program, breakpoints):
    """Gives each breakpoint a launch of its own."""
    commands = ["set $zero = 0", f"break {at(SOURCE, 'launch')}", "run"]
    for label, text in breakpoints:
        commands += [f"break {at(SOURCE, label)} if {text}", "ignore $bpnum 1000", "continue",
                     "echo <counted>", "info breakpoints $bpnum", "echo </counted>",
                     "delete $bpnum"]
    transcript = debug(program, *commands)
    listings = re.findall(r"<counted>(.*?)</counted>", transcript.text, re.DOTALL)
    assert len(listings) == len(breakpoints), transcript.text
    assert all("stop only if" in listing for listing in listings), transcript.text
    return [sum(map(int, re.findall(r"already hit (\d+)", listing))) for listing in listings]


def by_engine(text):
    """No filter reads a convenience variable, so this lets every wave through to the engine."""
    return f"$zero || ({text})"


def by_filter(text):
    """The engine fails on this for every wave that the filter lets through, which is a hit."""
    return f"1 / $zero && {text}"


@pytest.mark.parametrize("opt", ["-O0", "-O2"])
def test_filter_and_engine_agree_on_random_conditions(opt):
    rng = random.Random(4)
    rounds = 250 if os.environ.get("WAVESTEP_TEST_ALL") else 15
    labels = ["kernel", "callee", "method", "lambda"]
    cases = [(label, condition(rng)) for label in labels for _ in range(rounds)]
    counts = count_hits(hip(SOURCE, opt), [(label, judge(text)) for label, text in cases
                                           for judge in (by_engine, by_filter)])
    verdicts = list(zip(cases, counts[::2], counts[1::2]))
    assert not [case for case, true, passed in verdicts if passed < true]
    # Optimised code has a few locations that a filter leaves to the engine.
    lenient = [case for case, true, passed in verdicts if passed > true]
    assert len(lenient) <= (0 if opt == "-O0" else len(cases) // 20), lenient
    assert len(set(counts)) > 4, "the conditions are too alike to tell anything"


def test_what_a_filter_cannot_judge_is_left_to_the_engine():
    waves, few, later, failing = count_hits(hip(SOURCE), [
        ("kernel", "1"), ("kernel", by_filter("blockIdx.x == 2")),
        ("kernel", "$zero == 0 && sizeof(i) == 4 && blockIdx.x == 2"),
        ("kernel", "*(int*)8 == 1 && blockIdx.x == 2")])
    assert few == later == waves / 4
    assert failing == waves


def test_effects_and_changes_of_a_condition_are_not_lost():
    debug(hip(SOURCE), "set $seen = 0", f"break {at(SOURCE, 'launch')}", "run",
          f"break {at(SOURCE, 'kernel')} if $_lane == 0 && ($seen = 1) && count == 0", "continue",
          "print $seen", "condition 2 count == 0", "continue",
          "condition 2 blockIdx.x == 3 && threadIdx.x == 5 && threadIdx.y == 6", "continue",
          "print threadIdx").expect(
        "Breakpoint 1, ", "Breakpoint 1, ", "$1 = 1", "Breakpoint 1, ", "Breakpoint 2, ",
        "$2 = {x = 5, y = 6, z = 0}")

"""`origin` and `catch nan`."""

import re

import pytest

from harness import ARCH, HIP_VERSION, at, debug, direct_only, hip

pytestmark = direct_only("only the virtual GPU records and looks for NaNs")
LEVELS = ["-O0", "-O2"]
ONE_NAN, JOURNEYS, NANS = "nan_origin.hip", "origin/journeys.hip", "origin/nans.hip"
ROUTINES = "origin/routines.hip"
THE_NANS_STORY = """
host[37] = nan
  1  copied from the GPU by hipMemcpy at nan_origin.hip:27
  2  stored by smooth at nan_origin.hip:16, block (0,0,0) thread (37,0,0)
  3  stored by normalize at nan_origin.hip:11, block (0,0,0) thread (38,0,0)
  4  first made at nan_origin.hip:11, from 0 / 0
"""


def at_report(source, opt, *commands, **options):
    return debug(hip(source, opt), "record", f"break {at(source, 'report')}", "run", *commands,
                 **options)


@pytest.mark.parametrize("opt", LEVELS)
@pytest.mark.parametrize("flags", [[], ["--small-bar"]])
def test_a_nan_is_followed_to_its_division(opt, flags):
    session = at_report(ONE_NAN, opt, "origin host[37]", "origin goto 3", "print threadIdx.x",
                        "print data[38]", "stepi", "print data[38]", "origin goto 2",
                        "print threadIdx.x", "record goto end", "continue", flags=flags)
    session.expect(THE_NANS_STORY, "normalize (", "$1 = 38", "$2 = 0", "$3 = {{-?}}nan", "smooth (",
                   "$4 = 37", "out[36] = -1", "exited normally")


def hop(what, label, thread=None):
    where = "" if thread is None else f", block (0,0,0) thread ({thread},0,0)"
    return f"{what} at {at(JOURNEYS, label)}{where}"


@pytest.mark.parametrize("opt", LEVELS)
def test_values_are_followed_by_every_way(opt):
    fetched = hop("copied from the GPU by hipMemcpy", "fetch")
    uploaded = hop("copied to the GPU by hipMemcpy", "upload")
    passed = hop("stored by pass_on<int>", "pass_on", 4)
    rooted = [hop("stored by take_roots", "root", 70),
              hop("first made", "root") + ", in sqrtf, from sqrt of a negative number"]
    expected = {
        "found.shuffled": [fetched, hop("copied by hipMemcpy", "duplicate"),
                           hop("stored by shuffle", "shuffled", 4),
                           hop("stored by shuffle", "to_tile", 122), uploaded],
        "corners[1][1]": [hop("copied from the GPU by hipMemcpy2D", "corners"),
                          hop("stored by shuffle", "shuffled", 17),
                          hop("stored by shuffle", "to_tile", 111), uploaded],
        "found.unwritten": [fetched, passed, hop("never written since hipMalloc", "allocate")],
        "found.filled": [fetched, passed, hop("filled by hipMemset", "fill")],
        "found.changed": ["stored by the host, which is not recorded"],
        "found.argument": [fetched, "stored by assorted",
                           hop("passed as an argument by hipLaunchKernel", "launch")],
        "found.table": [fetched, "stored by assorted", "the initial value of `g_table'"],
        "found.spare": [fetched, "stored by assorted",
                        "never written: it is what was left in shared"],
        "found.product": [fetched, "stored by assorted", hop("computed", "product") + ", from "],
        "found.total": [fetched, hop("stored by sum", "total", 0),
                        hop("stored by divide", "divide", 9),
                        hop("first made", "divide") + ", from 3 / 0"],
        "found.accumulated": [fetched, "updated atomically by accumulate", *rooted],
        "found.narrow": [fetched, hop("stored by narrow", "narrow", 70), *rooted],
        "found.raised": [fetched, "stored by raise", hop("first made", "raise") + ", in powf"],
    }
    session = at_report(JOURNEYS, opt, *(f"origin {name}" for name in expected),
                        "origin found.relaxed")
    for name, hops in expected.items():
        lines = re.search(rf"^{re.escape(name)} = .*\n((?: .*\n)+)", session.text,
                          re.M)[1].splitlines()
        assert len(lines) == len(hops), session.text
        for number, (line, start) in enumerate(zip(lines, hops), 1):
            assert line.startswith(f"{number:3}  {start}"), session.text
    session.expect("found.relaxed = nan", "Graph 1, launch 40, node 1", "launch 39",
                   "hops 13 to 41 repeat places above", " 42  stored by raise", " 43  first made")


def test_a_local_is_followed_and_mistakes_are_named():
    debug(hip(ONE_NAN), "origin host[0]", "record", f"break {at(ONE_NAN, 'normalize')}", "run",
          "origin goto 1", "lane 7", "origin value", "origin goto 9", "origin", "origin value + 1",
          "origin *data@4", "origin race", "origin g").expect(
        "The program is not being run.", "There are no hops yet", "value = -31",
        "  2  stored by ramp at nan_origin.hip:6, block (0,0,0) thread (7,0,0)", "  3  computed at",
        "The hops are numbered from 1 to 3.", "Argument required",
        "That value is not in the program",
        "Only one number or pointer has an origin", "No race has been found", 'No symbol "g"')


def test_a_quotient_is_one_operation():
    at_report(ONE_NAN, "-O0",
              "origin data[3]").expect("2  computed at nan_origin.hip:11, from -35 / 35")


def test_history_that_begins_late_is_not_guessed_at():
    debug(hip(ONE_NAN), f"tbreak {at(ONE_NAN, 'smooth')}", "run", "record",
          f"break {at(ONE_NAN, 'report')}", "continue", "origin host[37]").expect(
        "2  stored by smooth", "3  there before the recorded history begins").lacks("never written")


@pytest.mark.parametrize("opt", LEVELS)
def test_nans_are_caught_where_they_are_made_and_nowhere_else(opt):
    session = debug(hip(NANS, opt), "catch nan", "run", *["continue"] * 6).expect("0 NaNs")
    caught = re.findall(r"Catchpoint 1 \((.*?)\), with lane (\d+), .*sick .* at (.*)", session.text)
    assert session.text.count("hit Catchpoint") == 6, session.text
    causes = {place: cause for cause, _, place in caught}
    for label, cause in [("quotient", "from 0 / 0"), ("difference", "from inf - inf"),
                         ("root", "in sqrt"), ("power", "in powf"), ("half", "inf"),
                         ("compared", "inf")]:
        assert cause in causes.get(at(NANS, label), ""), session.text
    session.expect("exited normally")


@pytest.mark.parametrize("opt", LEVELS)
def test_nans_are_caught_in_the_past_too(opt):
    caught = "hit Catchpoint 2 (NaN from 0 / 0)"
    at_report(ONE_NAN, opt, "catch nan", "reverse-continue", "print threadIdx.x",
              "reverse-continue",
              "continue", "print threadIdx.x", "continue").expect(
        caught, "$1 = 38", "No more reverse-execution history", caught, "$2 = 38",
        "This is the present")


@pytest.mark.parametrize("opt", LEVELS)
def test_the_other_side_of_a_race_can_be_visited(opt):
    session = debug(hip("bugs/shared_race.hip", opt), "record", "set check on", "run", "frame",
                    "origin race", "origin race")
    first, other, again = re.findall(r"^#\d .* at (.*)$", session.text, re.M)[-3:]
    session.expect("error: race", '"origin race" travels', "[In the past")
    assert first == again, session.text
    assert {first, other} == {at("bugs/shared_race.hip", side) for side in ("bug", "other")}


@pytest.mark.parametrize("opt", LEVELS)
def test_a_routine_that_replaces_its_nan_with_a_constant_is_caught(opt):
    session = debug(hip(ROUTINES, opt), "catch nan", "run", *["continue"] * 9)
    caught = re.findall(r"Catchpoint 1 \(NaN.* at (.*)", session.text)
    # MI300 adds floats in memory, where no NaN is looked for.
    labels = ["remainder", "area", "sine", "quotient", "power",
              *(["sum"] if ARCH != "gfx942" else [])]
    assert sorted(caught) == sorted(at(ROUTINES, label) for label in labels), session.text


@pytest.mark.parametrize("opt", LEVELS)
def test_routines_and_atomics_do_not_hide_an_origin(opt):
    quotient = f"first made at {at(ROUTINES, 'quotient')}, from 0 / 0"
    expected = {"passed": quotient, "widened": quotient,
                "remainder": f"first made at {at(ROUTINES, 'remainder')}",
                "sum": f"first made at {at(ROUTINES, 'sum')}",
                "greatest": f"{at(ROUTINES, 'greatest')}, block (0,0,0) thread (73,0,0)",
                "tally": f"{at(ROUTINES, 'tally')}, block (0,0,0) thread (40,0,0)",
                "winner": f"{at(ROUTINES, 'winner')}, block (0,0,0) thread (20,0,0)",
                "wide": f"updated atomically by gather at {at(ROUTINES, 'wide')}",
                "offset": f"computed at {at(ROUTINES, 'offset')}"}
    if opt == "-O2" and HIP_VERSION >= (5, 7):
        # Clang 17 has a wave's first lane make the update for all.
        del expected["greatest"], expected["tally"]
    session = at_report(ROUTINES, opt, *(f"origin out->{name}" for name in expected))
    for name, text in expected.items():
        assert text in re.search(rf"^out->{name} = .*\n((?: .*\n)+)", session.text, re.M)[1], \
            session.text


def test_the_other_side_of_a_race_may_be_a_copy():
    source = "check/order/streams.hip"
    debug(hip(source, "-O2"), "record", "set check on", "run", "origin race",
          args=["buggy", "upload"]).expect("error: race", "The GPU is at hipMemcpyAsync at")

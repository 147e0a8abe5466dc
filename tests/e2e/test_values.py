"""Expressions: the same commands through GDB and Wavestep, and what only Wavestep can do."""

import os
import re
import shutil
import subprocess

import pytest

from harness import TIMEOUT, at, debug, hip, host

PLAIN = "values_plain.cpp"
LIBRARY = "values_library.cpp"
KERNEL = "values_kernel.hip"

BUILDS = pytest.mark.parametrize("compiler, dwarf", [
    ("g++", "-gdwarf-4"), ("g++", "-gdwarf-5"),
    ("clang++-15", "-gdwarf-4"), ("clang++-15", "-gdwarf-5")])


def each(command, arguments):
    """One command for each of the arguments, which stand between semicolons."""
    return [f"{command} {argument.strip()}" for argument in arguments.split(";")]


PLAIN_VALUES = each("print", r"""
    yes; letter; tiny; octet; small; u; big; huge; f; d; precise; colour; flags; level; mode;
    p; anything; alias; &alias; view; pp; row; *row; nothing; lambda; zeros; ramp; runs; grid;
    plane; table; word; padded; exact; words; long_text; &long_text[0]; raw; text; stutter;
    no_text; wild_text; wide_text; utf16; points; same; bits; packed; tagged; ring; empty; square;
    diamond; *right; shape; *shape; box; nested; field; method; lanes; wave; operation;
    *operation; add; &add; &word; &grid; &word[1]; &text; (unsigned char*)text; "\0001\n2";
    (Flags)8; (Flags)9; (Flags)0; (Colour)3; Blue; Level::High; outer::inner::Off""")

PLAIN_OPERATORS = each("print", r"""
    i * 3 + u; -7 / 2; 7 % -2; 'a' + 1; 10 / 3.0; f * 2; 1.0 / 0; ~octet; !p; i << 4 | 1;
    i > 3 && d < 3; i ? letter : 0; p[1]; p - numbers; *p@3; grid[1][2]; *grid@2; {int}p;
    pp->x; pp.y; ring.next->next->value; tagged.number; bits.middle; point[1]; lanes * 2;
    (char)65; (bool)5; (int)d; (Square*)named; (Named*)&square; (Top*)&diamond; (Named)square;
    static_cast<long>(f); sizeof(Bits) + 0; sizeof grid; alignof(Tagged); {1, 2}; "abc"; L'a';
    outer::shared; outer::inner::shared; ::point; Shape::count; Shape::kLimit; square.Shape::id;
    diamond.top; counter::calls; main::i;
    main::visits; point.*field; &Point::x; Point::sum; &Point::sum;
    outer::inner::Box<Point, 2>::made; i++; ++i; i *= 2; bits.middle = -7; bits; d = 1; $; $$;
    $x = 4; $x * $x; $nosuch; $_strlen(word); $_streq(word, "hello"); $_isvoid($x)""")

PLAIN_CALLS = each("print", """
    add(1, 2); twice(2); twice(1.5); length("four"); length(word); first(point); operation(3, 4);
    point.sum(); pp->scaled(2); pp->scaled(0.5); Point::origin(); shape->corners();
    (pp->*method)()""")

PLAIN_ERRORS = each("print", """
    1 / 0; 5 % 0.5; &1; *i; *anything; *wild_text; *f; i.x; i->x; point.z; i[0]; point + 1; p + p;
    1 = 2; nosuch; nosuch::x; outer::nosuch; Point::nosuch; Point::x; point.nosuch(); Point; 1 +;
    1 2; (1; 1); 0x; 09; *p@0; 1@2; $999; (struct Nope*)0; point = 1; add(1); twice("a"); this;
    counter::nope""")

PLAIN_FORMATS = [
    *each("print/x", "bits; tagged; word; f; precise; yes; alias; p; small"),
    *each("print/d", "word; u; colour"), *each("print/c", "numbers; 321; d"),
    "print/u small", "print/o 8", "print/t 10", "print/z i", "print/a p", "print/s text",
    "x/3xw numbers", "x/10xb numbers", "x/10dh numbers", "x/3ug numbers", "x/10c word",
    "x/2s words", "x/s long_text", "x/fg &d", "x/3ow numbers", "x/3tb numbers",
    "x/-2xw &numbers[2]", "x/2x 0", "x/s 0", "x/x point",
    r'printf "%d %7s|%-6.2f|%c %x %lu %p %% %#o\n", i, word, d, 65, -1, size, p, 8',
    r'printf "%d\n"', r'printf "%y\n", 1']

PLAIN_SETTINGS = [
    "set print pretty on", *each("print", "tagged; square; points; empty; diamond"),
    "set print pretty off", "set print object on", *each("print", "shape; *shape; *named"),
    "whatis shape", "set print object off",
    "set print max-depth 1", *each("print", "tagged; points; square; words"),
    "set print max-depth 20", "set print union off", "print tagged", "set print union on",
    "set print static-members off", "print square",
    "set print address off", *each("print", "text; p; view; add"), "set print address on",
    "set print array-indexes on", "print runs", "set print array-indexes off",
    "set print null-stop on", "print word", "set print null-stop off",
    "set print elements 4", *each("print", "word; padded; text; stutter; runs; grid; zeros"),
    "set print elements 200", "set print repeats 2", "print word",
    "set output-radix 16", *each("print", "tagged; colour; p")]

PLAIN_TYPES = [
    *each("whatis", """
        i + u; size + 1; 1.0f * 2; -letter; 1 == 1; p - p; 2147483648; &numbers; "abc"; pp; alias;
        PointPointer; lambda; tagged.inner; counter; Point::sum; nested; field; row;
        const char * const *; int (*[3])(void); outer::inner::Box<Point,2>"""),
    *each("ptype", """
        Point; Shape; square; Bottom; Left; Tagged; Bits; Empty; Word; box; Colour; Level; mode;
        pp; view; same; operation; method; lanes; struct Node"""),
    *each("ptype/o", "Tagged; Bits; Square; Word")]

LIBRARY_VALUES = each("print", """
    numbers; none; many; marks; rows; names; brief; lengthy; blank; wide; view; weights;
    places; vacant; twins; primes; letters; ages; seen; chain; unlinked; forward; queue; couple;
    triple; unit; some; missing; label; owner; nobody; block; shared; weak; expired; unshared;
    counter; position; place; link; either; spread; stack; stack[0];
    pile; line; heap; window; frame; braces;
    record; alias; *pointer; numbers[1]; numbers.size(); rows[1][0];
    chain.back(); fixed[2]; alignof(Aligned);
    *owner; shared->y""") + [
    "print/x numbers", "whatis names", "whatis places",
    "set print pretty on", *each("print", "record; places; owner; some; triple; primes; rows"),
    "set print pretty off", "set print elements 2", *each("print", "numbers; weights; brief"),
    "set print max-depth 1", "print record"]


def marked(commands):
    return [line for command in commands for line in (r"echo @@\n", command)]


def answers(text):
    """What each marked command printed. Only the stack and heap may lie elsewhere under GDB."""
    text = re.sub(r"^\$\d+ = ", "", text, flags=re.MULTILINE)
    text = re.sub(r"0x7fff[0-9a-f]{8}\b", "STACK", text)
    text = re.sub(r"(?<=get\(\) = )0x5[0-9a-f]+", "HEAP", text)
    return [answer.rstrip("\n") for answer in text.split("@@\n")[1:]]


def ask_wavestep(program, stop, commands):
    return answers(debug(program, f"break {stop}", "run", *marked(commands)).text)


def ask_gdb(program, stop, commands):
    if shutil.which("gdb") is None:
        pytest.skip("GDB is not installed")
    version = subprocess.run(["gdb", "--version"], capture_output=True, text=True).stdout
    if not re.search(r" 13\.\d+$", version.splitlines()[0]):
        pytest.skip("the wording followed is that of GDB 13")
    script = [word for command in [f"break {stop}", "run", *marked(commands)]
              for word in ("-ex", command)]
    return answers(subprocess.run(
        ["gdb", "-q", "-batch", "-nx", *script, program], stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT, text=True, timeout=TIMEOUT,
        env={**os.environ, "LC_ALL": "C.UTF-8"}).stdout)


def assert_like_gdb(program, stop, commands, reference=None):
    theirs = ask_gdb(reference or program, stop, commands)
    ours = ask_wavestep(program, stop, commands)
    differences = [f"{command}\n  gdb:      {expected}\n  wavestep: {actual}"
                   for command, expected, actual in zip(commands, theirs, ours, strict=True)
                   if expected != actual]
    assert not differences, "\n".join(differences)


def assert_prints(program, stop, expected):
    commands = [f"print {expression}" for expression in expected]
    assert dict(zip(expected, ask_wavestep(program, stop, commands))) == expected


@BUILDS
def test_plain_types_match_gdb(compiler, dwarf):
    assert_like_gdb(host(PLAIN, "-O0", dwarf, compiler=compiler), at(PLAIN, "ready"), [
        *PLAIN_VALUES, *PLAIN_FORMATS, *PLAIN_TYPES, *PLAIN_ERRORS, *PLAIN_OPERATORS,
        *PLAIN_CALLS, *PLAIN_SETTINGS])


@BUILDS
def test_members_of_this_match_gdb(compiler, dwarf):
    assert_like_gdb(host(PLAIN, "-O0", dwarf, compiler=compiler), at(PLAIN, "method"),
                    each("print", "side; id; name; count; result; this->side; corners()"))


@BUILDS
def test_variable_length_arrays(compiler, dwarf):
    assert_prints(host(PLAIN, "-O0", dwarf, compiler=compiler), at(PLAIN, "variable_length"), {
        "list": "{0, 1}",
        "sizeof cells": "96",
        "cells[1]": "{{10, 11, 12}, {13, 14, 15}}",
        "first_row[1][1][2]": "15"})


def test_braces_assign_the_members_of_a_struct():
    assert_prints(host(PLAIN, "-O0", "-gdwarf-5"), at(PLAIN, "ready"), {
        "point = {7, 8.5}": "{x = 7, y = 8}",
        "point = {9}": "{x = 9, y = 0}",
        "point = {1, 2, 3}": "Too many initializers for Point.",
        "point": "{x = 9, y = 0}"})


@BUILDS
def test_captures_go_by_their_names(compiler, dwarf):
    program = host(PLAIN, "-O0", dwarf, compiler=compiler)
    assert_prints(program, at(PLAIN, "lambda"), {"i + d + extra": "8.5"})
    assert_prints(program, at(PLAIN, "ready"), {
        "lambda.i": "5",
        "dynamic_cast<Named*>(shape) == named": "true",
        "dynamic_cast<Bottom*>(shape)": "(Bottom *) 0x0",
        "huge * 2": "2535301200456458802993406410752"})


@pytest.mark.parametrize("compiler, dwarf", [("g++", "-gdwarf-5"), ("clang++-15", "-gdwarf-4")])
def test_library_types_match_gdb(compiler, dwarf):
    # GDB cannot read the strings of clang's build, so GCC's is the reference for both.
    program = host(LIBRARY, "-O0", "-std=c++20", dwarf, compiler=compiler)
    commands = [command for command in LIBRARY_VALUES
                if compiler == "g++" or command != "print couple"]
    reference = host(LIBRARY, "-O0", "-std=c++20", "-gdwarf-5")
    assert_like_gdb(program, at(LIBRARY, "ready"), commands, reference)
    assert_prints(program, at(LIBRARY, "ready"), {
        "fixed": "{4, 5, 6}", "fixed[0] == 4 and not (fixed[1] xor 5)": "true",
        "sizeof(std::string_view::size_type)": "8",
        "weights[3]": "2.5",
        "{pile.top(), line.front(), heap.top(), window[1], frame.back()}": "{2, 3, 3, 7, 6}",
        "place->second.x + *link + age->second": "38",
        "queue[140] + shared.use_count()": "141",
        'places["work"].y': "4",
        'ages.at("ann")': "30",
        "weights[9]": "The map has no such key.",
        "primes.count(5) + seen.size()": "2",
        'names[1] == "bob" && *label != brief': "true",
        "marks[2] && some && !missing && owner != nullptr": "true",
        "block[3] + *position + *some": "7",
        "numbers[0] = 8, numbers": "std::vector of length 3, capacity 3 = {8, 2, 3}"})


def test_hip_types_in_a_kernel():
    assert_prints(hip(KERNEL), at(KERNEL, "ready") + " if threadIdx.x == 2", {
        "half": "1.5",
        "pair": "{x = 1, y = -2}",
        "brain": "2.5",
        "half * native + brain": "2.875",
        "colour": "{x = 1, y = 2, z = 3, w = 2}",
        "colour.z + particle.position.x": "7",
        "bytes": r"{x = 65 'A', y = 10 '\n'}",
        "particle": "{position = {x = 4, y = 5, z = 6}, mass = 1.5}",
        "particle.mass = 3": "3",
        "*(int*)(long)&bias": "7"})


def test_captures_in_a_kernel():
    assert_prints(hip(KERNEL), at(KERNEL, "lambda"), {"colour.y * scale + bias": "13"})

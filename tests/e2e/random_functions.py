"""Writes random C++ functions that mean the same on the host and on the GPU.

Nothing in them is undefined or unspecified: the operations that could be go through the guards in
tests/programs/isa/random.hip, expressions have no side effects, and every loop is bounded.
"""

import hashlib
import random

from harness import CACHE

INTEGERS = [f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)]
REALS = ["float", "double"]
TYPES = INTEGERS + REALS * 2
ARRAY_LENGTH = 7


class Function:
    """Takes three integers and a pointer to its caller's array, and gives a digest of its state."""

    def __init__(self, chance, name, callees):
        self.chance = chance
        self.name = name
        self.callees = callees
        self.variables = {f"v{number}": chance.choice(TYPES) for number in range(8)}
        self.arrays = {"passed": "uint32_t", "table": chance.choice(TYPES), "own": "uint32_t"}
        self.counters = []

    def text(self):
        lines = [f"{kind} {name} = to<{kind}>({self.chance.choice('abc')} >> {number});"
                 for number, (name, kind) in enumerate(self.variables.items())]
        for name in ("table", "own"):
            kind = self.arrays[name]
            lines += [f"{kind} {name}[{ARRAY_LENGTH}];",
                      f"for (int i = 0; i < {ARRAY_LENGTH}; ++i) "
                      f"{name}[i] = to<{kind}>(a + b * i);"]
        lines += ["uint64_t seen = 0;", *self.block(2, 8)]
        state = [*self.variables, *(f"{name}[c % {ARRAY_LENGTH}]" for name in self.arrays)]
        lines += [f"seen = digest(seen, {value});" for value in state] + ["return seen;"]
        inlining = self.chance.choice(["inline", "__attribute__((noinline))"])
        head = f"{inlining} BOTH uint64_t {self.name}"
        return "\n".join(braced(f"{head}(uint64_t a, uint64_t b, uint64_t c, uint32_t* passed)",
                                lines))

    def block(self, depth, most=3):
        count = self.chance.randint((most + 1) // 2, most)
        return [line for _ in range(count) for line in self.statement(depth)]

    def statement(self, depth):
        kinds = [self.assignment] * 4 + [self.exit]
        if self.callees and not self.counters:
            kinds.append(self.call)
        if depth > 0:
            kinds += [self.branch, self.branch, self.loop, self.loop, self.switch]
        return self.chance.choice(kinds)(depth - 1)

    def assignment(self, _depth):
        place, kind = self.place(1)
        value = self.value(kind, 3)
        return [f"seen = digest(seen, {place});", f"{place} = {value};"]

    def call(self, _depth):
        arguments = ", ".join(self.value("uint64_t", 1) for _ in range(3))
        return [f"seen += {self.chance.choice(self.callees)}({arguments}, own);"]

    def exit(self, _depth):
        jump = self.chance.choice(["break", "continue"]) if self.counters else "return seen"
        return [f"if (seen % 8 == 3 && {self.condition(1)}) {jump};"]

    def branch(self, depth):
        return (braced(f"if ({self.condition(2)})", self.block(depth))
                + braced("else", self.block(depth)))

    def loop(self, depth):
        limit = self.value("uint8_t", 1)
        i = f"i{len(self.counters)}"
        self.counters.append(i)
        body = self.block(depth)
        self.counters.pop()
        return braced(f"for (int {i} = 0; {i} < {limit} % 6; ++{i})", body)

    def switch(self, depth):
        cases = []
        for label in ("case 0:", "case 1:", "case 3:", "default:"):
            cases += braced(label, self.block(depth, 1) + self.chance.choice([["break;"], []]))
        return braced(f"switch ({self.value('uint32_t', 1)} % 5)", cases)

    def place(self, depth):
        if depth > 0 and self.chance.random() < 0.25:
            name, kind = self.chance.choice(list(self.arrays.items()))
            return f"{name}[{self.value('uint32_t', depth - 1)} % {ARRAY_LENGTH}]", kind
        return self.chance.choice(list(self.variables.items()))

    def condition(self, depth):
        if depth > 1 and self.chance.random() < 0.3:
            joint = self.chance.choice(["&&", "||", "!="])
            return f"({self.condition(depth - 1)} {joint} {self.condition(depth - 1)})"
        kind = self.chance.choice(TYPES)
        relation = self.chance.choice(["<", "<=", ">", ">=", "==", "!="])
        return f"({self.value(kind, depth)} {relation} {self.value(kind, depth)})"

    def constant(self, kind):
        if kind in REALS:
            scale = self.chance.choice([0, 0, 0, 10, -10, 120, -140])
            odd = self.chance.uniform(-2, 2) * 2.0 ** scale
            return self.chance.choice([0.0, 0.5, 1.0, -2.0, odd, odd]).hex()
        bits = self.chance.choice([3, 6, 8, 16, 24, 32, 64])
        return f"{self.chance.choice([self.chance.getrandbits(bits), 2 ** bits - 1])}ULL"

    def value(self, kind, depth):
        roll = self.chance.random()
        if depth == 0 or roll < 0.1:
            leaves = [self.place(depth)[0]] * 4 + [self.constant(kind), *self.counters[-1:]]
            return f"to<{kind}>({self.chance.choice(leaves)})"
        if roll < 0.25:
            return f"to<{kind}>({self.value(self.chance.choice(TYPES), depth - 1)})"
        if roll < 0.35:
            form = f"{self.condition(1)} ? {{}} : {{}}"
        elif kind in REALS:
            form = self.chance.choice([
                "{} + {}", "{} - {}", "{} * {}", "{} / {}", "-{}", "std::fabs({})",
                "std::floor({})", "std::rint({})", "std::trunc({})", "std::fma({}, {}, {})"])
        else:
            form = self.chance.choice([
                "wrap({}) + wrap({})", "wrap({}) - wrap({})", "wrap({}) * wrap({})", "{} & {}",
                "{} | {}", "{} ^ {}", "~{}", "quotient({}, {})", "modulo({}, {})",
                "shift_left({}, {})", "shift_right({}, {})", "rotate({}, {})", "least({}, {})",
                "high_product({}, {})", "saturated_sum({}, {})", "count_bits({})"])
        operands = (self.value(kind, depth - 1) for _ in range(form.count("{}")))
        return f"({kind})({form.format(*operands)})"


def braced(head, lines):
    return [head + " {", *("  " + line for line in lines), "}"]


def random_functions(seed, count):
    """Functions that call one another, and a list of all of them for the macro EACH_FUNCTION."""
    chance = random.Random(seed)
    names = [f"f{number}" for number in range(count)]
    texts = [Function(chance, name, names[:number]).text() for number, name in enumerate(names)]
    listing = "#define EACH_FUNCTION(USE) " + " ".join(f"USE({name})" for name in names)
    return "\n\n".join([*texts, listing]) + "\n"


def file_of(text):
    """Named for its contents, which the cache of programs does not see."""
    path = CACHE / f"random-{hashlib.sha256(text.encode()).hexdigest()[:16]}.h"
    CACHE.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path

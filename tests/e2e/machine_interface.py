"""A GDB/MI client for tests. It parses every line strictly, so each test also checks the syntax."""

import os
import re
import select
import subprocess
from dataclasses import dataclass

from harness import TIMEOUT, WAVESTEP, gpu_flags

STRING = re.compile(r'"((?:[ !#-\[\]-~]|\\[nrt"\\e]|\\[0-7]{3})*)"')
NAME = re.compile(r"([\w-]+)=")


def parse_value(text, at):
    """Gives the value and where it ends. Tuples are dicts, and the names in a list are dropped."""
    if string := STRING.match(text, at):
        raw = string[1].encode().decode("unicode_escape").encode("latin-1")
        return raw.decode(errors="replace"), string.end()
    closing = {"{": "}", "[": "]"}[text[at]]
    items = []
    at += 1
    while text[at] != closing:
        if items:
            assert text[at] == ",", text
            at += 1
        name = NAME.match(text, at)
        value, at = parse_value(text, name.end() if name else at)
        items.append((name and name[1], value))
    if closing == "]":
        return [value for _, value in items], at + 1
    results = {}
    for name, value in items:
        if name is None or name in results:
            results.setdefault("more", []).append(value)
        else:
            results[name] = value
    return results, at + 1


@dataclass
class Record:
    token: str
    kind: str  # "^done", "*stopped", "=thread-created", "~" or "(gdb)"
    results: object

    @staticmethod
    def parse(line):
        if line == "(gdb) ":
            return Record("", "(gdb)", None)
        token, kind, rest = re.fullmatch(r"(\d*)([~@&]|[*^=][\w-]+),?(.*)", line).groups()
        text = rest if kind in "~@&" else "{" + rest + "}"
        results, end = parse_value(text, 0)
        assert end == len(text), line
        return Record(token, kind, results)


class Client:
    """Calling it sends a command and gives the results of its ^done."""

    def __init__(self, reader, writer):
        self.reader, self.writer = reader, writer
        self.pending = b""
        self.records = []
        self.token = 0
        self.stops_taken = 0

    def read(self):
        while b"\n" not in self.pending:
            assert select.select([self.reader], [], [], TIMEOUT)[0], self.records[-20:]
            piece = os.read(self.reader, 1 << 16)
            assert piece, self.records[-20:]
            self.pending += piece
        line, self.pending = self.pending.split(b"\n", 1)
        self.records.append(Record.parse(line.decode("ascii").removesuffix("\r")))
        return self.records[-1]

    def write(self, text):
        data = text.encode()
        while data:
            data = data[os.write(self.writer, data):]

    def send(self, command, expected):
        self.token += 1
        self.write(f"{self.token}{command}\n")
        while not (record := self.read()).kind.startswith("^"):
            pass
        assert (record.token, record.kind) == (str(self.token), expected), (command, record)
        return record.results

    def __call__(self, command):
        return self.send(command, "^done")

    def error(self, command):
        return self.send(command, "^error")["msg"]

    def value(self, expression, options=""):
        return self(f'-data-evaluate-expression {options} "{expression}"')["value"]

    def all(self, kind):
        return [record.results for record in self.records if record.kind == kind]

    def text(self, kind):
        return "".join(self.all(kind))

    def next_stop(self):
        while len(self.all("*stopped")) <= self.stops_taken:
            while self.read().kind != "*stopped":
                pass
        self.stops_taken += 1
        return self.all("*stopped")[self.stops_taken - 1]

    def run(self, command):
        self.send(command, "^running")
        return self.next_stop()


class Session(Client):
    """A debugger that speaks MI on its standard streams, for a `with` block."""

    def __init__(self, *arguments, interpreter="-i=mi", command=None):
        command = command or [WAVESTEP, *gpu_flags(arguments)]
        self.process = subprocess.Popen([*command, "-q", "-nx", interpreter, *map(str, arguments)],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        super().__init__(self.process.stdout.fileno(), self.process.stdin.fileno())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.kill()

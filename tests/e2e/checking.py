"""Runs `wavestep check`, and takes its reports apart."""

import re

from harness import Transcript, wavestep


class Finding(Transcript):
    """One report. `place` is FILE:LINE, and `expect` searches all its lines."""

    def __init__(self, match):
        super().__init__(match[0], None)
        self.place, self.kind = match["place"], match["kind"]


def check(program, *arguments, flags=(), **options):
    """The transcript, with its reports in `findings`."""
    run = wavestep("check", *flags, program, *arguments, **options)
    pattern = r"^(?P<place>\S.*?): error: (?P<kind>[a-z-]+): .*\n(?:  .*\n)*"
    run.findings = [Finding(match) for match in re.finditer(pattern, run.text, re.MULTILINE)]
    return run


def only_finding(run, kind, *places):
    """The one report, which is of this kind and, if places are given, opens at one of them."""
    __tracebackhide__ = True
    assert [finding.kind for finding in run.findings] == [kind] and run.status == 1, run.text
    assert not places or run.findings[0].place in places, run.text
    return run.findings[0]


def assert_silent(run):
    __tracebackhide__ = True
    assert not run.findings and run.status == 0, run.text
    run.expect("wavestep: no findings")

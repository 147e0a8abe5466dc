"""What the virtual driver does for amd-dbgapi beyond what the other tests ask of it."""

import pexpect
import pytest

from harness import BACKEND, TIMEOUT, WAVESTEP, at
from test_hardware import ATTACHED, waiting_program

pytestmark = pytest.mark.skipif(BACKEND != "dbgapi", reason="needs amd-dbgapi on the virtual GPU")


def test_the_program_finishes_when_its_debugger_is_killed():
    commands = [f"break {at(ATTACHED, 'store')}", "set var released = 1", "continue"]
    script = [word for command in commands for word in ("-ex", command)]
    with waiting_program() as pid:
        with pexpect.spawn(str(WAVESTEP), ["-q", "-nx", "-p", str(pid), *script],
                           timeout=TIMEOUT) as debugger:
            debugger.expect("hit Breakpoint 1")
            debugger.kill(9)
            debugger.expect(pexpect.EOF)

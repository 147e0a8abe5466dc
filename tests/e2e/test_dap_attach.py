"""Attaching to waves through `wavestep dap`. The rest of its tests are in tests/clients, but this
needs amd-dbgapi, and so a root that has no Node.js."""

import json
import subprocess

from harness import WAVESTEP, line_of
from test_hardware import ATTACHED, NEEDS_LIBRARY, waiting_program


def receive(adapter, **wanted):
    while True:
        length = int(adapter.stdout.readline().split(b":")[1])
        message = json.loads(adapter.stdout.read(len("\r\n") + length))
        if wanted.items() <= message.items():
            assert message.get("success", True), message
            return message.get("body")


def ask(adapter, command, **arguments):
    content = json.dumps({"seq": 1, "type": "request", "command": command, "arguments": arguments})
    adapter.stdin.write(f"Content-Length: {len(content)}\r\n\r\n{content}".encode())
    adapter.stdin.flush()
    return receive(adapter, type="response")


@NEEDS_LIBRARY
def test_an_editor_attaches_to_a_running_kernel():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with waiting_program() as pid, subprocess.Popen([WAVESTEP, "dap"], **pipes) as adapter:
        ask(adapter, "initialize", adapterID="wavestep")
        ask(adapter, "attach", pid=pid, initCommands=["set var released = 1"])
        ask(adapter, "setBreakpoints", source={"path": ATTACHED.split("/")[-1]},
            breakpoints=[{"line": line_of(ATTACHED, "store"), "condition": "mine == 210"}])
        ask(adapter, "configurationDone")
        thread = receive(adapter, event="stopped")["threadId"]
        frame = ask(adapter, "stackTrace", threadId=thread)["stackFrames"][0]
        assert frame["name"] == "wait_for_release"
        assert ask(adapter, "evaluate", expression="mine", frameId=frame["id"])["result"] == "210"
        assert len(ask(adapter, "threads")["threads"]) > 1
        assert ask(adapter, "wavestep/grid")["focus"]["threadId"] == thread
        ask(adapter, "disconnect")

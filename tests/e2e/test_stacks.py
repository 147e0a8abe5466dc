"""Waves' stacks as they are found on hardware and in cores, against the calls that were made."""

import pytest

from harness import at, debug, direct_only, hip

SOURCE = "debug/cores.hip"
WITHOUT_HISTORY = "set amdgpu call-history off"


@direct_only("only the direct back end sees the calls")
@pytest.mark.parametrize("opt", ["-O0", "-O2"])
def test_analysis_agrees_with_the_history_at_every_instruction(opt, tmp_path):
    # At -O2 the analysis finds more of the callers' arguments than the history has.
    arguments = "scalars" if opt == "-O0" else "none"
    script = tmp_path / "walk"
    script.write_text("\n".join([
        f"set print frame-arguments {arguments}", "tbreak relay", "run", "set scheduler-locking on",
        "define both", "echo <\\n", "set amdgpu call-history on", "bt", "echo |\\n",
        WITHOUT_HISTORY, "bt", "echo >\\n", "end",
        "up", "set $end = $pc", "down",
        "while $pc != $end", "both", "lane 2", "both", "lane 1", "stepi", "end"]))
    text = debug(hip(SOURCE, opt), f"source {script}").lacks("Backtrace stopped").text
    pairs = [part.split(">\n")[0].split("|\n") for part in text.split("<\n")[1:]]
    assert len(pairs) > 50, text
    assert opt != "-O0" or any("#4 " in seen for seen, _ in pairs), "the walk reaches the leaf"
    for seen, analysed in pairs:
        assert analysed == seen


def test_next_and_finish_in_recursion():
    debug(hip(SOURCE), WITHOUT_HISTORY, f"tbreak {at(SOURCE, 'deeper')} if value == 169", "run",
          "next", "p depth", "finish", "p own").expect(
        "depth=2", "asm volatile", "$1 = 2", "fill (out=", "$2 = 169")
    debug(hip(SOURCE), WITHOUT_HISTORY, f"tbreak {at(SOURCE, 'store')} if value == 169", "run",
          "up 2", "finish", "p depth").expect("$1 = 2")


def test_backtrace_ends_where_the_return_address_is_lost():
    debug(hip(SOURCE), WITHOUT_HISTORY, "tbreak fill", "run", "tbreak *store", "continue", "bt",
          "p $s30 = $s30 + 4", "bt", "finish").expect(
        "#4 {{.*}} fill", "#0  store{{.*\\n}}Backtrace stopped: what should be the return address",
        '"finish" not meaningful in the outermost frame.')

"""Breakpoints, variables and exceptions in kernels."""

import re
import shutil
from pathlib import Path

import pytest

from harness import ARCH, PROGRAMS, USES_LIBRARY, WAVE_SIZE, at, debug, direct_only, hip, line_of

SOURCE = "debug/kernels.hip"
IS_RDNA = ARCH.startswith("gfx11")
LAST_LANE = WAVE_SIZE - 1


def session(mode, *commands, opt="-O0", **options):
    return debug(hip(SOURCE, opt), *commands, args=[mode], **options)


@pytest.mark.parametrize("opt", ["-O0", "-O2"])
@pytest.mark.parametrize("place", ["fill", "maths::fill", at(SOURCE, "fill")])
def test_every_instance_of_a_template_stops(place, opt):
    run = session("fill", f"break {place}", "run", "print value", "continue", "print value",
                  "continue", opt=opt)
    run.expect("(2 locations)", '"fill" hit Breakpoint 1, with lanes [0-1], maths::fill<int> (',
               "$1 = 5", "maths::fill<float> (", "$2 = 2.5", "exited normally")


@pytest.mark.parametrize("opt", ["-O0", "-O2"])
def test_a_kernels_breakpoint_is_never_on_the_host(opt):
    places = ["step", at(SOURCE, "step_opening"), at(SOURCE, "comment")]
    run = session("step", *[f"break {place}" for place in places], f"break {at(SOURCE, 'gap')}",
                  "run", "info breakpoints", "continue", opt=opt)
    run.expect("No compiled code for line", "with lane 0, step (")
    assert len(re.findall(r"^\d +breakpoint .* in step\(int\*\) at", run.text, re.M)) == 3
    run.lacks("MULTIPLE", "stub", "between_kernels")


def test_the_runtimes_own_kernels_never_stop():
    run = session("step", "set breakpoint pending on", "break __amd_rocclr_fillBufferAligned",
                  "break __amd_rocclr_copyBuffer", "run")
    run.expect("first is 8", "exited normally").lacks("hit Breakpoint")


def test_every_wave_reports_once():
    waves = 256 // WAVE_SIZE
    run = session("barrier", f"break {at(SOURCE, 'after_barrier')}", "run",
                  *["print $_dispatch_pos", "continue"] * 2 * waves)
    assert sorted(run.values()) == [f'"({b},0,0)/{w}"' for b in range(2) for w in range(waves)]
    run.expect('"exchange_ac-{{[0-9a-f]{4}}}" hit Breakpoint 1, with lanes ',
               f"[0-{LAST_LANE}]", "first is 255")


def test_hits_that_wait_go_with_their_breakpoint():
    run = session("barrier", f"tbreak {at(SOURCE, 'before_barrier')}",
                  f"break {at(SOURCE, 'after_barrier')}", "ignore 2 5", "run", "continue",
                  "condition 2 threadIdx.x > 999", "continue", "info breakpoints")
    assert run.text.count(" hit Temporary") == 1 and run.text.count(" hit Breakpoint") == 1
    run.expect("exited normally", "already hit 6 times")


@pytest.mark.parametrize("flags", [[], ["--small-bar"]])
def test_device_variables_are_the_devices_copies(flags):
    run = session("step", "print device_counter", "break step", f"break {at(SOURCE, 'report')}",
                  "run", "print weights", "set var device_counter = 20", "continue",
                  "print device_counter", "print *out", "print threadIdx", "continue", flags=flags)
    assert run.values() == ["7", "{0.5, 1.5, 2.5, 3.5}", "21", "21", "<unavailable>"]
    run.expect("first is 21")


@pytest.mark.parametrize("opt", ["-O0", "-O2"])
def test_each_shared_variable_shows_its_own_bytes(opt):
    run = session("tiles", f"break {at(SOURCE, 'tiles_filled')}", "run", "print zeta[1]",
                  "print alpha[2]", "print mid[3]", "print extra[4]", opt=opt)
    assert run.values() == ["101", "202", "303", "404"]


def test_address_spaces_and_flat_pointers_follow_the_lane():
    run = session("tiles", f"break {at(SOURCE, 'tiles')}", "run", "focus thread 5",
                  "print *to_private", "print *to_shared", "set $own = &own", "print $own",
                  "print &mid[1]", "lane 6",
                  "print *$own", "print (long) &own == (long) to_private", "x/2fw &alpha[1]",
                  "print *(int*) local#0xffffff", "set var own = 1000", "print -lanes own > 999")
    run.expect("$1 = 15", "$2 = 205", "$3 = (int *) private_lane#0x", "$4 = (float *) local#0x",
               "$5 = 18", "$6 = true", "local#0x{{[0-9a-f]+}}:\t201\t202",
               "Cannot access memory at address local#0xffffff",
               f"lanes 0-5: false\nlane 6: true\nlanes 7-{LAST_LANE}: false\n")


def test_optimised_code():
    run = session("optimised", f"break {at(SOURCE, 'triple')}",
                  f"break {at(SOURCE, 'optimised_barrier')}", "run", "backtrace", "lane 7",
                  "up", "print count", "print scale", "print id", "lane 30", "up", "print id",
                  "lane 7", "continue", "print out[7]", "next", "continue", opt="-O2")
    run.expect("build with -g -O0", "with lanes [0-19], triple (", "#0  triple (",
               "#1  optimised (out=0x{{.*}}, count=20, scale=2) at ",
               at(SOURCE, "call_triple"),
               "$1 = 20", "$2 = 2", "$3 = 7", "$4 = <{{.*}}lane is inactive>",
               f"at {at(SOURCE, 'optimised_barrier')}", "$5 = 56",
               f"\n{line_of(SOURCE, 'copied')}\t", "first is 14")
    assert run.text.count("-O0") == 1


@pytest.mark.skipif(shutil.which("clang++-17") is not None,
                    reason="lld 17 crashes when it links unoptimised relocatable device code")
def test_relocatable_device_code():
    main, part = "debug/relocatable_main.hip", "debug/relocatable_part.hip"
    # It links bitcode, which the default lld may be too old to read.
    linker = [f"-B{Path(clang).resolve().parent}" for clang in [shutil.which("clang-15")] if clang]
    run = debug(hip(main, "-O0", "-fgpu-rdc", *linker, str(PROGRAMS / part)), "break weigh",
                f"break {at(main, 'report')}", "run", "backtrace", "print weight",
                "print own_static", "print managed_total", "continue", "print own_static",
                "print managed_total", "continue")
    assert run.values() == ["3", "12", "6", "12", "6"]
    run.expect("#0  weigh (n=11) at", "#1  0x{{.*}} in across_files (", "result is 39")


def test_a_fault_stops_in_its_lane_and_then_reaches_the_runtime():
    run = session("stray", "run", "print threadIdx.x", "continue", "continue")
    run.expect('"stray" received signal SIGSEGV, Segmentation fault.',
               at(SOURCE, "stray"), "The address is a null pointer.",
               "[Switching to thread {{.*}}, lane 9 (",
               # Hardware stops after the access.
               "stray (" if USES_LIBRARY else at(SOURCE, "stray"), "$1 = 9",
               "Memory access fault by GPU",
               "received signal SIGABRT", "Program terminated with signal SIGABRT")


def test_a_wave_takes_no_other_signal():
    run = session("stray", "run", "signal SIGUSR1", "kill")
    run.expect("Resuming with signal SIGUSR1 is not supported by this agent.", "killed]")


def test_a_failed_assertion_has_the_users_frame():
    session("insist", "run", "backtrace").expect(
        "assertion `out == nullptr' failed", "received signal SIGABRT",
        f"in insist (out=0x{{{{.*}}}}) at {at(SOURCE, 'insist')}")


@direct_only("to amd-dbgapi it is an illegal instruction, and a real GPU lacks none")
def test_an_instruction_that_is_lacking_is_named_and_not_skipped():
    source = "debug/missing_instruction.hip"
    name = "s_setvskip" if ARCH == "gfx942" else "image_load"
    debug(hip(source), "run", "continue", "continue").expect(
        "received signal SIGILL", f"does not implement this instruction: {name}",
        at(source, "missing"), "SIGABRT").lacks("it was skipped")


def test_registers_and_machine_code():
    run = session("fill", "disassemble /s step", "break fill", "run", "info registers exec pc",
                  "print $v0[0] = 77", "print $v0[0]", "print sizeof $v0", "print $s105",
                  "info registers scalar", "disassemble /r", "info symbol $pc", "info line",
                  "print between_kernels()")
    run.expect("Dump of assembler code for function step(int*):", "out[threadIdx.x] = ", "s_endpgm",
               "exec           0x3 ", "pc             0x{{.*}}maths::fill<int>", "$2 = 77",
               f"$3 = {4 * WAVE_SIZE}", "$4 = 0" if IS_RDNA else "$4 = <unavailable>", "s33 ",
               r"=> 0x{{.*}}:	{{(\w\w ){3}}}",
               "in section .text of file://", "starts at address",
               "Cannot call functions on a wave")


def test_lane_masks_are_as_wide_as_the_wave():
    run = session("loop", "disassemble count_up", "break count_up", "run", "print sizeof $exec",
                  "print sizeof $vcc", "x/200i $pc")
    assert run.values() == [str(WAVE_SIZE // 8)] * 2
    masks = re.findall(r"v_cmp_\w+_e64 (s\[?)\d", run.text)
    assert len(masks) >= 2 and set(masks) == {"s[" if WAVE_SIZE == 64 else "s"}


def test_without_debug_information_kernels_still_stop():
    run = debug(hip(SOURCE, "-O2", debug=False), "break grid", "run", "backtrace", "print blockDim",
                "stepi", "delete", "continue", args=["grid"])
    assert run.text.startswith("warning: No debug information in ")
    assert run.text.count("warning") == 1
    run.expect("hit Breakpoint 1, with lanes", "#0  0x{{.*}} in grid(int*) () from file://",
               "$1 = {x = 10, y = 7, z = 1}", "exited normally")

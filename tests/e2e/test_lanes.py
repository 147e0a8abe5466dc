"""Lanes, and stepping a wave while following one of them."""

import re

from harness import WAVE_SIZE, at, debug, direct_only, hip, line_of

LANES = "lanes.hip"
KERNELS = "debug/kernels.hip"
AT_LEAF = [f"break {at(LANES, 'leaf')} if pair.first == 5 && depth == 0", "run"]


def kernels(mode, *commands):
    return debug(hip(KERNELS), *commands, args=[mode])


def statements_shown(run):
    """Leaves out closing braces, to which some compilers give a jump."""
    return [int(number) for number in re.findall(r"^(?:0x\w+\t)?(\d+)\t *[^ }]", run.text, re.M)]


def test_every_value_at_the_leaf():
    run = debug(hip(LANES), *AT_LEAF, "print value", "print depth", "print pair", "backtrace", "up",
                "print depth", "frame 3", "print squares[7]", "print halves[3]", "print total",
                "info locals", "down 2", "info args", "continue")
    assert run.values() == ["58", "0", "{first = 5, second = 2.5}", "1", "49", "1.5", "64"]
    run.expect("with lane 5, descend (value=58, depth=0, pair=...)", "#1  0x{{.*}}depth=1",
               "#2  0x{{.*}}depth=2", f"#3  0x{{{{.*}}}} in diverge ({{{{.*}}}}{at(LANES, 'odd')}",
               "id = 5", "depth = 1", "out[4] = 3545, out[5] = 65")


def test_a_lane_that_made_no_call_has_no_values_in_it():
    debug(hip(LANES), *AT_LEAF, "lane 4", "print value", "frame 3", "print id").expect(
        "warning: Current lane is inactive.", "$1 = <{{.*}}lane is not in this call>", "$2 = 4")


def test_lane_commands():
    run = debug(hip(LANES), *AT_LEAF, "lane", "info lanes 4-5", "info lanes -active 28-31",
                "lane apply 1 3 print value", "lane apply all -active -q output value % 2",
                "print $_lane", "print $_lane_count", "print $_lane_workgroup_pos",
                f"lane {WAVE_SIZE}", "info lanes 70", r"thread find /7 \(",
                "print -lanes threadIdx.x >= 16")
    run.expect("[Current lane is 5, thread ", "  4    I     AMDGPU Lane {{.*}}[4,0,0] (inactive",
               "* 5    A     AMDGPU Lane {{.*}}/5 (0,0,0)[5,0,0] descend (value=58,", "  29 ",
               "  31 ",
               "\nLane 1 (AMDGPU Lane {{.*}}):\n$1 = 62\n", "$2 = 60",
               "0" * (WAVE_SIZE // 2) + "$3 = 5", f"$4 = {WAVE_SIZE}", '$5 = "[5,0,0]"',
               f"Lane {WAVE_SIZE} does not exist on this thread.", "No lanes match '70'.",
               ", lane 7 has target id", f"lanes 0-15: false\nlanes 16-{WAVE_SIZE - 1}: true\n")


@direct_only("only the virtual GPU can run a copy of a wave ahead")
def test_inactive_lanes_say_where_they_come_back():
    run = debug(hip(LANES), f"break {at(LANES, 'even')} if id == 0", *AT_LEAF, "info lanes 0-1",
                "continue", "info lanes 0-1", "continue")
    run.expect(f"[1,0,0] (inactive) until {at(LANES, 'odd')}",
               f"[0,0,0] (inactive) until {at(LANES, 'join')}", "out[4] = 3545, out[5] = 65")
    kernels("loop", f"break {at(KERNELS, 'loop_body')} if i == 3", "run", "info lanes 2").expect(
        f"(inactive) until {at(KERNELS, 'after_loop')}")


def test_a_step_follows_its_lane_through_a_branch():
    branch, odd, even, join = (line_of(LANES, label) for label in ["branch", "odd", "even", "join"])
    for lane, own_arm in [(4, even), (5, odd)]:
        run = debug(hip(LANES), f"break {at(LANES, 'branch')} if id == {lane}", "run",
                    *["next"] * 4, "print $_lane")
        assert statements_shown(run) == [branch, branch + 1, own_arm, join]
        assert run.values() == [str(lane)]


def test_a_step_follows_its_lane_out_of_a_loop():
    loop, body, after = (line_of(KERNELS, label) for label in ["loop", "loop_body", "after_loop"])
    run = kernels("loop", f"tbreak {at(KERNELS, 'loop_body')} if threadIdx.x == 2", "run",
                  *["next", "print total"] * 6)
    assert statements_shown(run) == [body, loop, body, loop, after]
    assert run.values()[-1] == "1"


def test_step_enters_the_users_functions_and_not_the_headers():
    run = kernels("results", "break results", "run", "lane 3", "step", "step", "backtrace")
    run.expect(f"\n{line_of(KERNELS, 'call_halve')}\t", "halve (n=3) at", "#1  0x{{.*}} in results")
    run.lacks("hip_runtime")


def test_finish_shows_the_lanes_result():
    functions = ["halve", "widen", "pack", "enlarge"]
    run = kernels("results", *[f"break kernels.hip:{name} if n == 3" for name in functions],
                  "run", *["finish", "continue"] * 3, "finish", "finish")
    run.expect("Value returned is $1 = 1.5",
               "Value returned is $2 = {a = 3, b = 3.25, c = 119 'w'}",
               "Value returned is $3 = {x = 3, y = -3}",
               "Value returned has type: Huge. Cannot determine contents",
               '"finish" not meaningful in the outermost frame.')


def test_until_advance_and_nexti():
    run = kernels("loop", f"tbreak {at(KERNELS, 'loop_body')} if threadIdx.x == 7", "run",
                  *["until"] * 3, "print total", "advance main")
    assert statements_shown(run)[-1] == line_of(KERNELS, "after_loop")
    run.expect("$1 = 21", "which is host code")
    run = kernels("results", "break results", "run", *["nexti"] * 60, "backtrace", "advance widen",
                  f"until {at(KERNELS, 'sum')}")
    run.expect("#0  {{.*}}results (", "widen (n=0) at",
               f"in results ({{{{.*}}}}{at(KERNELS, 'call_widen')}")
    run.lacks("#1 ", "hip_runtime")


def test_a_step_over_a_barrier_ends_in_the_same_wave():
    waves = 256 // WAVE_SIZE
    run = kernels("barrier", f"break {at(KERNELS, 'before_barrier')}", "run", "print $_thread",
                  "next", "next", "print $_thread", "print slots[0] + slots[255]",
                  "print blockIdx.x", *["continue", "print blockIdx.x"] * waves, "continue")
    first, last, slots, block, *others = run.values()
    assert (first, slots) == (last, "255")
    assert others == [str(1 - int(block))] * waves  # The other workgroup's hits have waited.
    run.expect(f"\n{line_of(KERNELS, 'barrier')}\t",
               f"{waves - 1} other waves of this workgroup passed",
               f"\n{line_of(KERNELS, 'after_barrier')}\t", "first is 255")


def test_a_step_over_printf_completes():
    run = kernels("greet", f"break {at(KERNELS, 'printf')}", "run", "print $_thread", "next",
                  "print $_thread", "continue", "continue")
    assert len(set(run.values())) == 1
    run.expect(f"\n{line_of(KERNELS, 'after_printf')}\t", "hit Breakpoint 1", "exited normally")
    assert run.text.count("hello from block 0") == run.text.count("hello from block 1") == 1


def test_stepping_off_the_end_of_a_kernel():
    kernels("step", "break step", "run", "next", "next", "thread", "backtrace", "continue").expect(
        "[AMDGPU Wave {{.*}} exited]\nCommand aborted, thread exited.", "(exited)]",
        "The selected thread has exited", "first is 8")


def test_focus_by_coordinates():
    run = kernels("grid", f"break {at(KERNELS, 'grid')} if x == 19 && y == 20", "run",
                  "print threadIdx", "print blockIdx", "print gridDim", "print warpSize",
                  "print $_lane_count", "info lanes -all 6", "focus thread 5,6", "print $_lane",
                  "print x + 100 * y", "focus block 1,2 thread 7,6", "print x", "focus block 9",
                  "focus thread 10")
    assert run.values() == ["{x = 9, y = 6, z = 0}", "{x = 1, y = 2, z = 0}",
                            "{x = 2, y = 3, z = 1}", str(WAVE_SIZE), "6", "1", "2015", "17"]
    run.expect("U     AMDGPU Lane {{.*}}(unused)", "Block (9,0,0) is not on the GPU",
               "Thread (10,0,0) of block (1,2,0) is not on the GPU")


def test_the_other_waves_are_at_the_breakpoint_too():
    run = kernels("grid", f"break {at(KERNELS, 'grid')}", "run", "focus block 0,0 thread 3,1",
                  "print x + 100 * y", "focus block 1,2 thread 9,6", "print x + 100 * y")
    assert run.values() == ["103", "2019"]


def test_thread_apply_and_dprintf_reach_lanes():
    run = kernels("fill", f'dprintf {at(KERNELS, "fill")},"lane %d\\n", threadIdx.x',
                  "break fill<float>", "run", "thread apply all -s print value")
    run.expect("lane 0\nlane 1\n", 'Thread {{.*}}AMDGPU Wave {{.*}}"fill"):\n$1 = 2.5')
    run.lacks("Thread 1 (")


def test_the_host_steps_over_hip_calls_and_launches():
    run = kernels("step", f"break {at(KERNELS, 'allocate')}", "run", "step", "break hipMemset",
                  "continue", "backtrace", "finish", f"advance {at(KERNELS, 'launch_step')}",
                  "step")
    run.expect(f"\n{line_of(KERNELS, 'clear')}\t", "#0  {{.*}}hipMemset () from {{.*}}libamdhip64",
               "#1  0x{{.*}} in main (", at(KERNELS, "clear")).lacks("shim", "locations", "stub")


def test_every_register_that_is_listed_can_be_named():
    program, stop = hip("lanes.hip"), ["tbreak diverge", "run"]
    names = re.findall(r"^([a-z_]+\d*) {2,}", debug(program, *stop, "info all-registers").text,
                       re.M)
    assert {"v0", "s0", "m0", "exec", "pc"} <= set(names)
    assert len(debug(program, *stop,
                     *(f"print ${name}" for name in names)).lacks("= void").values()) \
        == len(names)

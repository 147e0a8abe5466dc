"""Target ids, code-object versions and bundles, from the newest clang."""

import signal
from pathlib import Path

import pytest

from harness import BUILD, at, compile_once, debug, wavestep

BARE = "runtime/bare.hip"
ROCM6 = BUILD / "rocm-6.3.3" / "lib"
needs_rocm6 = pytest.mark.skipif(not ROCM6.exists(),
                                 reason="`./dev test-on gfx90a-rocm6` has not installed HIP 6.3")


def bare(*targets, version=4, flags=(), libraries=None):
    linking = [f"-L{libraries}", f"-Wl,-rpath,{libraries}"] if libraries else []
    return compile_once(BARE, ["clang++-22", "-g", "-O1", "-nogpuinc", "-nogpulib", "-no-hip-rt",
                               f"-mcode-object-version={version}", *flags, *linking, "-lamdhip64",
                               *(f"--offload-arch={target}" for target in targets)])


def stops_and_finishes(program, *flags):
    __tracebackhide__ = True
    debug(program, f"break {at(BARE, 'store')}", "run", "delete", "continue", flags=flags).expect(
        "Breakpoint 1, {{.*}}square", "last is 3969", "exited normally")


@pytest.mark.parametrize("targets", [["gfx90a:sramecc-:xnack+"],
                                     ["gfx90a:sramecc+:xnack+", "gfx90a:sramecc+:xnack-"]])
def test_gpu_has_the_features_that_the_code_needs(targets):
    stops_and_finishes(bare(*targets))


def test_xnack_reaches_pageable_memory():
    program = bare("gfx90a")
    wavestep("run", "--arch=gfx90a:xnack+", program, "pageable").expect("last is 3969")
    assert wavestep("run", program, "pageable").status == -signal.SIGABRT


def test_each_program_of_a_script_gets_its_own_gpu():
    programs = [bare("gfx90a:sramecc-:xnack+"), bare("gfx90a:xnack-")]
    transcript = wavestep("run", "sh", "-c", '"$0" && "$1"', *programs)
    transcript.expect("last is 3969", "last is 3969")


@pytest.mark.parametrize("target, options, advice", [
    ("gfx942", {}, "gfx942; use a newer runtime"),
    ("gfx90a", {"version": 5}, "code object version 5; rebuild with -mcode-object-version=4"),
    ("gfx90a", {"flags": ["--offload-compress"]}, "compressed bundles; rebuild without"),
])
def test_old_runtime_is_named(target, options, advice):
    if not any(Path("/usr/lib/x86_64-linux-gnu").glob("libamdhip64.so.5.2.*")):
        pytest.skip("the installed runtime is newer than HIP 5.2")
    transcript = wavestep("run", bare(target, **options))
    transcript.expect(f"bare: HIP 5.2 is too old for {advice}")
    assert transcript.status == 2


def test_contradicting_features_are_refused():
    wavestep("run", "--arch=gfx90a:xnack+", bare("gfx90a:xnack-")).expect(
        "built only for gfx90a:xnack-, but the virtual GPU runs gfx90a:xnack+")
    wavestep("run", "--arch=gfx1100:xnack+", "true").expect("gfx1100 has neither feature")


@needs_rocm6
@pytest.mark.parametrize("target, version, flags", [
    ("gfx90a", 5, []),
    ("gfx942:sramecc-:xnack+", 6, []),
    ("gfx1100", 6, ["--offload-compress"]),
])
def test_new_formats(target, version, flags, monkeypatch):
    monkeypatch.setenv("COMPRESSED_BUNDLE_FORMAT_VERSION", "2")  # The newest that HIP 6.3 reads.
    stops_and_finishes(bare(target, version=version, flags=flags, libraries=ROCM6))

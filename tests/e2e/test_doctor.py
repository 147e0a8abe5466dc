"""What `wavestep doctor` finds, and what it says to do."""

import os
import shutil
import subprocess

import pytest

from harness import ARCH, PROGRAMS, USES_LIBRARY, WAVESTEP, hip, host, wavestep

SOURCE = "debug/cores.hip"


def test_machine_alone():
    done = wavestep("doctor").expect(
        "ok   virtual GPU", "ok   permissions", "driver", "library",
        "ok   HIP{{.*}}libamdhip64.so.", "ok   ROCr",
        "HIP programs can be debugged on {{.*}}the virtual GPU.")
    assert done.status == 0


@pytest.mark.skipif(os.path.exists("/dev/kfd"), reason="this machine has AMD's driver")
def test_lack_of_a_driver_matters_only_for_hardware():
    done = wavestep("doctor", "--gpu=hardware").expect(
        "LACK driver", "Load the amdgpu module", "cannot be debugged on a real GPU")
    assert done.status == 1


@pytest.mark.skipif(os.path.exists("/dev/kfd"), reason="this machine has AMD's driver")
def test_a_machine_with_a_gpu(tmp_path):
    """Under `wavestep run`, the doctor takes the virtual driver for the machine's."""
    def doctor(program, **options):
        return wavestep("run", f"--arch={ARCH}", WAVESTEP, "doctor", "--gpu=hardware", program,
                        **options)

    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/librocm-dbgapi.so.0").symlink_to(
        host("host/other_dbgapi.cpp", "-O0", "-shared", "-fPIC", "-DMINOR=99"))
    done = doctor(hip(SOURCE), env={**os.environ, "ROCM_PATH": str(tmp_path)}).expect(
        "ok   driver{{.*}}interface version 1.", "ok   permissions",
        "LACK library{{.*}}is amd-dbgapi 0.99.2", "set ROCM_PATH", f"ok   {ARCH}", "ok   real GPU",
        "cannot be debugged on a real GPU")
    assert done.status == 1
    if USES_LIBRARY:
        assert doctor(hip(SOURCE)).expect("can be debugged on this machine's GPU.").status == 0
        other = hip(SOURCE, arch="gfx1100" if ARCH == "gfx90a" else "gfx90a")
        assert doctor(other).expect("LACK real GPU", f"--offload-arch={ARCH}.").status == 1


def test_targets_and_debug_information(tmp_path):
    done = wavestep("doctor", hip(SOURCE)).expect(
        f"It was built for {ARCH}.", f"It runs on a {ARCH}", "ok   host debug info    It is there.",
        "ok   GPU debug info     It is there.", "can be debugged")
    assert done.status == 0
    wavestep("doctor", hip(SOURCE, "-O2")).expect("GPU debug info{{.*}}optimized", "-g -O0")
    stripped = tmp_path / "stripped"
    subprocess.run(["strip", "-o", stripped, hip(SOURCE)], check=True)
    wavestep("doctor", stripped).expect("LACK host debug info", "Rebuild with -g", "ok   GPU debug")
    other = "gfx1100" if ARCH == "gfx90a" else "gfx90a"
    done = wavestep("doctor", f"--arch={other}", "--gpu=virtual", hip(SOURCE))
    assert done.expect("LACK virtual GPU", f"--offload-arch={other}").status == 1


def test_files_that_cannot_run(tmp_path):
    wavestep("doctor", host("host/crash.cpp")).expect("no GPU code of its own").lacks("GPU debug")
    assert wavestep("doctor", PROGRAMS / SOURCE).expect("LACK file").status == 1
    assert wavestep("doctor", tmp_path / "absent").expect("No such file").status == 1
    orphan = tmp_path / "orphan"
    orphan.write_bytes(hip(SOURCE).read_bytes().replace(b"libamdhip64.so.", b"libamdhip64.xx."))
    orphan.chmod(0o755)
    done = wavestep("doctor", orphan).expect("LACK libraries", "libamdhip64.xx.", "LD_LIBRARY_PATH")
    assert done.status == 1


def test_incomplete_installation(tmp_path):
    alone = shutil.copy(WAVESTEP, tmp_path)
    done = wavestep("doctor", "--gpu=virtual", binary=alone)
    assert done.expect("LACK virtual GPU", "not fully installed", "cmake --install").status == 1

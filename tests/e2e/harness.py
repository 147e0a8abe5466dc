"""Builds test programs with the real compilers and runs the real wavestep on them."""

import fcntl
import hashlib
import itertools
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
BUILD = Path(os.environ.get("WAVESTEP_BUILD", ROOT / "build")).resolve()
WAVESTEP = BUILD / "bin" / "wavestep"
CACHE = (BUILD / "tests" / os.environ.get("WAVESTEP_TEST_CACHE", "programs")).resolve()
ARCH = os.environ.get("WAVESTEP_TEST_ARCH", "gfx90a")
TIMEOUT = int(os.environ.get("WAVESTEP_TEST_TIMEOUT", 240))
# Whether to run the long tests too.
ALL = os.environ.get("WAVESTEP_TEST_ALL") == "1"
# gfx1100 has waves of either size.
WAVE_SIZE = int(os.environ.get("WAVESTEP_TEST_WAVE_SIZE", 64 if ARCH.startswith("gfx9") else 32))
# The prefix of another ROCm runtime than the compiler's own.
ROCM = os.environ.get("WAVESTEP_TEST_ROCM")
HIP_VERSION = tuple(map(int, (Path(ROCM, "lib") if ROCM else Path("/usr/lib/x86_64-linux-gnu"))
                        .joinpath("libamdhip64.so").resolve().name.split(".")[2:4]))
# How the debugger reaches a GPU: the virtual one directly or through amd-dbgapi, or a real one.
BACKEND = os.environ.get("WAVESTEP_TEST_BACKEND", "direct")
GPU_FLAGS = {"direct": ["--gpu=virtual"], "dbgapi": ["--gpu=virtual", "--backend=dbgapi"],
             "hardware": ["--gpu=hardware"]}[BACKEND]
USES_LIBRARY = BACKEND != "direct"
# Whether a wave can be made to stop at the very instruction that has touched memory.
IS_PRECISE = not USES_LIBRARY or ARCH.startswith("gfx9")
# Of the runtime's features that these programs try, those that any one GPU has.
FEATURES = {
    "runtime/everyday.hip": ["printf", "printf_streams", "large_copies", "copies_2d", "registered",
                             "memset", "events", "three_dimensions", "spinning"],
    "runtime/advanced.hip": ["copies_3d", "registered_atomics", "device_heap", "cooperative",
                             "many_streams", "special_streams", "stream_values", "kinds_of_memory",
                             "reset", "stream_ordered"],
}


def direct_only(reason):
    """Marks a test of something that amd-dbgapi, or the hardware behind it, cannot do."""
    return pytest.mark.skipif(USES_LIBRARY, reason=reason)


def gpu_flags(arguments):
    """What a command line needs to reach the GPU under test. Skips the test if it cannot."""
    words = list(map(str, arguments))
    has_mode = words[:1] in (["run"], ["check"], ["doctor"])
    if BACKEND == "hardware":
        own = words[:words.index("--args")] if "--args" in words else words
        for word in own:
            if re.match("(run|check)$" if has_mode else "--(small-bar|gpus|arch|seed|gpu=v)", word):
                pytest.skip(f"{word} needs the virtual GPU")
    return [] if has_mode or any(word.startswith("--gpu=") for word in words) else GPU_FLAGS


def runtime_flags():
    """What any compiler needs to link with the runtime under test."""
    return [f"-L{ROCM}/lib", f"-Wl,-rpath,{ROCM}/lib"] if ROCM else []


def compile_once(source, command):
    """Runs a compiler on a file in tests/programs, unless the same build is there already."""
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed here")
    source = PROGRAMS / source
    inputs = [source, *sorted(source.parent.glob("*.h"))]
    key = hashlib.sha256(repr((command, [path.read_bytes() for path in inputs])).encode())
    folder = CACHE / key.hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    output = folder / source.stem
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not output.exists():
            partial = folder / "partial"
            done = subprocess.run([command[0], source.name, *command[1:], "-o", partial],
                                  cwd=source.parent, stderr=subprocess.PIPE, errors="replace")
            if "Branch relaxation pass" in done.stderr:
                pytest.skip(f"clang 17 crashes on {source.name} for this target")
            assert done.returncode == 0, done.stderr
            partial.rename(output)
    return output


def hip(source, opt="-O0", *flags, debug=True, arch=ARCH):
    # HIP 5.7's headers refuse waves of 64 without this macro, and use it for nothing else.
    is_wide = arch.startswith("gfx11") and WAVE_SIZE == 64
    wide = ["-mwavefrontsize64", "-D__GFX9__"] if is_wide else []
    return compile_once(source, ["hipcc", "-std=c++17", opt, f"--offload-arch={arch}", *wide,
                                 *runtime_flags(), *(["-g"] if debug else []), *flags])


def host(source, opt="-O0", *flags, compiler="g++"):
    return compile_once(source, [compiler, "-std=c++17", "-g", "-pthread", opt, *flags])


def line_of(source, label):
    """The number of the line that ends in `// @label`."""
    for number, text in enumerate((PROGRAMS / source).read_text().splitlines(), 1):
        if re.search(rf"// @{label}$", text):
            return number
    raise KeyError(f"{source} has no line labelled @{label}")


def at(source, label):
    """FILE:LINE for a labelled line."""
    return f"{Path(source).name}:{line_of(source, label)}"


class Transcript:
    """All that one run of wavestep printed, and how it ended."""

    def __init__(self, text, status):
        self.text = text
        self.status = status

    def expect(self, *lines):
        """Each text occurs, in this order. `{{...}}` inside one is a regular expression."""
        __tracebackhide__ = True
        position = 0
        for line in lines:
            parts = re.split(r"\{\{(.*?)\}\}(?!\})", line)
            pattern = "".join(f"(?:{part})" if index % 2 else re.escape(part)
                              for index, part in enumerate(parts))
            found = re.compile(pattern, re.MULTILINE).search(self.text, position)
            assert found, f"missing {line!r} after offset {position} in:\n{self.text}"
            position = found.end()
        return self

    def lacks(self, *texts):
        __tracebackhide__ = True
        for text in texts:
            assert text not in self.text, f"unexpected {text!r} in:\n{self.text}"
        return self

    def values(self):
        """What each `print` showed."""
        return re.findall(r"^\$\d+ = (.*)$", self.text, re.MULTILINE)


def wavestep(*arguments, binary=WAVESTEP, stdin="", **options):
    flags = [] if binary == "gdb" else gpu_flags(arguments)
    done = subprocess.run([binary, *flags, *map(str, arguments)], input=stdin,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          errors="replace", timeout=TIMEOUT, **options)
    return Transcript(done.stdout, done.returncode)


class Conversation:
    """A debugger that takes one command at a time, for tests that choose the next by the answer."""

    def __init__(self, program, *args):
        self.process = subprocess.Popen(
            [WAVESTEP, *GPU_FLAGS, "-q", "-nx", "-ex", "set prompt", "--args", program, *args],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def __call__(self, *commands):
        print(*commands, r"echo \nanswered\n", sep="\n", file=self.process.stdin, flush=True)
        lines = itertools.takewhile("answered\n".__ne__, self.process.stdout)
        return "".join(lines).replace("[past] ", "")


def debug(program, *commands, args=(), flags=(), **options):
    """Runs commands in batch mode."""
    script = [word for command in commands for word in ("-ex", command)]
    return wavestep("-q", "-batch", "-nx", *flags, *script, "--args", program, *args, **options)

"""What is installed beside the program. `./dev test-package` tries the .deb itself."""

import re
import subprocess

import pytest

from harness import BUILD, ROOT, TIMEOUT, wavestep


def run(*command):
    done = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True, timeout=TIMEOUT)
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def test_one_setting_gives_a_projects_tests_a_gpu(prefix, tmp_path):
    configure = ["cmake", "-S", prefix / "share/doc/wavestep/examples", "-B", tmp_path, "-G",
                 "Ninja",
                 "-DCMAKE_CXX_COMPILER=hipcc"]
    run(*configure, f"-DCMAKE_PROJECT_INCLUDE={prefix}/share/wavestep/RunTests.cmake")
    run("cmake", "--build", tmp_path)
    assert "result is 39" in run("ctest", "--test-dir", tmp_path, "-V")
    run(*configure, "-DWAVESTEP_MODE=check")
    assert re.search(r'bin/wavestep "check".*100% tests passed',
                     run("ctest", "--test-dir", tmp_path, "-V"),
                     re.S)


def test_the_manual_page_has_every_option():
    page = (ROOT / "packaging/wavestep.1").read_text().replace("\\-", "-")
    options = re.findall(r"(?<= )--?[a-z][a-z-]*", wavestep("--help").text)
    assert len(options) > 20 and [option for option in options if option not in page] == []


@pytest.mark.parametrize("words, expected", [("ch", "check"), ("run --sm", "--small-bar"),
                                             ("--gpu = v", "virtual"), ("check --only ra", "race")])
def test_the_shell_completes(prefix, words, expected):
    script = f"""source {prefix}/share/bash-completion/completions/wavestep
        COMP_WORDS=(wavestep {words}) COMP_CWORD={len(words.split())}
        _wavestep {prefix}/bin/wavestep; echo "${{COMPREPLY[@]}}" """
    assert run("bash", "-c", script) == f"{expected}\n"

"""The tutorial does what it says. It shows only some of the lines that are printed."""

import os
import re
import shutil
import subprocess

from harness import ROOT, TIMEOUT, WAVESTEP, Transcript


def test_following_the_tutorial(tmp_path):
    lines = re.findall(r"^    (.*)", (ROOT / "docs/tutorial.md").read_text(), re.M)
    typed = [re.sub(r"^(\$|\(wavestep\)) ", "", line) for line in lines]
    script = "\n".join(text for text, line in zip(typed, lines) if text != line)
    shown = [line for text, line in zip(typed, lines) if text == line]

    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    done = subprocess.run(["bash"], input=script + "\n", cwd=tmp_path, text=True, timeout=TIMEOUT,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          env={**os.environ, "PATH": f"{WAVESTEP.parent}:{os.environ['PATH']}"})
    assert len(shown) > 20
    Transcript(done.stdout, done.returncode).expect(*shown)

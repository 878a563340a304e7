"""Running the manual's `sh` and `python` blocks as they stand."""

import re
import subprocess
from contextlib import chdir

from tests.conftest import ROOT


def blocks_of(page):
    """Each one's language and code."""
    return re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def run_block(language, code, folder):
    """What a shell block prints, or the variables that a Python block sets."""
    if language == "python":
        with chdir(folder):
            exec(code, variables := {"__name__": "__main__"})
        return variables
    command = ["bash", "-euo", "pipefail", "-c", code]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, code + done.stderr
    return done.stdout

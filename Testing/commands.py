"""The command line, in a process of its own."""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def run(*arguments, status=0):
    command = [sys.executable, "-m", "RadiomicsHCCLib", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, stdin=subprocess.DEVNULL)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def run_json(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


def diameter(start, end):
    return "--diameter=" + ",".join(map(repr, (*start, *end)))

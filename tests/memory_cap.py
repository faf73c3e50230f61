"""Runs code in a process that may take only so much more memory than it has after its set-up."""

import subprocess
import sys

import pytest

_CAP = """
import resource
with open("/proc/self/statm") as sizes:
    cap = int(sizes.read().split()[0]) * resource.getpagesize() + ({megabytes} << 20)
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
"""


def lines_printed(setup, code, megabytes, *arguments):
    if sys.platform != "linux":
        pytest.skip("needs /proc and a limit on address space")
    command = [sys.executable, "-c", setup + _CAP.format(megabytes=megabytes) + code, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()

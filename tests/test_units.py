"""Runs the C unit tests, which the build leaves beside the program."""

import subprocess

import emulator
import pytest
from support import MCUPERF


@pytest.mark.parametrize("name", sorted(p.stem for p in emulator.ROOT.glob("tests/unit/test_*.c")))
def test_unit(name):
    result = subprocess.run([MCUPERF.parent / name], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr

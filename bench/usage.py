"""The time and memory that a command takes."""

import subprocess
import time
from pathlib import Path
from typing import NamedTuple, Optional


class Usage(NamedTuple):
    seconds: float
    processor_seconds: float
    kilobytes: int  # resident, at the peak


def usage_of(*command: object, cwd: Optional[Path] = None) -> Usage:
    """GNU time's own small process starts the command, so none of our memory counts as its."""
    start = time.perf_counter()
    result = subprocess.run(["/usr/bin/time", "-f", "%U %S %M", *map(str, command)], cwd=cwd,
                            check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    seconds = time.perf_counter() - start
    user, system, kilobytes = result.stderr.split()[-3:]
    return Usage(seconds, float(user) + float(system), int(kilobytes))

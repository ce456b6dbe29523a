"""Times `mcuperf report` beside `perf report`."""

import os
import random
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import judge
from emulator import mcuperf_path, output_of
from usage import usage_of

PERF_SECONDS = 12


@dataclass
class Timing:
    samples: int
    seconds: float
    kilobytes: int

    @property
    def nanoseconds_a_sample(self) -> float:
        return 1e9 * self.seconds / self.samples


def best_of_five(samples: int, *command: object) -> Timing:
    best = min(usage_of(*command) for _ in range(5))
    return Timing(samples, best.seconds, best.kilobytes)


def time_mcuperf(run: Path, samples: int) -> Timing:
    """Imports timed addresses, drawn at random as often as they were sampled in `run`."""
    rows = judge.report(run / "mcuperf.data", "--by", "address")["rows"]
    addresses = random.Random(1).choices([row["name"].split()[0] for row in rows],
                                         [row["self"] for row in rows], k=samples)
    listing, recording = run / "addresses.txt", run / "imported.data"
    with listing.open("w") as out:
        out.writelines(f"{i / 10000:.4f} {address}\n" for i, address in enumerate(addresses))
    subprocess.run([mcuperf_path(), "import", listing, run / "firmware.elf", "-o", recording],
                   check=True, capture_output=True)
    listing.unlink()
    return best_of_five(samples, mcuperf_path(), "report", "-i", recording)


def time_perf(run: Path) -> Timing:
    """Gives perf about a million timed samples of mcuperf itself, so that its start-up is small."""
    data = run / "perf.data"
    busy = f'end=$(($(date +%s) + {PERF_SECONDS})); while [ $(date +%s) -lt $end ]; do "$@"; done'
    recorded = subprocess.run(
        ["perf", "record", "-e", "cpu-clock:u", "-c", "10000", "-N", "-o", data, "--", "sh", "-c",
         busy, "sh", mcuperf_path(), "report", "-i", run / "imported.data"],
        check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True,
        env={**os.environ, "LC_ALL": "C"})
    found = re.search(r"\((\d+) samples\)", recorded.stderr)
    if not found:
        raise RuntimeError(f"perf record did not give a count of samples: {recorded.stderr}")
    return best_of_five(int(found[1]), "perf", "report", "--stdio", "--sort", "symbol", "-i", data)


def perf_version() -> str:
    return output_of("perf", "--version").strip()

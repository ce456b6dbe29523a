"""Measures halting through a GDB server: its rate beside gdb's own, and its accuracy."""

import subprocess
import time
from collections import Counter
from pathlib import Path
from typing import Any, Iterator

import emulator
import gdb_servers
import judge
import probe_sim
from workloads import Workload

SECONDS = 5


def build(workload: Workload, board: emulator.Board, out: Path) -> Path:
    """It runs for longer than any measurement."""
    return emulator.build(board, out, workload.sources,
                          emulator.Options(cflags=workload.cflags("-O2", 1000), stacks="0"))


def record(elf: Path, server: gdb_servers.Server, hz: int, seconds: int) -> Any:
    recording = elf.with_name("halts.data")
    subprocess.run([emulator.mcuperf_path(), "record", elf, "--from", server.source, "--method",
                    "halt", "-g", "-F", str(hz), "-d", f"{seconds}s", "-o", recording],
                   check=True, capture_output=True)
    return judge.quiet_report(recording)


def our_rate(elf: Path) -> float:
    """Complete stacks a second, when asked for more than there is time for."""
    with gdb_servers.qemu(elf) as server:
        result = record(elf, server, 20_000, SECONDS)
    return float(result["samples"] - result["incomplete"]) / SECONDS


def gdb_rate(elf: Path) -> float:
    """Of one gdb that stays connected, and is driven through its machine interface."""
    with gdb_servers.qemu(elf) as server, subprocess.Popen(
            ["gdb-multiarch", "-q", "-nx", "--interpreter=mi", elf], stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, text=True, bufsize=1) as gdb:

        def run(command: str, awaited: str) -> None:
            assert gdb.stdin and gdb.stdout
            gdb.stdin.write(f"{command}\n")
            next(line for line in gdb.stdout if line.startswith(awaited))

        run("-gdb-set mi-async on", "^done")
        run(f"-target-select remote 127.0.0.1:{server.port}", "^connected")
        stacks, start = 0, time.monotonic()
        while time.monotonic() - start < SECONDS:
            run("-exec-continue", "*running")
            run("-exec-interrupt", "*stopped")
            run("-stack-list-frames", "^")
            stacks += 1
        gdb.kill()
    return stacks / SECONDS


def accuracy(elf: Path, runs: int = 4) -> list[str]:
    """Samples, the worst error of a share, and how many intervals hold the truth."""
    def judged() -> Iterator[tuple[int, float, bool]]:
        with gdb_servers.rp2040js(elf) as server:
            result = record(elf, server, 500, 20)
        truth: Counter[str] = probe_sim.counts_by_function(elf, server.counts)
        for row in result["rows"]:
            share = 100 * truth[row["name"]] / truth.total()
            low, high = row["self_interval"]
            if share >= 0.5:
                yield result["samples"], abs(row["self_percent"] - share), low <= share <= high

    samples, errors, covered = zip(*(row for _ in range(runs) for row in judged()))
    return [f"{min(samples):,}", f"{max(errors):.2f}", f"{sum(covered)} of {len(covered)}"]

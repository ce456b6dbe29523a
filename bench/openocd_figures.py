"""Measures `mcuperf record --from openocd` on the simulated probe, beside OpenOCD's `profile`.

Both run on the real clock, through the same server, so a busy machine lowers them.
"""

import json
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

import emulator
from openocd_server import Server, serve
from probe_sim import Simulation

HEADINGS = ["Set-up", "mcuperf", "With --fast", "OpenOCD's profile", "Samples that profile took"]
SECONDS = 2
RUNS = 3
SET_UPS = [
    ("Cortex-M4, CMSIS-DAP, full speed", Simulation("cmsis-dap", "cortex-m4", "fs"), True),
    ("Cortex-M4, CMSIS-DAP, high speed", Simulation("cmsis-dap", "cortex-m4", "hs"), True),
    ("RP2040, CMSIS-DAP, full speed", Simulation("cmsis-dap", "rp2040", "fs"), True),
    ("ESP32-S3, USB-JTAG", Simulation("esp-usb-jtag", "esp32s3"), False),
    ("ESP32-C3, USB-JTAG", Simulation("esp-usb-jtag", "esp32c3"), False)]


def mcuperf(*arguments: object) -> str:
    return subprocess.run(list(map(str, [emulator.mcuperf_path(), *arguments])), check=True,
                          capture_output=True, text=True).stdout


def rate(server: Server, out: Path, *flags: str) -> float:
    """Samples a second, over all cores."""
    recording = out / "openocd.data"
    mcuperf("record", "--from", server.source, "-d", f"{SECONDS}s", "-o", recording, *flags)
    report = json.loads(mcuperf("report", "-i", recording, "--format", "json"))
    return float(report["samples"] / SECONDS)


def profile(server: Server, out: Path) -> tuple[float, int]:
    """Its rate, and how many samples it took. It halts any core but a Cortex-M."""
    said = server.ask(f"set start [ms]; set log [capture {{profile {SECONDS} {{{out}/gmon.out}}}}];"
                      'return "$log took [expr {[ms] - $start}] ms"')
    found = re.search(r"(\d+) samples.*took (\d+) ms", said, re.S)
    if not found:
        raise RuntimeError(f"OpenOCD did not profile:\n{said}")
    return int(found[1]) * 1000 / int(found[2]), int(found[1])


def row(name: str, simulation: Simulation, can_be_fast: bool) -> list[str]:
    def ours(*flags: str) -> str:
        return f"{statistics.median(rate(server, out, *flags) for _ in range(RUNS)):,.0f}"

    with tempfile.TemporaryDirectory() as directory, serve(simulation) as server:
        out = Path(directory)
        usual, fast = ours(), ours("--fast") if can_be_fast else "-"
        theirs, count = sorted(profile(server, out) for _ in range(RUNS))[RUNS // 2]
    return [name, usual, fast, f"{theirs:,.0f}", f"{count:,}"]


def rows() -> list[list[str]]:
    """Under HEADINGS: samples a second at 10 MHz, each the median of RUNS runs."""
    return [row(*set_up) for set_up in SET_UPS]

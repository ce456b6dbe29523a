"""Measures `mcuperf record` on the simulated probe, beside OpenOCD."""

import math
import re
import subprocess
from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Sequence

import emulator
import judge
import probe_sim
from probe_sim import Simulation

TRACE_INSTRUCTIONS = 8_000_000
TWO_CORES = {"rp2040", "rp2350", "esp32s3"}


@dataclass
class Link:
    name: str
    simulation: Simulation
    khz: int
    flags: Sequence[str] = ()


def dap(name: str, usb: str, mhz: int, *flags: str, chip: str = "cortex-m4",
        probe: str = "cmsis-dap") -> Link:
    return Link(f"{name}, {mhz} MHz", Simulation(probe, chip, usb), mhz * 1000, flags)


FTDI = ["--from", "ftdi:esp-prog", "--chip"]
MAIN_LINKS = [
    dap("CMSIS-DAP, full speed", "fs", 10), dap("CMSIS-DAP, full speed", "fs", 20),
    dap("CMSIS-DAP, high speed", "hs", 30),
    Link("Espressif USB-JTAG, 40 MHz", Simulation("esp-usb-jtag", "esp32s3"), 40000),
    Link("FT2232H, 15 MHz", Simulation("ft2232h", "esp32s3"), 15000, [*FTDI, "esp32s3"])]
OTHER_LINKS = [
    dap("CMSIS-DAP, full speed, a host that works in 1 ms frames", "fs1ms", 10),
    dap("CMSIS-DAP v1 (HID)", "fs", 10, probe="cmsis-dap-hid"),
    dap("Cortex-M4 with --tasks, full speed", "fs", 10, "--tasks"),
    dap("RP2040, full speed", "fs", 10, chip="rp2040"),
    dap("RP2350, full speed", "fs", 10, chip="rp2350"),
    dap("Cortex-A9, full speed", "fs", 10, chip="cortex-a9"),
    dap("Cortex-A53, full speed", "fs", 10, chip="cortex-a53"),
    Link("ESP32-C3, USB-JTAG, 40 MHz", Simulation("esp-usb-jtag", "esp32c3"), 40000),
    Link("ESP32-C3, FT2232H, 15 MHz", Simulation("ft2232h", "esp32c3"), 15000, [*FTDI, "esp32c3"])]


class Replay:
    """A firmware with a trace of it. A second core follows the trace backwards."""

    def __init__(self, elf: Path) -> None:
        self.elf, self.out = elf, elf.parent
        self.traces = self.out / "trace.bin", self.out / "trace1.bin"
        self.recording = self.out / "probe.data"
        probe_sim.record_trace(emulator.BOARDS["cortex-m3"], elf, self.traces[0],
                               TRACE_INSTRUCTIONS)
        self.pcs = array("I", self.traces[0].read_bytes())
        self.memory = probe_sim.write_memory(elf, self.out)
        self.replay(self.pcs)

    def replay(self, pcs: Sequence[int]) -> None:
        probe_sim.write_words(self.traces[0], pcs)
        probe_sim.write_words(self.traces[1], pcs[::-1])

    def record(self, link: Link, seconds: float, *wrapper: object) -> str:
        """Gives what was written to standard error."""
        simulation = replace(link.simulation, memory=self.memory, trace=self.traces[0],
                             trace1=self.traces[1] if link.simulation.chip in TWO_CORES else None)
        command = [*wrapper, emulator.mcuperf_path(), "record", self.elf, "-o", self.recording,
                   "--clock", f"{link.khz}kHz", "-d", f"{seconds}s", *link.flags,
                   "--force"]  # an ESP chip replays Arm code too
        return subprocess.run(list(map(str, command)), env=simulation.environment(), check=True,
                              stderr=subprocess.PIPE, text=True).stderr

    def rate(self, link: Link, seconds: float = 5) -> float:
        self.record(link, seconds)
        return float(judge.quiet_report(self.recording)["samples"] / seconds)

    def bytes_a_sample(self, link: Link) -> float:
        """Of a longer recording over a shorter, so that the embedded image does not count."""
        sizes = [(self.rate(link, seconds) * seconds, self.recording.stat().st_size)
                 for seconds in (1, 6)]
        return (sizes[1][1] - sizes[0][1]) / (sizes[1][0] - sizes[0][0])

    def worst_share(self, link: Link, samples: int) -> float:
        """In points. The trace is cut so that the recording spans a whole number of its repeats,
        which makes its counts the truth for that time."""
        seconds = samples / self.rate(link, 1)
        instructions = seconds / probe_sim.INSTRUCTION_SECONDS
        pcs = self.pcs[:round(instructions / math.ceil(instructions / len(self.pcs)))]
        self.replay(pcs)
        self.record(link, seconds)
        self.replay(self.pcs)
        truth = probe_sim.counts_by_function(self.elf, Counter(pcs))
        errors = defaultdict(float, {name: -100 * count / len(pcs)
                                     for name, count in truth.items()})
        for row in judge.quiet_report(self.recording)["rows"]:
            errors[row["name"].partition(" (")[0]] += row["self_percent"]
        return max(abs(error) for error in errors.values())

    def host_percent(self, link: Link, seconds: float = 20) -> float:
        """All the process's time on a CPU but for that in the simulator's own code."""
        data = self.out / "perf.data"
        self.record(link, seconds, "perf", "record", "-q", "-e", "cpu-clock", "-o", data)
        table = emulator.output_of("perf", "report", "-i", data, "-F", "period,dso", "--stdio")
        nanoseconds = sum(int(period) for period, dso in re.findall(r"^ *(\d+) +(\S+)", table, re.M)
                          if dso != probe_sim.MODULE.name)
        return nanoseconds / 1e7 / seconds

    def peak_kilobytes(self, link: Link, seconds: float) -> int:
        return int(self.record(link, seconds, "/usr/bin/time", "-f", "%M").split()[-1])

    def longest_halt(self, link: Link, stack_bytes: int) -> float:
        """In microseconds, by the simulator's log."""
        vectors = self.memory[min(self.memory)].read_bytes()
        sp = int.from_bytes(vectors[:4], "little") - stack_bytes
        registers = [0] * 13 + [sp, 0, int.from_bytes(vectors[4:8], "little") - 1]
        stop = probe_sim.Snapshot(registers, 1 << 24, sp, main_stack=bytes(stack_bytes))
        log = self.out / "probe.log"
        simulation = replace(link.simulation, log=log,
                             snapshots=probe_sim.write_snapshots(self.out / "stop.bin", [stop]))
        self.record(replace(link, simulation=simulation, flags=["--method", "halt", "-g"]), 5)
        return max(probe_sim.Log(log).halt_lengths())

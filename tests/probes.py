"""Runs mcuperf on the simulated probe, and holds every run to doing no harm."""

from dataclasses import dataclass
from pathlib import Path

import pytest
from probe_sim import Log, Simulation
from support import mcuperf

# All that a recording may write: DEMCR; the locks and PRCR of a Cortex-A; the record-PC unit with
# its clock and reset; and the debug modules' own control registers.
CORTEX_A_OFFSETS = {0x300, 0x310, 0xFB0}
DEBUG_REGISTERS = {
    "bus": {0xE000EDFC, 0x600CE044, 0x600C0000, 0x600C0004, 0x600C2044, 0x60096100},
    "nar": {0x42, 0x43}, "pwr": {0x08, 0x09}, "dmi": {0x10}}
# DWT_CTRL; the ITM's lock and TCR; the TPIU's CSPSR, ACPR, SPPR and FFCR.
TRACE_UNIT = {0xE0001000, 0xE0000FB0, 0xE0000E80, 0xE0040004, 0xE0040010, 0xE00400F0, 0xE0040304}
RUN_CONTROL = {0xE000EDF0, 0xE000EDF4, 0xE000ED30}  # DHCSR, DCRSR, DFSR

# A probe, a chip, and its cores.
SET_UPS = [("cmsis-dap", "cortex-m4", 1), ("cmsis-dap-hid", "cortex-m4", 1),
           ("cmsis-dap", "rp2040", 2), ("cmsis-dap", "rp2350", 2), ("cmsis-dap", "cortex-a9", 1),
           ("cmsis-dap", "cortex-a53", 1), ("esp-usb-jtag", "esp32s3", 2),
           ("esp-usb-jtag", "esp32c3", 1), ("esp-usb-jtag", "esp32c6", 1), ("ft2232h", "esp32", 2),
           ("ft2232h", "esp32s2", 1), ("ft2232h", "esp32s3", 2), ("ft2232h", "esp32c3", 1)]
on_each_set_up = pytest.mark.parametrize("probe, chip, cores", SET_UPS)
on_each_kind_of_port = pytest.mark.parametrize("probe, chip", [
    ("cmsis-dap", "cortex-m4"), ("cmsis-dap", "rp2040"), ("cmsis-dap", "cortex-a53"),
    ("esp-usb-jtag", "esp32s3"), ("ft2232h", "esp32c3")])


@dataclass
class Outcome:
    said: str
    log: Log
    console: str


def flags_for(simulation):
    """What a user of that probe and chip must type, when the image does not name the chip."""
    return [*["--from", "ftdi:esp-prog"] * (simulation.probe == "ft2232h"),
            *["--chip", simulation.chip] * (simulation.chip in ("esp32", "esp32s2", "esp32s3")),
            *["--flash-voltage", "3.3"] * (simulation.chip == "esp32")]


def is_allowed(write, simulation, controls):
    if simulation.chip.startswith("cortex-a"):
        return write.address & 0xFFF in CORTEX_A_OFFSETS
    return write.address in DEBUG_REGISTERS[write.space[:3]] | (RUN_CONTROL if controls else set())


def record(*arguments, status=0, as_typed=False, changes=(), hazards=(), writes=(), console=False,
           **settings):
    """`changes` names what may be left other than it was found, or is None if anything may."""
    simulation = Simulation(log=Path("probe.log"), **settings)
    simulation.log.write_text("")
    result = mcuperf("record", *([] if as_typed else flags_for(simulation)), *arguments,
                     status=status, env=simulation.environment())
    assert console or result.stdout == ""
    log = Log(simulation.log)
    assert set(log.hazards) <= set(hazards) and not log.resets
    assert "halt" in arguments or not log.of("halt")
    controls = "halt" in arguments or "--resume" in arguments
    writes = {*writes, *(TRACE_UNIT if "swo" in arguments else ())}
    assert [write for write in log.writes
            if write.address not in writes and not is_allowed(write, simulation, controls)] == []
    held = {"ftdi.driven"} if simulation.chip == "esp32" else set()
    assert changes is None or set(log.final) <= {*changes, *held}
    return Outcome(result.stderr, log, result.stdout)


def refusal(*arguments, status=1, **settings):
    """What a run says that must fail before it touches the output."""
    said = record("-d", "50ms", *arguments, status=status, **settings).said
    assert not Path("mcuperf.data").exists()
    return said

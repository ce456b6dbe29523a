"""Stock OpenOCD is the witness that the simulated probe speaks the real protocols."""

import re
import signal
import struct
import subprocess
import sys
from collections import Counter
from pathlib import Path

import emulator
import probe_sim
import pytest
from probe_sim import Log, Simulation, Snapshot, Step

PCSR, ICSR, DHCSR, DEMCR = 0xE000101C, 0xE000ED04, 0xE000EDF0, 0xE000EDFC
RAM = 0x20000000
ALL_ONES = 0xFFFFFFFF
LOG = Path("probe.log")
BOARD = emulator.BOARDS["cortex-m3"]

# Tcl that prints each number on a line of its own, as "=NUMBER". `ms` gives the low bits of
# the virtual wall clock.
PROCEDURES = """
poll off
proc show {values} { foreach value $values { echo =$value } }
proc peek {address {count 1}} {
    if {[catch {read_memory $address 32 $count} words]} { show -1 } else { show $words }
}
proc debugpc {tap} { irscan $tap 0x1c; drscan $tap 8 0x1e; show 0x[drscan $tap 32 0] }
proc sleep_until {time} { sleep [expr {(1700000000000 + $time - [ms]) & 0xFFFF}] }
"""


def output(commands="", khz=10000, expect="", **settings):
    return probe_sim.openocd(Simulation(log=LOG, **settings), PROCEDURES + commands, khz,
                             expect).stdout


def shown(commands, **settings):
    text = output(commands, **settings)
    assert "shutdown command invoked" in text, text
    return [int(number, 0) for number in re.findall(r"^=(\S+)$", text, re.M)]


def fixed_pc(pc, name="script"):
    return probe_sim.write_script(Path(name), [Step(1, pc=pc)])


@pytest.fixture
def pattern():
    """Six KiB of RAM, more than the address increment of any access port covers."""
    words = [i * 2654435761 % 2**32 for i in range(1536)]
    return words, {RAM: probe_sim.write_words(Path("ram.bin"), words)}


@pytest.mark.parametrize("probe", ["cmsis-dap", "cmsis-dap-hid"])
@pytest.mark.parametrize("usb", ["fs", "hs"])
@pytest.mark.parametrize("chip, core", [("cortex-m4", "Cortex-M4"), ("rp2040", "Cortex-M0+"),
                                        ("rp2350", "Cortex-M33")])
def test_openocd_examines_a_cortex_m_and_reads_its_memory(probe, usb, chip, core, pattern):
    words, memory = pattern
    settings = dict(probe=probe, usb=usb, chip=chip, memory=memory, trace=fixed_pc(0x1234))
    assert f"{core} r" in output(**settings)
    assert shown(f"peek {RAM} 1536; peek {PCSR}", **settings) == [*words, 0x1234]
    log = Log(LOG)
    assert (log.hazards, log.resets, log.of("halt"), log.reads[0]) == ([], [], [], 1)


@pytest.mark.parametrize("chip, name", [("rp2040", "rp2040"), ("rp2350", "chip")])
def test_each_of_two_arm_cores_follows_its_own_trace(chip, name):
    assert shown(f"foreach core {{1 0 1}} {{ targets {name}.core$core; peek {PCSR} }}", chip=chip,
                 trace=fixed_pc(0x100), trace1=fixed_pc(0x200, "other")) == [0x200, 0x100, 0x200]
    assert Log(LOG).reads == [1, 2]


def test_rp2040_answers_only_to_multidrop():
    assert "cannot read IDR" in output(chip="rp2040", expect="cortex-m4")


def test_openocd_finds_both_access_ports_in_the_rp2350s_rom_table():
    text = output("echo [chip.dap info root]", chip="rp2350")
    assert re.findall(r"AP # (0x[1-9]\w+)", text) == ["0x2000", "0x4000"]
    assert text.count("DWT architecture") == 2


@pytest.mark.parametrize("probe", ["esp-usb-jtag", "ft2232h"])
@pytest.mark.parametrize("chip, taps", [("esp32", ["cpu0", "cpu1"]), ("esp32s2", ["cpu"]),
                                        ("esp32s3", ["cpu0", "cpu1"])])
def test_openocd_examines_an_xtensa_and_reads_debugpc(probe, chip, taps):
    pcs = [0x400D1234, 0x40085678][:len(taps)]
    assert shown(";".join(f"debugpc {chip}.{tap}" for tap in taps), probe=probe, chip=chip,
                 trace=fixed_pc(pcs[0]), trace1=fixed_pc(pcs[-1], "other")) == pcs
    log = Log(LOG)
    assert (log.hazards, log.of("halt")) == ([], [])
    assert log.final["core0.PWRCTL"] == (0, 0x87)
    assert log.final.get("ftdi.driven") == ((0, 0x0B) if probe == "ft2232h" else None)


@pytest.mark.parametrize("probe", ["esp-usb-jtag", "ft2232h"])
def test_openocd_halts_and_resumes_an_xtensa(probe):
    assert shown("poll on; halt; show [dict values [get_reg pc]]; resume", probe=probe,
                 chip="esp32s2", trace=fixed_pc(0x40081234)) == [0x40081234]
    assert len(Log(LOG).halt_lengths()) == 1


@pytest.mark.parametrize("probe, options", [("esp-usb-jtag", []), ("esp-usb-jtag", ["empty-reads"]),
                                            ("ft2232h", [])])
@pytest.mark.parametrize("bits", [510 * 8, 8192])
def test_a_scan_longer_than_a_packet_comes_back_through_bypass(probe, options, bits):
    value = 3**bits % 2**bits
    fields = " ".join(f"8 {byte}" for byte in value.to_bytes(bits // 8, "little"))
    read = shown("irscan esp32s2.cpu 0x1f;"
                 f"foreach byte [drscan esp32s2.cpu {fields}] {{ show 0x$byte }}",
                 probe=probe, chip="esp32s2", options=options)
    assert int.from_bytes(bytes(read), "little") == value * 2 % 2**bits


@pytest.mark.parametrize("level", [0, 1])
def test_the_log_has_the_level_at_which_tdi_was_left(level):
    output(f"irscan esp32s2.cpu 0x1f; drscan esp32s2.cpu 8 {0xFF * level} -endstate DRPAUSE;"
           "sleep_until 200", probe="ft2232h", chip="esp32s2")
    before_the_pause = [entry for entry in Log(LOG).of("tdi") if entry.microseconds < 100_000]
    assert before_the_pause[-1].words == (str(level),)


@pytest.mark.parametrize("probe", ["esp-usb-jtag", "ft2232h"])
@pytest.mark.parametrize("chip, register", [("esp32c3", 0x600CE048), ("esp32c6", 0x600C2048)])
@pytest.mark.parametrize("options", [[], ["dmi-idle=5"]])
def test_openocd_reads_a_risc_v_through_its_system_bus(probe, chip, register, options, pattern):
    words, memory = pattern
    assert shown(f"peek {RAM} 1536; peek {register}", probe=probe, chip=chip, options=options,
                 memory=memory, trace=fixed_pc(0x42001234)) == [*words, 0x42001234]


def test_the_record_register_needs_its_clock_before_it_can_be_enabled():
    enable = "mww 0x600c2044 3; peek 0x600c2048"
    assert shown(f"{enable}; mww 0x60096100 1; peek 0x600c2048; {enable}", probe="esp-usb-jtag",
                 chip="esp32c6", options=["record-off"], trace=fixed_pc(0x1234)) == [0, 0, 0x1234]
    assert Log(LOG).final["record.enable"] == (0, 3)


@pytest.mark.parametrize("chip, name", [("cortex-a9", "Cortex-A9"), ("cortex-a53", "Cortex-A53")])
def test_openocd_finds_a_cortex_a_through_its_rom_tables(chip, name):
    text = output("echo [chip.dap info 1]", chip=chip, options=["two-cores"])
    assert text.count(f"{name} Debug") == 2


@pytest.mark.parametrize("options, sample", [([], 0x1005), (["arm-state"], 0x1008)])
def test_dbgpcsr_has_the_offset_of_the_instruction_set(options, sample):
    assert shown("peek 0x80090084", chip="cortex-a9", options=options,
                 trace=fixed_pc(0x1000)) == [sample]


UNLOCK = "mww 0x80090fb0 0xc5acce55; mww 0x80090300 0;"


@pytest.mark.parametrize("before, options, sample, hazard", [
    (UNLOCK + "read_memory 0x80090314 32 1;", [], 0x1000, None),
    (UNLOCK, [], 0x1000, "without a look"),
    ("", [], -1, "locked"),
    ("", ["core-off"], -1, "powered down"),
])
def test_a_careless_read_of_edpcsr_is_a_hazard(before, options, sample, hazard):
    assert shown(before + "peek 0x800900a0", chip="cortex-a53", options=options,
                 trace=fixed_pc(0x1000)) == [sample]
    assert [hazard in line for line in Log(LOG).hazards] == [True] * bool(hazard)


def test_the_default_pc_is_the_time():
    pc, = shown(f"sleep_until 500; peek {PCSR}")
    assert 500_000 <= probe_sim.stamp_microseconds(pc) <= 501_500


def test_a_script_sets_state_exception_and_memory_and_repeats():
    script = probe_sim.write_script(Path("script"), [
        Step(100_000, pc=0x100, writes={RAM: 1}), Step(100_000, "sleep", pc=0x200),
        Step(100_000, "secure", exception=15, writes={RAM: 2})])
    read = shown(f"foreach time {{50 150 250 3050}} {{ sleep_until $time; peek {PCSR};"
                 f"peek {ICSR}; peek {RAM};"
                 f"show [expr {{[read_memory {DHCSR} 32 1] >> 18 & 1}}] }}",
                 trace=script)
    assert read == [0x100, 0, 1, 0, 0x200, 0, 1, 1, ALL_ONES, 15, 2, 0, 0x100, 0, 1, 0]


def test_openocds_profile_of_a_trace_has_its_shares():
    trace = probe_sim.write_words(Path("trace"), [0x100] * 757 + [0x102] * 252)
    output("profile 2 gmon.out 0x100 0x104", trace=trace)
    first, second = struct.unpack("<2H", Path("gmon.out").read_bytes()[-4:])
    assert first / (first + second) == pytest.approx(0.75, abs=0.02)


def test_pcsr_needs_trcena():
    assert shown(f"mww {DEMCR} 0; peek {PCSR}", trace=fixed_pc(0x100)) == [0]


def test_halts_present_the_snapshots_in_turn_and_are_logged():
    snapshots = [Snapshot([*range(13), RAM, 0, pc], 1 << 24, RAM,
                          main_stack=struct.pack("<I", ~pc & 255))
                 for pc in (0x10, 0x20)]
    read = shown(f"poll on; foreach i {{1 2 3}} {{ halt; show [dict values [get_reg pc]];"
                 f"peek {RAM}; peek {PCSR}; resume }}; halt",
                 snapshots=probe_sim.write_snapshots(Path("snapshots"), snapshots))
    assert read == [0x10, 0xEF, ALL_ONES, 0x20, 0xDF, ALL_ONES, 0x10, 0xEF, ALL_ONES]
    log = Log(LOG)
    assert len(log.halt_lengths()) == 3
    assert log.final["core0.halted"] == (0, 1)


def test_the_log_has_every_write_and_what_was_left_changed(pattern):
    assert shown(f"mwb {RAM + 1} 0xab; peek {RAM}", memory=pattern[1]) == [0xAB00]
    log = Log(LOG)
    to_memory = [(write.address, write.value) for write in log.writes if write.address < 0xE0000000]
    assert to_memory == [(RAM + 1, 0xAB00)]
    assert log.final == {"core0.DHCSR": (0, 1), "core0.DEMCR": (0, 1 << 24)}
    output(options=["debugger"])
    assert Log(LOG).final == {}


def test_a_reset_by_the_debugger_is_logged():
    output("poll on; reset run")
    assert Log(LOG).resets == ["AIRCR"]


@pytest.mark.parametrize("event", ["wait", "fault", "parity"])
def test_openocd_meets_an_injected_error_and_recovers(event):
    read = shown(f"peek {PCSR}; sleep_until 200; peek {PCSR}; sleep 20; peek {PCSR}",
                 events=[f"{event}@100"], trace=fixed_pc(0x100))
    assert tuple(read) == (0x100, -1, 0x100)


@pytest.mark.parametrize("event", ["poweroff", "unplug"])
def test_nothing_answers_after(event):
    assert shown(f"peek {PCSR}; sleep_until 200; peek {PCSR}; peek {PCSR}", events=[f"{event}@100"],
                 trace=fixed_pc(0x100)) == [0x100, -1, -1]


@pytest.mark.parametrize("probe, chip, event, message", [
    ("cmsis-dap", "cortex-m4", "reset", "external reset detected"),
    ("cmsis-dap", "cortex-m4", "halt", "halted due to breakpoint"),
    ("esp-usb-jtag", "esp32s2", "reset", "Core was reset"),
    ("ft2232h", "esp32s2", "halt", "break instruction"),
    ("esp-usb-jtag", "esp32c3", "reset", "unexpectedly reset"),
])
def test_openocd_notices_what_the_core_does_by_itself(probe, chip, event, message):
    text = output("poll; poll; echo BEFORE; sleep_until 600; poll; poll", probe=probe, chip=chip,
                  events=[f"{event}@500"])
    assert message in text.partition("BEFORE")[2]
    assert Log(LOG).resets == []


@pytest.mark.parametrize("settings, message", [
    (dict(chip="none", expect="cortex-m4"), "cannot read IDR"),
    (dict(chip="none", expect="esp32", probe="ft2232h"), "all ones"),
    (dict(options=["locked"]), "Failed to read memory"),
    (dict(options=["denied"]), "unable to find a matching CMSIS-DAP"),
    (dict(options=["busy"]), "could not claim interface"),
])
def test_openocd_cannot_examine_a_bad_set_up(settings, message):
    text = output(**settings)
    assert "processor detected" not in text
    assert message in text


@pytest.mark.parametrize("probe, chip, identity", [("cmsis-dap", "cortex-m4", "DPIDR 0x2ba01477"),
                                                   ("ft2232h", "esp32", "found: 0x120034e5")])
def test_a_chip_is_identified_only_up_to_its_fastest_clock(probe, chip, identity):
    settings = dict(probe=probe, chip=chip, options=["max-clock=5000000"])
    assert identity in output(khz=5000, **settings)
    assert identity not in output(khz=6000, **settings)


def test_a_signal_comes_at_its_time():
    program = "import ctypes; c = ctypes.CDLL(None); c.libusb_init(None); c.usleep(900000)"
    result = subprocess.run([sys.executable, "-c", program],
                            env=Simulation(events=["sigterm@250"], log=LOG).environment())
    assert result.returncode == -signal.SIGTERM
    assert Log(LOG).entries == [probe_sim.Entry(250_000, "event", ("sigterm",))]


@pytest.mark.parametrize("usb, khz, rate", [("fs1ms", 10000, 5900), ("fs", 1000, 15300),
                                            ("fs", 10000, 48800), ("fs", 20000, 49300),
                                            ("hs", 30000, 47600)])
def test_openocds_rate_is_that_of_the_timing_model(usb, khz, rate):
    assert probe_sim.openocd_profile_rate(Simulation(usb=usb), khz) == pytest.approx(rate, rel=0.02)


def test_virtual_runs_repeat_exactly():
    first, second = (shown(f"peek {PCSR}; sleep 3; peek {PCSR}") for _ in range(2))
    assert first == second


def test_a_recorded_trace_has_the_counts_of_the_plugin(run):
    out = run("calls.c", "-DROUNDS=10", record=False)
    truth = Counter()
    for line in (out / "truth.folded").read_text().splitlines():
        stack, count = line.rsplit(" ", 1)
        truth[stack.split(";")[-1]] += int(count)
    counts = probe_sim.record_trace(BOARD, out / "firmware.elf", Path("trace"))
    traced = probe_sim.counts_by_function(out / "firmware.elf", counts)
    assert Path("trace").stat().st_size == 4 * sum(counts.values())
    for name in "spin", "recurse", "switcher", "in_ram", "main":
        assert traced[name] == truth[name] > 0


def test_snapshots_and_memory_of_a_real_run_reach_openocd(tmp_path):
    elf = emulator.build(BOARD, tmp_path, [emulator.ROOT / "tests/firmware/calls.c"],
                         emulator.Options(cflags="-O2 -DROUNDS=100000000"))
    snapshots = probe_sim.take_snapshots(BOARD, elf, 3)
    starts = {name: start for start, _, name in emulator.functions_of(elf)}
    read = shown("poll on; peek 4; foreach i {1 2 3} { halt;"
                 "peek [dict get [get_reg sp] sp]; resume }",
                 memory=probe_sim.write_memory(elf, tmp_path),
                 snapshots=probe_sim.write_snapshots(Path("snapshots"), snapshots))
    assert read == [starts["Reset_Handler"] | 1,
                    *(struct.unpack_from("<I", s.main_stack)[0] for s in snapshots)]
    # Every stack has at its far end the return address into the reset handler.
    _, end, _ = next(f for f in emulator.functions_of(elf) if f[2] == "Reset_Handler")
    for snapshot in probe_sim.take_snapshots(BOARD, elf, 5, stack_bytes=8192):
        assert any(starts["Reset_Handler"] < word <= end + 1
                   for word, in struct.iter_unpack("<I", snapshot.main_stack))

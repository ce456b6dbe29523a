"""record --method swo: on the simulated probe, through UART adapters and through OpenOCD."""

import os
import re
import struct
import subprocess
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import probe_sim
import pytest
from probe_sim import Log, Simulation, Step, write_script
from probes import TRACE_UNIT, record, refusal
from support import column, complaint, mcuperf, report, samples_so_far, start, wait_until
from swo_streams import ENTER, OVERFLOW, exception, samples, text
from test_links import Pty
from test_openocd import bench

SWO = ["--method", "swo"]
ACPR, FFCR = 0xE0040010, 0xE0040304
A, B, C = 0x08000100, 0x08000200, 0x08000300
PIN = Path("pin.swo")


def by_swo(*arguments, options=(), seconds=0.5, **settings):
    return record(*SWO, "-d", f"{seconds}s", *arguments, options=["swo", *options], **settings)


def three_parts():
    return write_script(Path("script"), [Step(499, pc=A), Step(301, pc=B, exception=16 + 7),
                                         Step(197, "sleep", pc=C)])


def shares(key):
    result = report("--by", key)
    return {name.split(" 0x")[0]: pytest.approx(count / result["samples"], abs=0.02)
            for name, count in column(result).items()}


def recorded_pcs():
    return Counter({int(name, 16): count
                    for name, count in column(report("--by", "address")).items()})


def sent_pcs(data):
    """Of a pin that carried nothing but samples."""
    packets = list(struct.iter_unpack("<BI", data[:len(data) // 5 * 5]))
    assert {header for header, _ in packets} == {0x17}
    return [pc for _, pc in packets]


def assert_recorded_what_was_sent_from_the_start():
    recorded = recorded_pcs()
    assert recorded == Counter(sent_pcs(PIN.read_bytes())[:recorded.total()])


@pytest.mark.parametrize("probe, usb", [("cmsis-dap", "fs"), ("cmsis-dap", "fs1ms"),
                                        ("cmsis-dap", "hs"), ("cmsis-dap-hid", "fs")])
def test_each_link_gets_a_period_that_it_can_carry(probe, usb):
    said = by_swo(probe=probe, usb=usb, swo=PIN, seconds=1).said
    result = report()
    assert "64MHz (measured)" in said and f"{result['rate_hz']:,} a second" in said
    assert result["lost"] == 0 and result["samples"] == pytest.approx(result["rate_hz"], rel=0.02)
    assert result["seconds"] == pytest.approx(1, abs=0.02) and result["own_cost_percent"] == 0
    assert_recorded_what_was_sent_from_the_start()


def test_shares_are_those_of_the_script():
    by_swo(trace=three_parts())
    assert shares("address") == {"0x08000100": 0.5, "0x08000200": 0.3, "[asleep]": 0.2}
    assert shares("context") == {"[unknown]": 0.8, "[asleep]": 0.2}


def test_tasks_turns_exception_trace_on():
    assert "not a kernel's tasks" in by_swo("--tasks", trace=three_parts()).said
    pairs = {(row["context"], row["address"]) for row in report("--by", "context,address")["rows"]
             if not row["context"].startswith("[")}
    assert pairs == {("thread", "0x08000100"), ("IRQ 7", "0x08000200")}
    assert shares("context")["IRQ 7"] == 0.3


def test_too_many_exceptions_are_told_as_overflows():
    by_swo("--tasks", seconds=0.05, trace=write_script(Path("script"), [
        Step(17, pc=A), Step(20, pc=B, exception=15)]))
    assert report()["lost"] > 0 and "overflows in the chip" in mcuperf("report").stdout


def test_exceptions_that_leave_no_room_for_samples_are_named():
    Path("full.swo").write_bytes((exception(ENTER, 15) + OVERFLOW) * 1000)
    assert "crowd them out" in complaint("import", "--format", "swo", "full.swo")


@pytest.mark.parametrize("rate, cycles", [(10000, 6144), (3000, 16384), (80000, 832)])
def test_a_rate_is_met_by_the_nearest_period(rate, cycles):
    said = by_swo("-F", rate, "--swo-baud", "5.333M", usb="hs", seconds=0.2, swo=PIN).said
    assert f"every {cycles:,} cycles" in said and "nearest to -F" in said
    pcs = sent_pcs(PIN.read_bytes())  # each tells its microsecond
    assert (pcs[500] - pcs[0]) / 2 / 500 == pytest.approx(cycles / 64, abs=0.01)


@pytest.mark.parametrize("core_hz", [8_000_000, 25_000_000, 72_000_000, 168_000_000, 550_000_000])
def test_the_clock_is_measured_and_both_ends_agree_on_a_baud_rate(core_hz):
    said = by_swo(options=[f"core-clock={core_hz}"], swo=PIN, seconds=0.2).said
    assert f"of {core_hz // 1000000}MHz (measured)" in said
    assert_recorded_what_was_sent_from_the_start()


def test_a_trace_clock_apart_from_the_cores_must_be_given():
    apart = ["swo", "trace-clock=16000000"]
    assert re.search(r"(100.0|99.\d)% of .* baud rate is probably wrong.*--trace-clock",
                     refusal(*SWO, options=apart), re.S)
    by_swo("--trace-clock", "16MHz", options=apart)
    assert report()["samples"] == pytest.approx(report()["rate_hz"] / 2, rel=0.02)


def test_the_firmwares_console_goes_on_in_its_frames():
    outcome = by_swo(options=["itm-console"], console=True, trace=three_parts())
    assert outcome.console.splitlines()[:45] == ["tick"] * 45
    assert all(write.value & 2 for write in outcome.log.writes if write.address == FFCR)
    assert shares("address") == {"0x08000100": 0.5, "0x08000200": 0.3, "[asleep]": 0.2}


@pytest.mark.parametrize("options", [[], ["itm-console"]])
@pytest.mark.parametrize("event, resets", [("reset@400", 1), ("overwrite@400", 0)])
def test_it_sets_up_again_and_then_leaves_the_cycle_counter_running(event, resets, options):
    outcome = by_swo(events=[event], seconds=1, options=options, console=True,
                     changes=["core0.DWT_CTRL", "core0.DEMCR", "core0.ITM_TCR"])
    result = report()
    assert result["resets"] == resets and "will be left running" in outcome.said
    assert result["samples"] > 0.9 * result["rate_hz"]
    assert outcome.log.final["core0.DWT_CTRL"] == (0x40000000, 0x40000001)
    has_opened_a_port = not resets and not options
    assert outcome.log.final.get("core0.ITM_TCR") == ((0, 0x10001) if has_opened_a_port else None)


@pytest.mark.parametrize("event", ["sigint", "sigterm", "fault", "wait", "parity"])
def test_a_signal_or_a_fault_leaves_the_chip_as_it_was(event):
    by_swo(events=[f"{event}@400"], swo=PIN)
    assert report()["samples"] > 1000
    assert recorded_pcs() <= Counter(sent_pcs(PIN.read_bytes()))


@pytest.mark.parametrize("event, cause", [("unplug", "unplugged"),
                                          ("poweroff", "stopped answering")])
def test_the_recording_outlives_the_probe_or_the_chip(event, cause):
    assert cause in by_swo(events=[f"{event}@400"], status=1, changes=None).said
    assert report()["samples"] > 1000


def test_a_core_that_halts_is_told_of():
    said = by_swo(events=["halt@400"]).said
    assert "the core has halted" in said and "of the samples that were due" in said


def test_what_a_probe_drops_is_counted_as_lost():
    """A look at a busy core, on so slow a wire, outlasts the probe's buffer."""
    by_swo("-F", "91000", "--swo-baud", "5.333M", "--clock", "100kHz", swo=PIN, seconds=1,
           events=[f"wait@{at}" for at in range(1000, 9000, 200)])
    result = report()
    assert result["lost"] > 0 and recorded_pcs() <= Counter(sent_pcs(PIN.read_bytes()))
    assert result["samples"] + result["lost"] == pytest.approx(result["rate_hz"], rel=0.1)


@pytest.mark.parametrize("flags, settings, cause", [
    ([], {}, "Raspberry Pi Debug Probe has no SWO input, but it has a UART"),
    ([], {"probe": "cmsis-dap-hid"}, "DAPLink CMSIS-DAP has no SWO input"),
    ([], {"chip": "rp2040"}, "M0+, M1 or M23, which has no SWO"),
    ([], {"chip": "rp2350"}, "no TPIU"),
    ([], {"chip": "cortex-a9"}, "has no SWO, which is for Cortex-M"),
    ([], {"probe": "esp-usb-jtag", "chip": "esp32c3"}, "esp32c3 has no SWO"),
    ([], {"options": ["swo", "no-trace"]}, "built without trace packets"),
    ([], {"options": ["swo", "no-swo-pin"]}, "nothing came from the SWO pin"),
    (["-F", "1000"], {"options": ["swo"]}, "give 3,906 to 31,250 samples a second"),
    (["-F", "62500"], {"options": ["swo"]}, "give 3,906 to 31,250 samples a second"),
    (["--swo-baud", "115200"], {"options": ["swo"]}, "keeps up with 217,000 baud"),
    (["--swo-baud", "32M"], {"options": ["swo"]}, "listen at 6,000,000")])
def test_what_cannot_work_is_refused(flags, settings, cause):
    assert cause in refusal(*SWO, *flags, **settings)


@pytest.mark.parametrize("flags, cause", [
    ([*SWO, "-g"], "SWO gives no call stacks"), (["--trace-clock", "8M"], "only for --method swo"),
    (["--method", "pc", "--swo", "serial:x@1"], "only for --method swo"),
    ([*SWO, "--swo", "serial:x"], "not serial:DEVICE@BAUD"),
    ([*SWO, "--swo", "serial:x@1M", "--swo-baud", "1M"], "does not go with"),
    ([*SWO, "--from", "serial:x", "-F", "1000"], "-F is only for"),
    ([*SWO, "--from", "serial:x", "--tasks"], "--tasks is only for"),
    ([*SWO, "--from", "serial:x", "--trace-clock", "8M"], "--trace-clock is only for"),
    ([*SWO, "--from", "file:x"], "import --format swo")])
def test_a_flag_that_cannot_be_honoured_is_refused(flags, cause):
    assert cause in complaint("record", *flags, status=2, env=Simulation().environment())


@contextmanager
def adapter_on_the_pin():
    """Gives its device. What it carries is kept in PIN."""
    port = Pty()
    os.mkfifo("wire")
    with open(os.open("wire", os.O_RDWR), "rb") as wire, \
            subprocess.Popen(["tee", PIN], stdin=wire, stdout=port.board) as copier:
        try:
            yield port.path
        finally:
            copier.kill()
            port.unplug()


def test_a_uart_adapter_listens_beside_a_probe_without_swo():
    with adapter_on_the_pin() as device:
        log = record(*SWO, "--swo", f"serial:{device}@500000", "--trace-clock", "64MHz", "-d", "1s",
                     clock="real", swo=Path("wire")).log
    assert [write.value for write in log.writes if write.address == ACPR] == [127, 0]
    recorded = recorded_pcs()
    assert recorded and recorded <= Counter(sent_pcs(PIN.read_bytes()))


def test_an_adapter_whose_rate_the_chip_cannot_make_is_refused():
    with adapter_on_the_pin() as device:
        said = refusal(*SWO, "--swo", f"serial:{device}@3000000", options=["core-clock=8000000"])
    assert "send at 2,666,666 baud, and the receiver listen at 3,000,000" in said


def test_a_serial_port_alone_carries_what_the_firmware_has_set_up():
    port = Pty()
    with start("record", *SWO, "--from", f"serial:{port.path}@2M") as process:
        wait_until(lambda: port.send(samples([A, A, B] * 30) + text(b"hi\n")) or samples_so_far())
        port.unplug()
        assert process.wait() == 0 and set(process.stdout.read().splitlines()) == {"hi"}
    assert shares("address") == {"0x08000100": 2 / 3, "0x08000200": 1 / 3}


def test_a_serial_port_alone_is_waited_for_and_its_first_losses_count():
    port = Pty()
    with start("record", *SWO, "--from", f"serial:{port.path}@2M") as process:
        time.sleep(3.5)
        port.send(samples([A] * 20) + OVERFLOW + samples([A] * 500))
        wait_until(lambda: port.send(samples([A])) or samples_so_far())
        port.unplug()
        assert process.wait() == 0
    assert report()["samples"] > 520 and report()["lost"] == 1


@pytest.mark.parametrize("probe", ["cmsis-dap", "cmsis-dap-hid"])
def test_stock_openocd_captures_the_bytes_that_the_simulated_pin_sends(probe):
    result = probe_sim.openocd(
        Simulation(probe, options=["swo"], swo=PIN, log=Path("probe.log"), clock="real"), """
        tpiu create chip.tpiu -dap chip.dap -ap-num 0
        chip.tpiu configure -protocol uart -traceclk 64000000 -pin-freq 500000 -output openocd.swo
        chip.tpiu enable
        mww 0xE0000FB0 0xC5ACCE55; mww 0xE0000E80 9; mww 0xE0001000 0x21F; mww 0xE0001000 0x121F
        for {set i 0} {$i < 20} {incr i} {sleep 5; mdw 0xE0001004}
        mww 0xE0001000 0x21F
        for {set i 0} {$i < 20} {incr i} {sleep 5; mdw 0xE0001004}
        chip.tpiu disable""")
    assert Path("openocd.swo").read_bytes() == PIN.read_bytes(), result.stdout
    pcs = sent_pcs(PIN.read_bytes())
    assert (pcs[100] - pcs[0]) / 2 == pytest.approx(100 * 16384 / 64, abs=1)
    assert Log(Path("probe.log")).hazards == []


SLOWLY = [*SWO, "--trace-clock", "8MHz", "--swo-baud", "100000"]
SLOW_CHIP = ["swo", "core-clock=8000000"]
ODD_NAME = "a [shutdown] $b}.swo"
OWN_TPIU = {"before_init": "tpiu create chip.tpiu -dap chip.dap -ap-num 0; chip.tpiu configure "
                           '-traceclk 1234 -formatter on -output "a \\[shutdown\\] \\$b\\}.swo"'}


@pytest.mark.parametrize("server", [{}, OWN_TPIU], ids=["without a tpiu", "with one"])
def test_openocd_captures_and_gets_its_settings_back(server):
    with bench(options=SLOW_CHIP, swo=PIN, server=server, writes=TRACE_UNIT) as made:
        for _ in range(2):
            made.record(*SLOWLY, "-d", "500ms")
            recorded = recorded_pcs()
            assert recorded and recorded <= Counter(sent_pcs(PIN.read_bytes()))
        if server:
            found = {"protocol": "sync", "traceclk": "1234", "formatter": "on", "output": ODD_NAME}
            assert {name: made.ask(f"chip.tpiu cget -{name}") for name in found} == found


def test_openocd_on_the_slowest_probe_gets_a_rate_that_it_can_carry():
    with bench(probe="cmsis-dap-hid", options=["swo"], writes=TRACE_UNIT) as made:
        made.record(*SWO, "--trace-clock", "64MHz", "-d", "500ms")
    assert report()["rate_hz"] == 64_000_000 // 16384


def test_a_capture_that_openocd_has_under_way_is_left_alone():
    server = {"after_init": "tpiu create chip.tpiu -dap chip.dap -ap-num 0; chip.tpiu configure "
                            "-protocol uart -traceclk 8000000 -pin-freq 100000; chip.tpiu enable"}
    with bench(options=SLOW_CHIP, server=server, changes=None) as made:
        assert "`chip.tpiu disable`" in made.refusal(*SWO)


def test_openocd_on_a_probe_without_swo_is_named():
    with bench(writes=TRACE_UNIT) as made:
        assert re.search("cannot capture SWO.*--swo serial:", made.refusal(*SLOWLY), re.S)

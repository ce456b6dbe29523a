"""record --from openocd: stock OpenOCD on the simulated probe, and servers that misbehave."""

import functools
import json
import os
import re
import select
import shlex
import signal
import socket
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import emulator
import probe_sim
import pytest
from openocd_server import END, HOST, serve
from probe_sim import OPENOCD_TARGETS, Log, Simulation, Step, write_script
from probes import is_allowed, refusal
from support import (column, complaint, is_nearly_complete, mcuperf, report, samples_so_far, start,
                     untrue_stacks, wait_until)
from test_tasks import Kernel, contexts

BRIEFLY = ["-d", "100ms"]
HALT = ["--method", "halt"]
ESP32S3 = {"probe": "esp-usb-jtag", "chip": "esp32s3"}
ESP32C3 = {"probe": "esp-usb-jtag", "chip": "esp32c3"}
ABSTRACT_COMMAND = ("dmi0", 0x17)  # OpenOCD's way to the registers of a halted RISC-V core


@functools.cache
def left_by_openocd_alone(probe, chip, options):
    simulation = Simulation(probe, chip, options=options, log=Path("alone.log"))
    with serve(simulation):
        pass
    return Log(simulation.log).final


class Bench:
    """A server, and what has been done to the chip since it was ready."""

    def __init__(self, server, simulation):
        self.server, self.simulation, self.ask = server, simulation, server.ask
        self.ask("version")
        self.lines_before = len(simulation.log.read_text().splitlines())

    def log(self):
        lines = self.simulation.log.read_text().splitlines(keepends=True)[self.lines_before:]
        Path("since.log").write_text("".join(line for line in lines if line.endswith("\n")))
        return Log(Path("since.log"))

    def record(self, *arguments, status=0):
        result = mcuperf("record", "--from", self.server.source, *arguments, status=status)
        assert result.stdout == ""
        return result.stderr

    def refusal(self, *arguments, status=1):
        said = self.record(*BRIEFLY, *arguments, status=status)
        assert not Path("mcuperf.data").exists()
        return said

    @contextmanager
    def recording(self, *arguments):
        with start("record", "--from", self.server.source, *arguments) as process:
            try:
                wait_until(Path("mcuperf.data").exists)
                yield process
            finally:
                process.kill()

    def polls(self):
        return "polling: on" in self.ask("poll")


@contextmanager
def bench(halts=False, resets=False, changes=(), server=(), writes=(), **settings):
    """Holds all that happens in the block to doing no harm, to the chip or to the server.

    `changes` names what may be left other than OpenOCD alone leaves it, or is None if anything may.
    """
    simulation = Simulation(log=Path("probe.log"), **settings)
    with serve(simulation, **dict(server)) as running:
        made = Bench(running, simulation)
        found = made.polls(), made.ask("target current")
        yield made
        wait_until(lambda: (made.polls(), made.ask("target current")) == found)
        log = made.log()
    assert log.hazards == []
    assert (resets or not log.resets) and (halts or not log.of("halt"))
    assert resets or [
        write for write in log.writes if not is_allowed(write, simulation, halts)
        and write.address not in writes
        and not (halts and (write.space, write.address) == ABSTRACT_COMMAND)] == []
    if changes is not None:
        usual = left_by_openocd_alone(simulation.probe, simulation.chip, tuple(simulation.options))
        assert {name for name, _ in Log(simulation.log).final.items() ^ usual.items()} <= {*changes}


def addresses():
    rows = report("--by", "core,address")["rows"]
    return {(row["core"], row["address"].split()[0]) for row in rows}


def two_pcs():
    return write_script(Path("script"), [Step(37, pc=0x1000), Step(111, pc=0x2000)])


TWO_PCS = {("core 0", "0x00001000"), ("core 0", "0x00002000")}


def so_far(key):
    """Of a recording that is under way."""
    result = mcuperf("report", "--format", "json", status=None)
    return result.returncode == 0 and json.loads(result.stdout)[key]


def stop(process, statuses=(0,)):
    process.send_signal(signal.SIGINT)
    return ending(process, statuses)


def ending(process, statuses=(1,)):
    said = process.communicate(timeout=60)[1]
    assert process.returncode in statuses, said
    return said


@pytest.mark.parametrize("probe, chip, cores, flags", [
    ("cmsis-dap", "cortex-m4", 1, []), ("cmsis-dap", "cortex-m4", 1, ["--fast"]),
    ("cmsis-dap", "rp2040", 2, []), ("cmsis-dap", "rp2040", 2, ["--fast"]),
    ("cmsis-dap", "rp2350", 2, []), ("cmsis-dap", "cortex-a9", 1, []),
    ("cmsis-dap", "cortex-a53", 1, []), ("esp-usb-jtag", "esp32s3", 2, []),
    ("ft2232h", "esp32", 2, []), ("ft2232h", "esp32c3", 1, []), ("esp-usb-jtag", "esp32c6", 1, [])])
def test_every_core_is_sampled_and_nothing_else_is_touched(probe, chip, cores, flags):
    other = write_script(Path("other"), [Step(1, pc=0x3000)]) if cores == 2 else None
    with bench(probe=probe, chip=chip, trace=two_pcs(), trace1=other) as it:
        said = it.record("-d", "400ms", *flags)
    assert re.search(r"through OpenOCD at 127.0.0.1:\d+ at 10MHz", said)
    assert addresses() == TWO_PCS | ({("core 1", "0x00003000")} if other else set())
    assert report()["lost"] == 0


@pytest.mark.parametrize("flags, least", [([], 500), (["--fast"], 15_000)])
def test_samples_are_fresh_and_in_order(flags, least):
    """The PC is a time stamp here. OpenOCD's own `profile` stops at 10,000 samples."""
    with bench() as it, it.recording(*flags) as process:
        wait_until(lambda: samples_so_far() > least)
        stop(process)

    def stamps(*span):
        rows = report("--by", "address", *span)["rows"]
        assert {row["self"] for row in rows} == {1}
        return [int(row["name"].split()[0], 16) for row in rows]

    middle = f"{report()['seconds'] * 500:.0f}ms"
    assert max(stamps("--time", f"..{middle}")) < min(stamps("--time", f"{middle}.."))


def test_fast_reads_leave_the_server_fit_for_another_client():
    words = probe_sim.write_words(Path("ram"), [0x11, 0x22, 0x33])
    with bench(memory={0x20000000: words}) as it:
        with it.recording("--fast") as process:
            wait_until(samples_so_far)
            assert it.ask("read_memory 0x20000000 32 3") == "0x11 0x22 0x33"
            stop(process)
        assert it.ask("read_memory 0x20000000 32 3") == "0x11 0x22 0x33"
        assert it.server.output.stat().st_size < 5000  # the samples stay off its console


NO_ALIAS = "rename {chip.dap dpreg} {}; proc {chip.dap dpreg} args {}"


def test_fast_reads_that_stop_holding_are_lost_and_not_false():
    with bench(trace=two_pcs()) as it, it.recording("--fast") as process:
        it.ask(NO_ALIAS)
        wait_until(lambda: so_far("lost"))
        stop(process, (0, 1))  # no sample may have come before
    assert addresses() <= TWO_PCS


RTT = 'rtt setup 0x20000000 64 "SEGGER RTT"; rtt start'


@pytest.mark.parametrize("settings, before, message", [
    ({}, NO_ALIAS, "--fast does not hold"), ({"chip": "rp2350"}, "", "--fast does not hold"),
    ({"chip": "rp2350", "options": ["hides-secure"]}, "", "secure code"),
    ({}, RTT, "serves RTT"), (ESP32S3, "", "for Cortex-M only")])
def test_fast_is_refused_where_it_cannot_be_honoured(settings, before, message):
    Path("ram").write_bytes(b"SEGGER RTT".ljust(1024, b"\0"))
    with bench(memory={0x20000000: Path("ram")}, **settings) as it:
        it.ask(before)
        assert message in it.refusal("--fast")


@pytest.mark.parametrize("flags", [["--tasks"], HALT])
def test_fast_goes_with_plain_samples_only(flags):
    assert "--fast is only for" in complaint("record", "--from", f"openocd:{HOST}:0", "--fast",
                                             *flags, status=2)


@pytest.mark.parametrize("settings", [{}, ESP32C3])
def test_tasks_have_their_names_and_the_image_is_checked(settings):
    kernel = Kernel()
    script = write_script(Path("script"), [kernel.runs(1, 1000)])
    with bench(memory=kernel.memory, trace=script, **settings) as it:
        kernel.elf = kernel.elf.rename("right.elf")
        Kernel("-O2")
        assert "Flash this build" in it.refusal("kernel.elf")
        it.record(kernel.elf, "--tasks", "-d", "300ms", *["--force"] * ("chip" in settings))
    assert contexts() == {"sensor": 100}


def test_one_core_is_chosen_and_polling_that_was_off_stays_off():
    with bench(chip="rp2040", server={"after_init": "poll off"}) as it:
        it.record("--core", "1", "-F", "100", "-d", "300ms")
    assert {(core, pc[:4]) for core, pc in addresses()} == {("core 1", "0x09")}


def test_halting_gives_true_stacks_and_openocd_knows_that_the_core_runs(calls, board):
    snapshots = probe_sim.take_snapshots(emulator.BOARDS["cortex-m3"], calls / "firmware.elf", 20)
    ours = [snapshot for snapshot in snapshots if snapshot.xpsr & 0x1FF == 0]
    with bench(halts=True, memory=board,
               snapshots=probe_sim.write_snapshots(Path("snapshots"), ours)) as it:
        it.record(calls / "firmware.elf", *HALT, "-g", "--stack-size", "2K", "-d", "500ms")
        assert it.ask("chip.cpu curstate") == "running"
        assert len(it.log().halt_lengths()) == len(it.log().of("halt")) == report()["samples"]
    assert is_nearly_complete(report())
    assert untrue_stacks(calls) == []


@pytest.mark.parametrize("settings, target", [
    ({"chip": "rp2040"}, "rp2040.core1"), (ESP32C3, "chip.cpu")])
def test_openocd_itself_resumes_a_core_that_it_has_halted(settings, target):
    halted = (f"set first [target current]; targets {target}; halt; targets $first; poll off;"
              f"{target} configure -event resume-start {{set ::asked yes}}")
    with bench(halts=True, changes=None, server={"after_init": halted}, **settings) as it:
        assert "--resume starts it" in it.refusal()
        assert "was halted, and now runs" in it.record("--resume", "-d", "300ms")
        assert it.ask(f"list $::asked [{target} curstate]") == "yes running"
    assert "[halted]" not in column(report())


@pytest.mark.parametrize("settings, reset", [
    ({}, "write_memory 0xe000ed0c 32 0x05fa0004"),
    (ESP32S3, "irscan esp32s3.cpu0 8; drscan esp32s3.cpu0 8 0x97; drscan esp32s3.cpu0 8 0x87"),
    (ESP32C3, "riscv dmi_write 0x10 3; riscv dmi_write 0x10 1")])
def test_a_recording_goes_on_after_a_reset(settings, reset):
    def runs_lately():
        lately = report("--time", f"{report()['seconds'] * 0.75:.3f}s..")
        return lately["samples"] and "[reset]" not in column(lately)

    with bench(resets=True, **settings) as it, it.recording() as process:
        it.ask(reset)
        wait_until(lambda: so_far("resets"))
        wait_until(runs_lately)
        stop(process)


def test_a_failed_read_is_lost_and_never_a_sample():
    """The error's text is what a read of 0 would give."""
    with bench(trace=two_pcs()) as it, it.recording() as process:
        it.ask("rename {chip.cpu read_memory} real; set ::reads 0;"
               "proc {chip.cpu read_memory} args {"
               "if {[incr ::reads] % 300 == 0} {error 0x0}; real {*}$args}")
        wait_until(lambda: so_far("lost") and so_far("samples"))
        assert "recovered from" in stop(process)
    assert addresses() == TWO_PCS


def test_a_targets_name_stays_text():
    name = r"{a[shutdown]$b;\}}"
    targets = OPENOCD_TARGETS["cortex-m4"].replace("create chip.cpu", f"create {name}")
    with bench(server={"targets": targets}, trace=two_pcs()) as it:
        it.record("-d", "300ms")
    assert addresses() == TWO_PCS


@pytest.mark.parametrize("settings, server, flags, message", [
    ({}, {}, ["--chip", "esp32c3"], "has an Arm chip, and not the esp32c3"),
    ({}, {}, ["--chip", "rp2040"], "is another Arm chip, and not the rp2040"),
    (ESP32S3, {}, ["--chip", "esp32"], "has an esp32s3, and not the esp32 "),
    ({}, {"after_init": "rename read_memory {}"}, [], "version 0.12 or later"),
    ({}, {"targets": OPENOCD_TARGETS["cortex-m4"] + " -defer-examine"}, [], "not found the chip"),
    ({}, {"targets": OPENOCD_TARGETS["cortex-m4"].replace("cortex_m", "mem_ap -ap-num 0")}, [],
     "has no Cortex-M target"),
    (ESP32C3, {"targets": "jtag newtap chip cpu -irlen 5"}, [], "has no target"),
    (ESP32C3, {"targets": OPENOCD_TARGETS["esp32c3"].split("riscv")[0] + "avr -chain-position "
               "chip.cpu"}, [], "of the type avr"),
    ({"probe": "ft2232h", "chip": "esp32"}, {"after_init": "esp32 flashbootstrap 1.8"}, [],
     "1.8 V flash.*\n.*--flash-voltage 1.8")])
def test_each_bad_set_up_has_its_own_message(settings, server, flags, message):
    with serve(Simulation(**settings), **server) as running:
        assert re.search(message, complaint("record", "--from", running.source, *flags))


def test_the_servers_other_ports_are_told_apart():
    with serve(Simulation()) as server:
        for port, message in [(server.telnet_port, "is a telnet port"),
                              (server.gdb_port, "is a GDB port, and .* may have halted")]:
            said = complaint("record", "--from", replace(server, tcl_port=port).source)
            assert re.search(f"{message}.*\n.*for tcl connections", said)


def test_the_recording_is_kept_when_the_server_dies():
    with serve(Simulation(log=Path("probe.log"))) as server:
        with Bench(server, Simulation(log=Path("probe.log"))).recording() as process:
            wait_until(samples_so_far)
            server.process.kill()
            server.process.wait()
            assert "has closed the connection" in ending(process)
    assert report()["samples"]


def test_a_server_that_stalls_is_given_up_and_polls_again_when_it_comes_round():
    with bench() as it, it.recording() as process:
        wait_until(samples_so_far)
        it.server.process.send_signal(signal.SIGSTOP)
        assert "has stopped answering" in ending(process)
        it.server.process.send_signal(signal.SIGCONT)
    assert report()["samples"]


@contextmanager
def mock(converse):
    """Gives the source for a server that hands its first connection to `converse`."""

    def run():
        with suppress(OSError), listener.accept()[0] as connection:
            converse(connection)

    with socket.create_server((HOST, 0)) as listener:
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        yield f"openocd:{HOST}:{listener.getsockname()[1]}"
        thread.join(60)


def says(first, then=b""):
    def converse(connection):
        connection.recv(4096)
        connection.sendall(first)
        while then:
            connection.sendall(then)

    return converse


@pytest.mark.parametrize("converse, message", [
    (says(b""), "has closed the connection"),
    (says(b"HTTP/1.1 400 \x1b[2J\r\n"), r'not OpenOCD.*"HTTP/1.1 400 \\x1b'),
    (says(b"", b"\0" * 4096), "not OpenOCD"), (says(END), "not OpenOCD"),
    (says(b"mcuperf 1 0 ", b"x" * 65536), "not OpenOCD"),
    (says(b"mcuperf 1 " + END), "not OpenOCD"),
    (says(b"mcuperf 1 0 x\x1amcuperf 3 0 1\x1a", b" "), "makes no sense"),
    (says(b"mcuperf 1 0 x\x1amcuperf 2 0 many\x1a", b" "), "makes no sense")])
def test_another_kind_of_server_is_refused(converse, message):
    with mock(converse) as source:
        assert re.search(message, complaint("record", "--from", source))


def test_an_address_with_no_server_or_no_port_is_refused():
    with socket.socket() as unheard:
        unheard.bind((HOST, 0))
        said = complaint("record", "--from", f"openocd:{HOST}:{unheard.getsockname()[1]}")
    assert re.search("cannot reach OpenOCD at .*refused.\nStart it", said)
    assert "is not openocd:HOST:PORT" in complaint("record", "--from", "openocd:6666", status=2)


def test_the_usual_gdb_port_is_refused_untried():
    own_host = f"127.1.{os.getpid() >> 8 & 255}.{os.getpid() & 255}"
    with socket.create_server((own_host, 3333)) as listener:
        assert "GDB port" in complaint("record", "--from", f"openocd:{own_host}:3333", status=2)
        assert select.select([listener], [], [], 0)[0] == []


@pytest.mark.parametrize("probe", ["st-link", "j-link"])
def test_the_command_that_is_advised_for_another_probe_is_one_that_openocd_takes(probe):
    said = refusal(probe=probe)
    assert said.endswith("mcuperf record --from openocd\n")
    command = shlex.split(re.search("openocd -f .*", said)[0].replace("CHIP", "stm32f4x"))
    emulator.output_of(*command, "-c", "shutdown")  # before it would look for a probe


def relay(server, change):
    """Passes scripts to the real server, and its replies through `change`."""

    def converse(connection):
        scripts = b""
        while more := connection.recv(65536):
            *whole, scripts = (scripts + more).split(END)
            for script in whole:
                connection.sendall(change(server.ask(script.decode())).encode() + END)

    return converse


def test_notices_between_replies_are_skipped():
    notice = "type target_event event gdb-start\r\n\x1a"
    with bench(trace=two_pcs()) as it, mock(relay(it.server, notice.__add__)) as source:
        mcuperf("record", "--from", source, "-d", "300ms")
    assert addresses() == TWO_PCS


@pytest.mark.parametrize("last_word", ["", " 0x1000 0x1000", " oops", " 0x100001000", " -1"])
def test_a_reply_with_the_wrong_words_is_never_sampled(last_word):
    def damage(reply):
        return reply.rpartition(" ")[0] + last_word if reply.count("0x") > 20 else reply

    with serve(Simulation()) as server, mock(relay(server, damage)) as source:
        assert "makes no sense" in complaint("record", "--from", source, *BRIEFLY)

"""record --from gdb:, on QEMU, rp2040js, OpenOCD and mocks of the other servers."""

import socket
import time
from pathlib import Path

import boards_xtensa
import emulator
import gdb_mocks
import gdb_servers
import judge
import openocd_server
import probe_sim
import pytest
from fixtures import link_for
from gdb_mocks import framed, on_serial_port, on_tcp
from probe_sim import Log, Simulation, Step, write_script
from support import (column, complaint, is_nearly_complete, mcuperf, report, symbols,
                     untrue_stacks)

HALT = ["--method", "halt"]


def addresses():
    return {name.split()[0] for name in column(report("--by", "address"))}


def test_qemus_stacks_are_true_and_its_shares_are_called_biased(endless, calls):
    with gdb_servers.qemu(endless()) as qemu:
        said = mcuperf("record", endless(), "--from", qemu.source, *HALT, "-g",
                       "--stack-size", "4K", "-F", "300", "-d", "2s").stderr
    assert "(QEMU)" in said and "attaching halted the core" in said
    result = report()
    assert is_nearly_complete(result) and len(judge.recorded_stacks(Path("mcuperf.data"))) > 10
    assert untrue_stacks(calls) == []
    assert ["biased" in warning for warning in result["warnings"]] == [True]


def test_a_program_that_exits_ends_the_recording(calls):
    with gdb_servers.qemu(calls / "firmware.elf") as qemu:
        said = mcuperf("record", calls / "firmware.elf", "--from", qemu.source, *HALT).stderr
    assert "the program has ended" in said and report()["samples"] > 0


def test_what_qemu_cannot_do_is_refused(endless, calls):
    with gdb_servers.qemu(endless()) as qemu:
        source = ["--from", qemu.source, "-d", "1s"]
        assert "--method halt works" in complaint("record", *source)
        assert "QEMU cannot read memory while" in complaint("record", *source, "--live")
        assert "is not what the board is running" in complaint(
            "record", calls / "firmware.elf", *source, *HALT)


@pytest.mark.parametrize("board", [name for name in emulator.BOARDS if "cortex-m" not in name])
def test_other_cores_give_true_stacks(endless, run, board):
    elf = endless(emulator.BOARDS[board])
    with gdb_servers.qemu(elf, emulator.BOARDS[board]) as qemu:
        mcuperf("record", elf, "--from", qemu.source, *HALT, "-g", "--stack-size", "8K",
                "-F", "300", "-d", "2s")
    stacks = judge.recorded_stacks(Path("mcuperf.data"))
    counted = run("calls.c", board=board)
    agents = {stack[-1] for stack in judge.read_folded(counted / "agent.folded")}
    incomplete = sum(count for stack, count in stacks.items()
                     if stack[0] == judge.INCOMPLETE and stack[1] not in agents)
    assert is_nearly_complete({"incomplete": incomplete, "samples": stacks.total()})
    assert len(stacks) > 10 and untrue_stacks(counted) == []


@pytest.mark.parametrize("board, vector", [
    ("rv32", "timer_vector"), ("arm-fiq", "fiq_vector"), ("xtensa-call0", "vector_level_3"),
    ("xtensa-windowed", "vector_level_3")])
def test_a_halt_on_the_way_into_a_handler_is_not_charged_to_the_program(endless, board, vector):
    elf = endless(emulator.BOARDS[board])
    stops = [symbols(elf)[name] for name in (vector, "TIMER_IRQHandler")]
    command = emulator.qemu_command(emulator.BOARDS[board], elf, "null")
    icount = command.index("-icount")  # with it, QEMU can hang after a breakpoint on a vector
    with gdb_servers.qemu_server(*command[:icount], *command[icount + 2:]) as qemu, \
            socket.create_connection(("127.0.0.1", qemu.port)) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with on_tcp(gdb_mocks.HaltsAt(probe_sim.GdbStub(connection), stops)) as source:
            mcuperf("record", elf, "--from", source, *HALT, "-g", "--stack-size", "8K",
                    "-F", "300", "-d", "2s")
    assert set(judge.recorded_stacks(Path("mcuperf.data"))) == {(vector,), ("TIMER_IRQHandler",)}


def test_an_xtensa_without_windows_has_its_registers_in_another_order(endless):
    elf = endless(boards_xtensa.LX106)
    with gdb_servers.qemu(elf, boards_xtensa.LX106) as qemu:
        mcuperf("record", elf, "--from", qemu.source, *HALT, "-g", "-F", "300", "-d", "1s")
    assert ("Reset_Handler", "board_run", "main", "library_user", "__divdf3") in (
        judge.recorded_stacks(Path("mcuperf.data")))


def test_a_64_bit_core_gives_only_its_pc():
    Path("spin.c").write_text("void start(void) { for (;;) __asm__ volatile(\"nop\"); }")
    elf = link_for("riscv64", sources=["spin.c"], at=0x80000000)
    with gdb_servers.qemu_server("qemu-system-riscv64", "-M", "virt", "-bios", "none", "-display",
                                 "none", "-kernel", elf) as qemu:
        source = [elf, "--from", qemu.source, "-d", "300ms", *HALT]
        assert "unwinds 32-bit Arm, RISC-V and Xtensa" in complaint("record", *source, "-g")
        mcuperf("record", *source)
    assert list(column(report())) == ["start"]


def test_halts_on_rp2040js_have_the_true_shares(endless):
    elf = endless(gdb_servers.RP2040)
    with gdb_servers.rp2040js(elf) as board:
        mcuperf("record", elf, "--from", board.source, *HALT, "-g", "--stack-size", "4K",
                "-F", "400", "-d", "4s")
    truth, result = probe_sim.counts_by_function(elf, board.counts), report()
    assert is_nearly_complete(result) and not result["warnings"]
    for name, count in truth.most_common(5):
        share = count / truth.total()
        spread = (share * (1 - share) / result["samples"]) ** 0.5
        assert column(result)[name] / result["samples"] == pytest.approx(share, abs=5 * spread)


@pytest.fixture
def openocd():
    def source_of(server):
        return f"gdb:127.0.0.1:{server.gdb_port}"

    def record(*arguments, status=0, **settings):
        with openocd_server.serve(Simulation(log=Path("probe.log"), **settings)) as server:
            said = mcuperf("record", "--from", source_of(server), *arguments, status=status).stderr
            state = server.ask("poll; chip.cpu curstate")
        return said, state, Log(Path("probe.log"))

    return record


def test_openocd_gives_the_pc_with_no_halt_after_the_first(openocd):
    trace = write_script(Path("script"), [Step(370, pc=0x1000), Step(1110, pc=0x2000)])
    said, state, log = openocd("-d", "1s", trace=trace)
    assert "(OpenOCD)" in said and state == "running"
    assert len(log.of("halt")) == len(log.of("resume")) == 1
    assert addresses() == {"0x00001000", "0x00002000"}


def test_openocd_halts_for_stacks(openocd, calls, board, stops):
    _, state, log = openocd(calls / "firmware.elf", *HALT, "-g", "--stack-size", "4K", "-F", "20",
                            "-d", "2s", memory=board, snapshots=stops)
    result = report()
    assert state == "running" and len(log.of("halt")) == result["samples"] + 1
    assert is_nearly_complete(result) and untrue_stacks(calls) == []


def test_a_read_that_fails_in_openocd_is_not_taken_for_zero(openocd):
    trace = write_script(Path("script"), [Step(1, pc=0x1000), Step(1, pc=0x2000)])
    _, _, log = openocd("-d", "2s", trace=trace, events=[f"fault@{500 * i}" for i in range(3, 12)])
    assert log.of("event") and addresses() == {"0x00001000", "0x00002000"}


@pytest.mark.parametrize("kind, link", [
    (gdb_mocks.BlackMagic, on_serial_port), (gdb_mocks.PyOcd, on_tcp), (gdb_mocks.JLink, on_tcp),
    (gdb_mocks.ProbeRs, on_tcp)])
def test_other_servers_are_sampled_and_left_running(kind, link):
    server = kind()
    with link(server) as source:
        mcuperf("record", "--from", source, *HALT, "-d", "200ms")
    assert list(column(report("--by", "context,address"))) == ["SysTick 0x00001234"]
    assert server.is_running and ("D" in server.requests) == server.needs_detach
    assert ("QStartNoAckMode" in server.requests) == ("NoAck" in server.features)
    assert not [request for request in server.requests if request[0] in "RkMXGPZ"]


def spoilt(change):
    """A server whose replies, after the fifth halt, go through `change`."""
    class Spoilt(gdb_mocks.Server):
        def reply(self, token):
            usual = super().reply(token)
            return change(token, usual) if self.halts > 5 else usual

    return Spoilt()


def hang_up(token, usual):
    raise OSError


@pytest.mark.parametrize("change, message", [
    (hang_up, "closed the connection"), (lambda *_: b"", "does not answer"),
    (lambda *_: framed("X1D"), "has lost the chip"),
    (lambda *_: framed("Fwrite,1,20000000,5"), "semihosting"),
    (lambda *_: b"$" + b"x" * 2_000_000, "does not speak"),
    (lambda *_: b"HTTP/1.1 400 Bad Request\r\n" * 400, "does not speak")])
def test_a_server_that_goes_wrong_gets_a_message_and_the_recording_is_kept(change, message):
    with on_tcp(spoilt(change)) as source:
        assert message in complaint("record", "--from", source, *HALT)
    assert report()["samples"] == 5


@pytest.mark.parametrize("answer", ["E01", "xxxxxxxx" * 17, "12"])
def test_registers_that_cannot_be_read_are_lost_and_no_address(answer):
    with on_tcp(spoilt(lambda token, usual: b"+" + framed(answer) if token[1:2] in b"gp"
                       and len(token) > 1 else usual)) as source:
        mcuperf("record", "--from", source, *HALT, "-d", "500ms")
    assert report()["lost"] > 0 and addresses() == {"0x00001234"}


def test_a_core_that_stops_by_itself_is_left_so():
    server = spoilt(lambda token, usual: usual + framed("T05") * token.startswith(b"$c"))
    with on_tcp(server) as source:
        mcuperf("record", "--from", source, *HALT, "-d", "1s")
    assert server.halts == 6 and column(report())["[halted]"] > 0


def test_an_interrupt_that_a_server_acts_on_late_is_not_taken_for_a_breakpoint():
    class Slow(gdb_mocks.Server):
        is_owed = False

        def reply(self, token):
            if token == b"\x03" and not self.is_running:
                self.is_owed = True
                return b""
            time.sleep(0.4 * (token == b"\x03" and self.halts == 2))
            usual = super().reply(token)
            if self.is_owed and self.is_running:
                self.is_owed = False
                return usual + super().reply(b"\x03")
            return usual

    with on_tcp(Slow()) as source:
        mcuperf("record", "--from", source, *HALT, "-d", "1500ms")
    assert addresses() == {"0x00001234"}


def test_a_server_that_hangs_up_at_once_may_have_halted_the_core():
    server = gdb_mocks.Server()
    server.reply = lambda token: hang_up(token, None)
    with on_tcp(server) as source:
        assert "may have left the core halted" in complaint("record", "--from", source)


def test_a_wrong_place_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert "Check that the server is running" in complaint(
            "record", "--from", f"gdb:127.0.0.1:{unused.getsockname()[1]}")
    with openocd_server.serve(Simulation()) as server:
        assert "does not speak GDB's protocol" in complaint(
            "record", "--from", f"gdb:127.0.0.1:{server.telnet_port}")
    for source in "gdb", "gdb:localhost", "gdb:localhost:x":
        assert "gdb:HOST:PORT" in complaint("record", "--from", source, status=2)

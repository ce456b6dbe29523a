"""The agent's ring in RAM."""

import signal
import socket
import struct
import time
from pathlib import Path

import gdb_servers
import openocd_server
import pytest
from emulator import output_of
from fixtures import assemble, function
from probe_sim import Simulation, Step, write_memory, write_script
from probes import record, refusal
from support import column, complaint, mcuperf, report, start, untrue_stacks, wait_until


class Ring:
    """A board that runs `elf`, but whose ring is filled with a stream by the simulator."""

    def __init__(self, elf):
        self.elf, self.memory = elf, write_memory(elf, Path())
        lines = map(str.split, output_of("arm-none-eabi-nm", elf).splitlines())
        self.block = next(int(line[0], 16) for line in lines if line[-1] == "mcuperf_rtt")
        start = max(address for address in self.memory if address <= self.block)
        self.ring, self.size = struct.unpack_from("<II", self.memory[start].read_bytes(),
                                                  self.block - start + 28)

    def feeding(self, stream, wait=300_000):
        """At 100 bytes a millisecond, from `wait` microseconds on."""
        steps = [Step(wait)]
        for at in range(0, len(stream) - 3, 4):
            word, = struct.unpack_from("<I", stream, at)
            steps.append(Step(40, writes={self.ring + at % self.size: word,
                                          self.block + 36: (at + 4) % self.size}))
        return write_script(Path("script"), [*steps, Step(1e9)])


def test_a_probe_drains_the_whole_stream_and_writes_only_its_index(endless, stream):
    ring = Ring(endless(ring=2048))
    Path("stream").write_bytes(stream[:20000])
    mcuperf("record", ring.elf, "--force", "--from", "file:stream", "-o", "file.data")
    record(ring.elf, "--force", memory=ring.memory, trace=ring.feeding(stream[:20000]),
           events=["fault@350", "wait@420", "sigint@900"], writes={ring.block + 40})
    assert report()["samples"] > 1000
    assert column(report()) == column(report("-i", "file.data"))


def test_openocds_own_rtt_reads_it_by_its_id(endless):
    ring = Ring(endless(ring=2048))
    simulation = Simulation(memory=ring.memory, trace=ring.feeding(b"12345678", wait=1))
    with openocd_server.serve(simulation) as server:
        server.ask(f'rtt setup {ring.block - 8} 64 "mcuperf RTT"; rtt server start 0 0')
        port = openocd_server.port_of(server.output.read_text(), "rtt")
        # OpenOCD waits for ever to read from a client that comes just as another has gone.
        wait_until(lambda: len({server.output.read_text().count(f"{verb} 'tcl'")
                                for verb in ("accepting", "dropped")}) == 1)
        with socket.create_connection(("127.0.0.1", port), 30) as channel:
            wait_until(lambda: "accepting 'rtt'" in server.output.read_text())
            assert "mcuperf 2048" in server.ask("rtt start; capture {rtt channels}")
            assert channel.recv(8, socket.MSG_WAITALL) == b"12345678"


def test_a_running_agent_is_drained_and_can_be_joined_late(endless):
    elf = endless(gdb_servers.RP2040, ring=64)
    with gdb_servers.rp2040js(elf) as board:
        source = [elf, "--from", board.source]
        mcuperf("record", *source, "--method", "halt", "-d", "2s")  # meanwhile the ring fills
        mcuperf("record", *source, "--live", "-g", "--wait", "60s", "-d", "3s")
    result = report()
    assert result["with_stacks"] == result["samples"] > 0
    assert "on the link" not in mcuperf("report").stdout
    assert column(result, "total")["main"] > 0.9 * result["samples"]


def test_where_memory_cannot_be_read_live_it_is_read_once_on_request(endless, calls):
    elf = endless(ring=2048)
    with gdb_servers.qemu(elf) as qemu:
        source = [elf, "--from", qemu.source, "-d", "2s"]
        assert "--at-end" in complaint("record", *source)
        with start("record", elf, "--from", qemu.source, "--at-end") as process:
            assert any("read at the end" in line for line in process.stderr)
            time.sleep(3)
            process.send_signal(signal.SIGINT)
            assert "the ring was full" in process.stderr.read() and process.wait() == 0
    assert 20 < report()["taken"] < 400
    assert untrue_stacks(calls) == []


def test_what_the_ring_held_before_is_not_recorded(endless, stream):
    ring = Ring(endless(ring=2048))
    steps = [Step(1e9, writes={ring.block + 36: 2000} | {
        ring.ring + 4 * i: word for i, word in enumerate(struct.unpack_from("<500I", stream))})]
    assert "stays empty" in refusal(ring.elf, "--force", memory=ring.memory,
                                    writes={ring.block + 40},
                                    trace=write_script(Path("script"), steps))


def test_an_index_that_was_not_written_does_not_repeat_samples(endless, stream):
    ring = Ring(endless(ring=2048))
    Path("stream").write_bytes(stream[:1900])
    mcuperf("record", ring.elf, "--force", "--from", "file:stream", "-o", "file.data")
    script = ring.feeding(stream[:1900]).read_text().splitlines()[:-1]
    undoing = [f"20 run {ring.block + 40:x}=0"] * 500
    Path("script").write_text("\n".join([script[0], *(
        f"{line} {ring.block + 40:x}=0" for line in script[1:]), *undoing, "1e9 run"]))
    record(ring.elf, "--force", memory=ring.memory, trace=Path("script"), events=["sigint@900"],
           writes={ring.block + 40})
    assert report()["samples"] == report("-i", "file.data")["samples"] > 100


def test_a_halted_core_is_reported_and_started_on_request(endless):
    ring = Ring(endless(ring=2048))
    assert "--resume starts it" in refusal(ring.elf, memory=ring.memory, options=["halted"])
    assert "now runs" in refusal(ring.elf, "--resume", memory=ring.memory, options=["halted"],
                                 changes=["core0.halted", "core0.DHCSR"])


def test_nothing_is_written_into_other_firmware(endless, board):
    assert "the agent's ring is not at" in refusal(endless(ring=2048), memory=board)


def test_a_method_that_is_named_overrides_the_ring(endless):
    ring = Ring(endless(ring=2048))
    assert "--method pc" in refusal(ring.elf, "--tasks", status=2, memory=ring.memory)
    record(ring.elf, "--method", "pc", "-d", "10ms", memory=ring.memory)
    assert "(pc)" in mcuperf("report").stdout


@pytest.mark.parametrize("flag", [["--method", "agent"], ["--at-end"]])
def test_an_image_with_no_ring_is_told_how_to_get_one(flag):
    assert "mcuperf_rtt_write" in refusal(assemble(function("main", 4)), *flag)

"""Sets up runs on the simulated probe, and reads their logs. See tests/probe_sim/README.md."""

import os
import re
import socket
import struct
import subprocess
import sys
import tempfile
import time
from array import array
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import dropwhile, islice
from pathlib import Path
from typing import Iterable, Iterator, Mapping, Optional, Sequence

import emulator

MODULE = emulator.BUILD / "probe_sim.so"
INSTRUCTION_SECONDS = 32e-9
FIRST_STAMPS = (0x08000000, 0x09000000)


@dataclass
class Simulation:
    """The settings of a run. Each field is the SIM_ variable of the same name."""

    probe: str = "cmsis-dap"
    chip: str = "cortex-m4"
    usb: str = ""  # the probe's usual speed
    clock: str = "virtual"
    options: Sequence[str] = ()
    memory: Mapping[int, Path] = field(default_factory=dict)  # by address
    trace: Optional[Path] = None
    trace1: Optional[Path] = None
    snapshots: Optional[Path] = None
    events: Sequence[str] = ()
    log: Optional[Path] = None
    swo: Optional[Path] = None

    def environment(self) -> dict[str, str]:
        """This process's environment, with the simulator preloaded and set up."""
        if not MODULE.exists():
            # The loader would only warn, and the program would go on to real probes.
            raise FileNotFoundError(f"{MODULE} is not built; it needs libusb and hidapi headers")
        files = {"SIM_TRACE": self.trace, "SIM_TRACE1": self.trace1,
                 "SIM_SNAPSHOTS": self.snapshots, "SIM_LOG": self.log, "SIM_SWO": self.swo}
        return {
            **os.environ,
            "LD_PRELOAD": str(MODULE),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
            "SIM_PROBE": self.probe,
            "SIM_CHIP": self.chip,
            "SIM_USB": self.usb,
            "SIM_CLOCK": self.clock,
            "SIM_OPTIONS": ",".join(self.options),
            "SIM_EVENTS": ",".join(self.events),
            "SIM_MEMORY": ",".join(f"{path.resolve()}@{address:x}"
                                   for address, path in self.memory.items()),
            **{name: str(path.resolve()) if path else "" for name, path in files.items()},
        }


def stamp_microseconds(pc: int, core: int = 0) -> int:
    """When a sample was taken, on a core with no trace."""
    return (pc - FIRST_STAMPS[core]) // 2


@dataclass(frozen=True)
class Entry:
    microseconds: float
    kind: str
    words: tuple[str, ...]


@dataclass(frozen=True)
class Write:
    microseconds: float
    space: str
    address: int
    value: int


class Log:
    """What the debugger did to the target."""

    def __init__(self, path: Path) -> None:
        lines = (line.split() for line in path.read_text().splitlines())
        self.entries = [Entry(float(at), kind, tuple(words)) for at, kind, *words in lines]
        self.writes = [Write(e.microseconds, e.words[0], int(e.words[1], 16), int(e.words[2], 16))
                       for e in self.of("write")]
        self.hazards = [" ".join(e.words) for e in self.of("hazard")]
        self.resets = [e.words[0] for e in self.of("reset")]
        self.tdi_levels = [e.words[0] for e in self.of("tdi")]
        # By name: the value as it was found, and as it was left.
        self.final = {e.words[0]: (int(e.words[1], 16), int(e.words[2], 16))
                      for e in self.of("final")}
        # By core. They are empty if the process did not exit in order, and so is `final`.
        self.reads = [int(e.words[1]) for e in self.of("reads")]
        self.longest_gaps = [float(e.words[2]) for e in self.of("reads")]

    def of(self, kind: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind == kind]

    def halt_lengths(self, core: int = 0) -> list[float]:
        """In microseconds, for each halt by the debugger that it also ended."""
        lengths = []
        since = None
        for entry in self.entries:
            if entry.kind == "halt" and entry.words == (str(core),):
                since = entry.microseconds
            elif entry.kind == "resume" and entry.words == (str(core),) and since is not None:
                lengths.append(entry.microseconds - since)
                since = None
        return lengths


@dataclass(frozen=True)
class Step:
    """One line of a script."""

    microseconds: float
    state: str = "run"
    pc: Optional[int] = None
    exception: int = 0
    writes: Mapping[int, int] = field(default_factory=dict)

    def __str__(self) -> str:
        pc = [] if self.pc is None else [f"pc={self.pc:x}"]
        writes = [f"{address:x}={value:x}" for address, value in self.writes.items()]
        return " ".join([str(self.microseconds), self.state, *pc, f"exception={self.exception}",
                         *writes])


def write_script(path: Path, steps: Iterable[Step]) -> Path:
    path.write_text("".join(f"{step}\n" for step in steps))
    return path


def write_words(path: Path, words: Iterable[int]) -> Path:
    """Writes a binary trace, or a piece of memory."""
    values = array("I", words)
    if sys.byteorder == "big":
        values.byteswap()
    path.write_bytes(values.tobytes())
    return path


def write_memory(elf: Path, directory: Path) -> dict[int, Path]:
    """The memory of a board that has just started this 32-bit little-endian ELF file.

    Each segment lies where it is loaded, and also, with its zeroed part, where it runs.
    """
    image = elf.read_bytes()
    table, = struct.unpack_from("<I", image, 28)
    entry_size, count = struct.unpack_from("<HH", image, 42)
    memory = {}
    for i in range(count):
        kind, offset, runs_at, loaded_at, file_size, size = struct.unpack_from(
            "<6I", image, table + i * entry_size)
        stored = image[offset:offset + file_size]
        for address, contents in (loaded_at, stored), (runs_at, stored.ljust(size, b"\0")):
            if kind == 1 and contents:
                memory[address] = directory / f"memory-{address:08x}.bin"
                memory[address].write_bytes(contents)
    return memory


@contextmanager
def _qemu(board: emulator.Board, elf: Path, *arguments: str,
          keep_open: Sequence[int] = ()) -> Iterator[None]:
    with subprocess.Popen([*emulator.qemu_command(board, elf, "null"), *arguments],
                          stdin=subprocess.DEVNULL, pass_fds=keep_open) as process:
        try:
            yield
        finally:
            process.kill()


def _executed(log: Iterable[bytes]) -> Iterator[int]:
    """QEMU logs each instruction before it starts, and says so if it then does not run."""
    started = None
    for line in log:
        if line.startswith(b"Trace"):
            if started is not None:
                yield started
            started = int(line.split(b"/", 2)[1], 16)
        elif line.startswith((b"Stopped execution", b"cpu_io_recompile")):
            started = None
    if started is not None:
        yield started


def _address_of_main(elf: Path) -> int:
    return next(start for start, _, name in emulator.functions_of(elf) if name == "main")


def record_trace(board: emulator.Board, elf: Path, path: Path,
                 instructions: int = 1_000_000) -> Counter[int]:
    """Writes the PCs of a run from the start of main(), and gives the exact count of each.

    The trace is shorter than `instructions` if the program ends first.
    """
    main = _address_of_main(elf)
    usage = emulator.output_of("qemu-system-arm", "-help")
    one_by_one = ["-singlestep"] if "\n-singlestep" in usage else [
        "-accel", "tcg,one-insn-per-tb=on"]
    reader, writer = os.pipe()
    with open(reader, "rb") as log, _qemu(board, elf, *one_by_one, "-d", "exec,nochain", "-D",
                                          f"/dev/fd/{writer}", keep_open=[writer]):
        os.close(writer)
        pcs = array("I", islice(dropwhile(lambda pc: pc != main, _executed(log)), instructions))
    if not pcs:
        raise RuntimeError(f"{elf} did not reach main()")
    write_words(path, pcs)
    return Counter(pcs)


def counts_by_function(elf: Path, counts: Mapping[int, int]) -> Counter[str]:
    """Adds up counts by PC. Those outside every function go under "?"."""
    functions = emulator.functions_of(elf)[::-1]  # of nested ones, the inner counts
    totals: Counter[str] = Counter()
    for pc, count in counts.items():
        totals[next((name for start, end, name in functions if start <= pc < end), "?")] += count
    return totals


@dataclass(frozen=True)
class Snapshot:
    """The state of a halted Cortex-M core. Each stack's bytes start at its pointer."""

    registers: Sequence[int]  # r0 to r15
    xpsr: int
    msp: int
    psp: int = 0
    control: int = 0
    main_stack: bytes = b""
    process_stack: bytes = b""

    def __bytes__(self) -> bytes:
        stacks = (self.msp, self.main_stack), (self.psp, self.process_stack)
        return (struct.pack("<20I", *self.registers, self.xpsr, self.msp, self.psp, self.control)
                + b"".join(struct.pack("<2I", start, len(data)) + data for start, data in stacks))


def write_snapshots(path: Path, snapshots: Iterable[Snapshot]) -> Path:
    path.write_bytes(b"".join(map(bytes, snapshots)))
    return path


class GdbStub:
    """As much of GDB's remote protocol as it takes to look at a core in QEMU, above all a
    Cortex-M."""

    PC, XPSR = 15, 25
    LONGEST_READ = 1024

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.received = b""
        # Until it is asked for this, QEMU refuses to read single registers.
        self.ask("qXfer:features:read:target.xml:0,800")

    def send(self, command: str) -> None:
        self.connection.sendall(f"${command}#{sum(command.encode()) % 256:02x}".encode())

    def reply(self) -> str:
        while not (packet := re.search(rb"\$([^#]*)#..", self.received)):
            more = self.connection.recv(65536)
            if not more:
                raise EOFError("QEMU has gone")
            self.received += more
        self.received = self.received[packet.end():]
        if packet[1].startswith(b"W"):
            raise EOFError("the program has ended")
        self.connection.sendall(b"+")
        return packet[1].decode()

    def ask(self, command: str) -> str:
        self.send(command)
        return self.reply()

    def register(self, number: int) -> int:
        return int.from_bytes(bytes.fromhex(self.ask(f"p{number:x}")), "little")

    def set_register(self, number: int, value: int) -> None:
        self.ask(f"P{number:x}={value.to_bytes(4, 'little').hex()}")

    def read(self, start: int, end: int) -> bytes:
        return b"".join(bytes.fromhex(self.ask(f"m{at:x},{min(end - at, self.LONGEST_READ):x}"))
                        for at in range(start, end, self.LONGEST_READ))

    def write(self, address: int, data: bytes) -> None:
        self.ask(f"M{address:x},{len(data):x}:{data.hex()}")

    def run_for(self, seconds: float) -> None:
        self.send("c")
        time.sleep(seconds)
        self.connection.sendall(b"\x03")
        self.reply()

    def special_registers(self, scratch: int) -> list[int]:
        """MSP, PSP and CONTROL. QEMU 7 does not show them, so the core is made to read them."""
        saved = {number: self.register(number) for number in (0, self.PC, self.XPSR)}
        saved_memory = self.read(scratch, scratch + 12)
        self.write(scratch, b"".join(struct.pack("<HH", 0xF3EF, 0x8000 | special)  # mrs r0, ...
                                     for special in (8, 9, 20)))
        self.set_register(self.PC, scratch)
        self.set_register(self.XPSR, saved[self.XPSR] & ~0x0600FC00)  # outside any IT block
        values = []
        for done in range(3):
            while self.register(self.PC) == scratch + 4 * done:
                self.ask("s")
            values.append(self.register(0))
        self.write(scratch, saved_memory)
        for number, value in saved.items():
            self.set_register(number, value)
        return values


def _snapshot(stub: GdbStub, ram: range, stack_bytes: int) -> Snapshot:
    registers = [stub.register(number) for number in range(16)]
    xpsr = stub.register(stub.XPSR)
    msp, psp, control = stub.special_registers(ram[len(ram) // 2])
    # Unprivileged code reads both pointers as zero.
    if control & 2 and xpsr & 0x1FF == 0:
        psp = registers[13]
    else:
        msp = registers[13]
    main, process = (stub.read(sp, min(sp + stack_bytes, ram.stop)) if sp in ram else b""
                     for sp in (msp, psp))
    return Snapshot(registers, xpsr, msp, psp, control, main, process)


def take_snapshots(board: emulator.Board, elf: Path, count: int, stack_bytes: int = 2048,
                   seconds_apart: float = 0.002) -> list[Snapshot]:
    """Stops a run `count` times once it has reached main(), and raises EOFError if it ends first.

    The stops are spaced by the host's clock, so they differ from run to run, and fall only at the
    starts of QEMU's translation blocks.
    """
    main = _address_of_main(elf)
    with tempfile.TemporaryDirectory() as directory, socket.socket(socket.AF_UNIX) as listener:
        listener.settimeout(60)
        listener.bind(f"{directory}/gdb")
        listener.listen()
        with _qemu(board, elf, "-S", "-gdb", f"unix:{directory}/gdb"), \
                listener.accept()[0] as connection:
            connection.settimeout(60)
            stub = GdbStub(connection)
            ram = range(board.ram, stub.register(13))
            for command in f"Z0,{main:x},2", "c", f"z0,{main:x},2":
                stub.ask(command)
            snapshots: list[Snapshot] = []
            while len(snapshots) < count:
                stub.run_for(seconds_apart)
                if stub.register(15) != main:  # on a busy host it may not have run at all
                    snapshots.append(_snapshot(stub, ram, stack_bytes))
            return snapshots


OPENOCD_ADAPTERS = {
    "cmsis-dap": "adapter driver cmsis-dap; cmsis_dap_backend usb_bulk; transport select swd",
    "cmsis-dap-hid": "adapter driver cmsis-dap; cmsis_dap_backend hid; transport select swd",
    "esp-usb-jtag": "adapter driver esp_usb_jtag; espusbjtag vid_pid 0x303a 0x1001;"
                    "espusbjtag caps_descriptor 0x2000",
    "ft2232h": "adapter driver ftdi; ftdi vid_pid 0x0403 0x6010; ftdi layout_init 0x0008 0x000b;"
               "transport select jtag",
}

_DAP = "swd newdap chip cpu -expected-id {}; dap create chip.dap -chain-position chip.cpu {};"
_CORTEX_A = _DAP.format("0x2ba01477", "") + "target create chip.apb mem_ap -dap chip.dap -ap-num 1"
_RISCV = ("jtag newtap chip cpu -irlen 5 -expected-id {};"
          "target create chip.cpu riscv -chain-position chip.cpu; riscv set_mem_access sysbus")
OPENOCD_TARGETS = {
    "cortex-m4": _DAP.format("0x2ba01477", "") + "target create chip.cpu cortex_m -dap chip.dap",
    "cortex-m55": _DAP.format("0x2ba01477", "") + "target create chip.cpu cortex_m -dap chip.dap",
    "rp2040": "source [find target/rp2040.cfg]",
    "rp2350": _DAP.format("0x4c013477", "-adiv6")
    + "target create chip.core0 cortex_m -dap chip.dap -ap-num 0x2000;"
      "target create chip.core1 cortex_m -dap chip.dap -ap-num 0x4000; targets chip.core0",
    "cortex-a9": _CORTEX_A,
    "cortex-a53": _CORTEX_A,
    "esp32": "source [find target/esp32.cfg]",
    "esp32s2": "source [find target/esp32s2.cfg]",
    "esp32s3": "source [find target/esp32s3.cfg]",
    "esp32c3": _RISCV.format("0x5c25"),
    "esp32c6": _RISCV.format("0xdc25"),
}


def openocd(simulation: Simulation, commands: str, khz: int = 10000,
            chip: str = "") -> subprocess.CompletedProcess[str]:
    """Runs Tcl commands once OpenOCD has examined the chip, with all its output in `stdout`.

    `chip` is what OpenOCD is told to expect, if that is not the simulated one.
    """
    script = ["gdb_port disabled; tcl_port disabled; telnet_port disabled",
              OPENOCD_ADAPTERS[re.split("[:,]", simulation.probe)[0]],
              OPENOCD_TARGETS[chip or simulation.chip],
              f"adapter speed {khz}; init", commands, "shutdown"]
    return subprocess.run(["openocd", *(word for part in script for word in ("-c", part))],
                          env=simulation.environment(), stdin=subprocess.DEVNULL, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=120)


def openocd_profile_rate(simulation: Simulation, khz: int, seconds: int = 2) -> float:
    """Samples a second from OpenOCD's `profile`, which halts any core but a Cortex-M."""
    with tempfile.TemporaryDirectory() as directory:
        result = openocd(simulation, f"set start [ms]; profile {seconds} {directory}/gmon.out;"
                                     'echo "took [expr {[ms] - $start}] ms"', khz)
    found = re.search(r"Profiling completed\. (\d+) samples.*took (\d+) ms", result.stdout, re.S)
    if not found:
        raise RuntimeError(f"OpenOCD did not profile:\n{result.stdout}")
    return int(found[1]) * 1000 / int(found[2])

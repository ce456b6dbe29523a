"""Runs firmware on emulators, behind their GDB servers on loopback."""

import json
import socket
import subprocess
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator

import boards_cortex_m
import emulator

RP2040 = emulator.Board(boards_cortex_m.FAMILY, "", "-mcpu=cortex-m0plus -DBOARD_RP2040",
                        "rp2040.c", flash=0x10000000,
                        ram_bytes=264 * 1024)


@dataclass
class Server:
    port: int
    process: subprocess.Popen[str]
    # From rp2040js, once it has ended: the instructions that ran at each address.
    counts: Counter[int] = field(default_factory=Counter)

    @property
    def source(self) -> str:
        return f"gdb:127.0.0.1:{self.port}"


@contextmanager
def qemu_server(*command: str) -> Iterator[Server]:
    """The machine waits at its first instruction until a debugger resumes it."""
    with socket.create_server(("127.0.0.1", 0)) as listener, subprocess.Popen(
            [*command, "-S", "-gdb", "chardev:gdb", "-chardev",
             f"socket,id=gdb,fd={listener.fileno()},server=on,wait=off,nodelay=on"],
            stdin=subprocess.DEVNULL, pass_fds=[listener.fileno()], text=True) as process:
        try:
            yield Server(listener.getsockname()[1], process)
        finally:
            process.kill()


@contextmanager
def qemu(elf: Path, board: emulator.Board = emulator.BOARDS["cortex-m3"]) -> Iterator[Server]:
    with qemu_server(*emulator.qemu_command(board, elf, "null")) as server:
        yield server


@contextmanager
def rp2040js(elf: Path) -> Iterator[Server]:
    """`elf` was built for RP2040. It waits like QEMU."""
    flash = elf.with_suffix(".bin")
    emulator.output_of("arm-none-eabi-objcopy", "-O", "binary", elf, flash)
    with subprocess.Popen(["node", emulator.ROOT / "bench/rp2040_server.mjs", flash], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            server = Server(int(process.stdout.readline()), process)
            yield server
            counts = json.loads(process.communicate(timeout=60)[0])
            server.counts.update({int(pc): count for pc, count in counts.items()})
        finally:
            process.kill()

"""Starts OpenOCD as a server on loopback, on top of the simulated probe."""

import re
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Iterator

from probe_sim import OPENOCD_ADAPTERS, OPENOCD_TARGETS, Simulation

HOST = "127.0.0.1"
END = b"\x1a"
PATIENCE_SECONDS = 60


def ask(port: int, script: str) -> str:
    """What a Tcl port says to a script. An error looks like a result."""
    with socket.create_connection((HOST, port), PATIENCE_SECONDS) as connection:
        connection.sendall(script.encode() + END)
        reply = b""
        while not reply.endswith(END):
            more = connection.recv(65536)
            if not more:
                break
            reply += more
    return reply.removesuffix(END).decode()


@dataclass
class Server:
    process: subprocess.Popen[bytes]
    output: Path
    tcl_port: int
    telnet_port: int
    gdb_port: int  # of the first target that has one; else 0

    @property
    def source(self) -> str:
        """For `--from`."""
        return f"openocd:{HOST}:{self.tcl_port}"

    def ask(self, script: str) -> str:
        return ask(self.tcl_port, script)


def port_of(output: str, kind: str) -> int:
    found = re.search(rf"Listening on port (\d+) for {kind} connections\n", output)
    return int(found[1]) if found else 0


def _await_ports(process: subprocess.Popen[bytes], output: Path) -> Server:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not port_of(said := output.read_text(), "telnet"):  # the last one to open
        if process.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"OpenOCD did not start:\n{said}")
        time.sleep(0.01)
    return Server(process, output, port_of(said, "tcl"), port_of(said, "telnet"),
                  port_of(said, "gdb"))


@contextmanager
def serve(simulation: Simulation, khz: int = 10000, targets: str = "", before_init: str = "",
          after_init: str = "") -> Iterator[Server]:
    """Runs on the real clock, with ports that the system picks. The simulator's log is complete
    once the block has ended.

    `targets` stands in for the usual Tcl commands that describe the chip.
    """
    script = [f"bindto {HOST}; gdb_port 0; tcl_port 0; telnet_port 0",
              OPENOCD_ADAPTERS[re.split("[:,]", simulation.probe)[0]],
              targets or OPENOCD_TARGETS[simulation.chip], f"adapter speed {khz}", before_init,
              "init", after_init]
    command = ["openocd", *(word for part in script if part for word in ("-c", part))]
    with tempfile.NamedTemporaryFile() as output, subprocess.Popen(
            command, env=replace(simulation, clock="real").environment(), stdin=subprocess.DEVNULL,
            stdout=output, stderr=subprocess.STDOUT) as process:
        try:
            server = _await_ports(process, Path(output.name))
            yield server
            if process.poll() is None:
                server.ask("shutdown")
                process.wait(PATIENCE_SECONDS)
        finally:
            process.kill()

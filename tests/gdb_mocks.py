"""A GDB server with a Cortex-M that stands at one place, and the habits of those that cannot be run
here. They are from each server's source, but J-Link's are assumed."""

import itertools
import os
import re
import socket
import threading
import tty
from contextlib import contextmanager

PC = 0x1234
USUAL = [f"r{i}" for i in range(13)] + ["sp", "lr", "pc", "xpsr"]


def framed(text):
    return b"$%s#%02x" % (text.encode(), sum(text.encode()) % 256)


class Server:
    features = "PacketSize=400;qXfer:features:read+"
    names = USUAL
    stop = "S02"
    detach_resumes = needs_detach = hears_detach = False

    def __init__(self):
        self.is_running, self.requests, self.halts = False, [], 0

    def xml(self):
        registers = "".join(f'<reg name="{name}" bitsize="32"/>' for name in self.names)
        return ('<?xml version="1.0"?><!DOCTYPE target SYSTEM "gdb-target.dtd"><target>'
                f'<feature name="org.gnu.gdb.arm.m-profile">{registers}</feature></target>')

    def register(self, number):
        value = {"pc": PC, "r15": PC, "xpsr": 0x0100000F}.get(self.names[number].lower(), 0)
        return value.to_bytes(4, "little").hex()

    def monitor(self, command):
        return [""]

    def answer(self, request):
        """The packets that go back."""
        if request.startswith("qSupported"):
            return [self.features]
        if request.startswith("qRcmd,"):
            return self.monitor(bytes.fromhex(request[6:]).decode())
        if found := re.fullmatch(r"qXfer:features:read:target.xml:(\w+),(\w+)", request):
            start, size = int(found[1], 16), min(int(found[2], 16), 200)
            return ["ml"[start + size >= len(self.xml())] + self.xml()[start:start + size]]
        if request == "c":
            self.is_running = True
            return []
        if request == "D":
            self.is_running |= self.detach_resumes
            return ["OK"]
        if request == "g":
            return ["".join(map(self.register, range(len(self.names))))]
        if request[0] == "p":
            return [self.register(int(request[1:], 16))]
        return ["E01" if request[0] == "m" else ""]

    def reply(self, token):
        if token == b"\x03":
            self.is_running, self.halts = False, self.halts + 1
            return framed(self.stop)
        if self.is_running and not (self.hears_detach and token.startswith(b"$D")):
            return b""
        self.requests.append(token[1:-3].decode())
        return b"+" + b"".join(map(framed, self.answer(self.requests[-1])))

    def serve(self, read, write):
        pending = b""
        try:
            while more := read(4096):
                pending += more
                while token := re.search(rb"\x03|\$[^#]*#..", pending):
                    pending = pending[token.end():]
                    write(self.reply(token[0]))
        except OSError:
            pass


class BlackMagic(Server):
    detach_resumes = needs_detach = True
    is_scanned = is_attached = False

    def monitor(self, command):
        self.is_scanned |= command == "swdp_scan"
        return ["O" + b"Black Magic Probe v2.0.0\n".hex(), "OK"]

    def answer(self, request):
        if request == "vAttach;1" and self.is_scanned:
            self.is_attached = True
            return ["T05thread:1;"]
        if request == "!":
            return ["OK"]
        if not self.is_attached and not request.startswith(("qS", "qR", "qq")):
            return ["X1D" if request == "c" else "E01"]
        return super().answer(request)


class PyOcd(Server):
    features = "qXfer:features:read+;QStartNoAckMode+;QNonStop+;PacketSize=800"
    stop = "T0207:00000000;0d:00000000;thread:1;"
    needs_detach = True

    def monitor(self, command):
        self.is_resumed = command == "continue"
        return ["OK"]

    def answer(self, request):
        self.is_running |= request == "D" and self.is_resumed
        return ["OK"] if request == "QStartNoAckMode" else super().answer(request)


class JLink(Server):
    """It tells of a halt as of a breakpoint, and gives only the first registers at once."""
    stop = "T05"

    def answer(self, request):
        replies = super().answer(request)
        return [replies[0][:16 * 8]] if request == "g" else replies


class ProbeRs(Server):
    """Capitals, another order, and runs of equal digits that are packed."""
    names = [f"R{i}" for i in range(13)] + ["XPSR", "SP", "LR", "PC"]
    needs_detach = hears_detach = True

    def monitor(self, command):
        return ["O" + b"Supported Commands:\n".hex(), "OK"]

    def answer(self, request):
        replies = super().answer(request)
        return [replies[0].replace("0" * 6, '0*"')] if request == "g" else replies


class HaltsAt(Server):
    """Passes requests on to QEMU's stub, but lets each halt fall on the next of `addresses`."""

    def __init__(self, stub, addresses):
        super().__init__()
        self.stub, self.addresses = stub, itertools.cycle(addresses)

    def answer(self, request):
        if request == "c":
            address = next(self.addresses)
            for command in f"Z0,{address:x},4", "c", f"z0,{address:x},4":
                self.stub.ask(command)
        if request.startswith(("qSupported", "c", "D")):
            return super().answer(request)
        return [self.stub.ask(request)]


@contextmanager
def on_tcp(server):
    """Gives the source."""
    def accept():
        with listener.accept()[0] as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            server.serve(connection.recv, connection.sendall)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=accept, daemon=True)
        thread.start()
        yield f"gdb:127.0.0.1:{listener.getsockname()[1]}"
        thread.join(10)


@contextmanager
def on_serial_port(server):
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    thread = threading.Thread(target=server.serve, daemon=True, args=(
        lambda size: os.read(ours, size), lambda data: os.write(ours, data)))
    thread.start()
    yield f"gdb:{os.ttyname(theirs)}"
    os.close(theirs)
    thread.join(10)
    os.close(ours)

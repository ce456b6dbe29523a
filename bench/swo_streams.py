"""Writes the bytes of an SWO pin, from the Armv7-M manual's appendix D4 and the CoreSight
specification's trace formatter, and has sigrok read them."""

import re
import struct
import subprocess
from pathlib import Path
from typing import Iterable

SYNC = bytes(5) + b"\x80"
OVERFLOW = b"\x70"
SLEEP = b"\x15\x00"
ENTER, EXIT, RETURN = 1, 2, 3
LEVELS_A_BIT = 4


def samples(pcs: Iterable[int]) -> bytes:
    return b"".join(struct.pack("<BI", 0x17, pc) for pc in pcs)


def exception(step: int, number: int) -> bytes:
    return struct.pack("<BH", 0x0E, step << 12 | number)


def text(letters: bytes, port: int = 0, size: int = 1) -> bytes:
    header = bytes([port << 3 | {1: 1, 2: 2, 4: 3}[size]])
    return b"".join(header + letters[at:at + size].ljust(size, b"\0")
                    for at in range(0, len(letters), size))


def stamp(header: int, value: int, size: int) -> bytes:
    return bytes([header, *(value >> 7 * i & 0x7F | 0x80 * (i < size - 1) for i in range(size))])


def framed(pieces: Iterable[tuple[int, bytes]]) -> bytes:
    """Each piece is a stream's ID and bytes of it. An ID is sent only where the stream changes."""
    pending = [(stream, byte) for stream, data in pieces for byte in data]
    count = len(pending)
    pending += [(0, 0)] * 17
    out, current, at = bytearray(), -1, 0
    while at < count:
        low_bits = 0
        for pair in range(8):
            (stream, byte), (next_stream, next_byte) = pending[at:at + 2]
            if stream != current:
                current, halves, at = stream, [stream << 1 | 1, byte], at + (pair < 7)
            elif next_stream != current and pair < 7:  # the change takes effect a byte later
                current, halves, at = next_stream, [next_stream << 1 | 1, byte], at + 1
                low_bits |= 1 << pair
            else:
                halves, at = [byte & 0xFE, next_byte], at + 1 + (pair < 7)
                low_bits |= (byte & 1) << pair
            out += bytes(halves[:1] + [low_bits] if pair == 7 else halves)
    return bytes(out)


def _bits(data: bytes) -> list[int]:
    return [bit for byte in data for bit in (0, *(byte >> i & 1 for i in range(8)), 1)]


def heard_at(ratio: float, packets: Iterable[bytes], idle_bits: int = 30) -> bytes:
    """What a UART receives that runs at `ratio` times the sender's rate."""
    line = [bit for packet in packets for bit in (*_bits(packet), *[1] * idle_bits)]
    out, edge = bytearray(), 0
    while edge + 10 / ratio < len(line):
        if line[edge] or (edge and not line[edge - 1]):
            edge += 1
            continue
        out.append(sum(line[int(edge + (i + 1.5) / ratio)] << i for i in range(8)))
        edge = int(edge + 9.5 / ratio) + 1
    return bytes(out)


def write_waveform(path: Path, data: bytes) -> Path:
    """As a logic analyser would see the pin, with a byte for each of its samples."""
    idle = [1] * 4
    path.write_bytes(b"".join(bytes([bit]) * LEVELS_A_BIT for bit in idle + _bits(data) + idle))
    return path


def sigrok_samples(waveform: Path, is_framed: bool) -> list[int]:
    stack = f"uart:rx=0:baudrate=1000000,{'arm_tpiu:stream=1,' * is_framed}arm_itm"
    said = subprocess.run(
        ["sigrok-cli", "-I", f"binary:numchannels=1:samplerate={LEVELS_A_BIT * 1000000}", "-i",
         str(waveform), "-P", stack, "-A", "arm_itm"], check=True, capture_output=True, text=True)
    return [int(pc, 16) for pc in re.findall(r": PC: 0x(\w+)", said.stdout)]

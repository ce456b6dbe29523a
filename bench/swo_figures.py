"""Times `mcuperf import --format swo` from start to exit, beside sigrok's decoders.

sigrok takes only a waveform, so its time includes decoding the UART, and it gets fewer bytes.
"""

import random
import tempfile
import time
from pathlib import Path

import emulator
import judge
import swo_streams
from report_speed import best_of_five

HEADINGS = ["Capture", "Samples", "mcuperf, MB/s", "sigrok-cli, MB/s"]
REAL = emulator.ROOT.parent / "shared/data/swo/stm32f105.swo"
BYTES, PEER_BYTES = 50_000_000, 16_000


def row(name: str, piece: bytes, is_framed: bool, out: Path) -> list[str]:
    """The capture is `piece` over and over."""
    capture, recording = out / "capture.swo", out / "swo.data"
    size = capture.write_bytes(piece * (BYTES // len(piece)))
    seconds = best_of_five(0, emulator.mcuperf_path(), "import", "--format", "swo", capture, "-o",
                           recording).seconds
    part = (piece * (1 + PEER_BYTES // len(piece)))[:PEER_BYTES]
    waveform = swo_streams.write_waveform(out / "waveform.bin", part)
    start = time.perf_counter()
    if not swo_streams.sigrok_samples(waveform, is_framed):
        raise RuntimeError(f"sigrok found no samples in {name}")
    peer_seconds = time.perf_counter() - start
    return [name, f"{judge.report(recording)['samples']:,}", f"{size / seconds / 1e6:.0f}",
            f"{len(part) / peer_seconds / 1e6:.3f}"]


def rows() -> list[list[str]]:
    chance = random.Random(1)
    plain = swo_streams.samples(0x08000000 + 2 * chance.randrange(8192) for _ in range(200_000))
    captures = [("PC samples, at random in 16 KiB", plain, False),
                ("the same in TPIU frames", swo_streams.framed([(1, plain)]), True)]
    if REAL.exists():
        captures.append(("an STM32F105's, with ETM and padding", REAL.read_bytes(), True))
    with tempfile.TemporaryDirectory() as directory:
        return [row(*capture, Path(directory)) for capture in captures]

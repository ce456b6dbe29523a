"""Times `mcuperf export` on long recordings, and weighs its memory."""

from pathlib import Path
from typing import Iterator, Mapping

from emulator import mcuperf_path
from usage import usage_of
from view_figures import SAMPLES, long_recording

FORMATS = ["callgrind", "csv", "folded", "gmon", "perfetto", "pprof", "speedscope"]


def headings(runs: Mapping[str, Path]) -> list[str]:
    return ["Format", *runs, "Peak memory for the first, at 1 and 10 million"]


def measure(kind: str, recording: Path) -> tuple[float, float]:
    """Seconds to write a file, and MiB."""
    output = recording.with_name("exported")
    usage = usage_of(mcuperf_path(), "export", "--format", kind, "-i", recording, "-o", output)
    output.unlink()
    return usage.seconds, usage.kilobytes / 1024


def rows(runs: Mapping[str, Path]) -> Iterator[list[str]]:
    recordings = [long_recording(run) for run in runs.values()]
    short = long_recording(next(iter(runs.values())), SAMPLES // 10)
    for kind in FORMATS:
        figures = [measure(kind, recording) for recording in recordings]
        yield [kind, *(f"{seconds:.1f} s" for seconds, _ in figures),
               f"{measure(kind, short)[1]:.0f} and {figures[0][1]:.0f} MiB"]

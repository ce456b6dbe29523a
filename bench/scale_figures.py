"""Time and memory at a usual size and at ten times that, and for 500 million samples."""

import random
import shlex
from pathlib import Path
from typing import Callable, Iterator

import judge
from emulator import mcuperf_path, output_of
from usage import usage_of

HEADINGS = ["Input, and its usual size", "Command", "Usual", "Ten times"]
LONG_HEADINGS = ["Samples", "record", "Recording", "report", "timeline"]
VIEWS = ["report", "report --tree", "view -o page.html", "diff mcuperf.data mcuperf.data",
         "export --format callgrind", "export --format pprof -o out"]


def measure(out: Path, command: str) -> str:
    """The processor's time, and the peak of resident memory."""
    usage = usage_of(mcuperf_path(), *shlex.split(command), cwd=out)
    return f"{usage.processor_seconds:.2f} s, {usage.kilobytes / 1024:.0f} MiB"


def stacks(out: Path, count: int) -> str:
    """A call tree of that many paths, over a fifth as many functions."""
    chance = random.Random(1)
    paths = ["main"]
    while len(paths) < count:
        paths.append(f"{chance.choice(paths)};function_{chance.randrange(count // 5)}")
    (out / "input").write_text("".join(f"{path} {chance.randint(1, 99)}\n" for path in paths))
    return "import input"


def functions(out: Path, count: int) -> str:
    """An ELF file in which each has a line and a sample. A tenth have the same name."""
    sources = [out / f"part{part}.s" for part in range(count // 10)]
    for part, source in enumerate(sources):
        names = ["helper", *(f"function_{part}_{i}" for i in range(9))]
        source.write_text(f'.file 1 "part{part}.c"\n' + "".join(
            f".type {name}, @function\n{name}:\n.loc 1 {line}\n.nops 15\nret\n.size {name}, 16\n"
            for line, name in enumerate(names, 1)))
        output_of("as", source, "-o", source.with_suffix(".o"))
    output_of("ld", "-e0", "-Ttext=0x1000", *(source.with_suffix(".o") for source in sources),
              "-o", out / "big.elf")
    (out / "input").write_text("".join(f"{0x1000 + 16 * i + 15:#x}\n" for i in range(count)))
    return "import input big.elf"


def tasks(out: Path, count: int) -> str:
    """Threads that each live for 20 samples."""
    (out / "input").write_text("".join(
        f"job{i // 20} {100 + i // 20} [000] {1 + i / 1000:.6f}: 1000000 cpu-clock: "
        f"{0x1000 + i % 7:x} function_{i % 7} (/bin/program)\n" for i in range(20 * count)))
    return "import input"


INPUTS: list[tuple[str, Callable[[Path, int], str], int, list[str]]] = [
    ("distinct stacks", stacks, 20_000, VIEWS),
    ("functions", functions, 5_000, ["report", "report --by line", *VIEWS[2:5]]),
    ("tasks", tasks, 2_000, ["report --by context", "timeline", "view -o page.html",
                             "export --format speedscope", "export --format perfetto"])]


def rows(out: Path) -> Iterator[list[str]]:
    out.mkdir(parents=True, exist_ok=True)
    for title, make, usual, views in INPUTS:
        columns = [[measure(out, command) for command in [make(out, count), *views]]
                   for count in (usual, 10 * usual)]
        for i, (command, *figures) in enumerate(zip(["import", *views], *columns)):
            name = command.split(" -o")[0].replace(" mcuperf.data", "")
            yield [f"{usual:,} {title}" * (i == 0), f"`{name}`", *figures]


def long_rows(run: Path) -> Iterator[list[str]]:
    """The stream comes over and over through a pipe, as if the firmware were reset each time."""
    once = judge.report(run / "mcuperf.data")["samples"]
    (run / "block.bin").write_bytes((run / "stream.bin").read_bytes() * 100)
    for samples in (5_000_000, 50_000_000, 500_000_000):
        blocks = -(-samples // (100 * once))
        recording = measure(run, "record firmware.elf -o long.data --from "
                                 f"'exec:for i in $(seq {blocks}); do cat block.bin; done'")
        yield [f"{judge.quiet_report(run / 'long.data')['samples']:,}", recording,
               f"{(run / 'long.data').stat().st_size / 1e6:,.0f} MB",
               measure(run, "report -i long.data"), measure(run, "timeline -i long.data")]
        (run / "long.data").unlink()

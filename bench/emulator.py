"""Builds firmware for the emulated boards, and runs it under the exact-count plugin."""

import os
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterable, Sequence

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
AGENT_SOURCES = sorted([*ROOT.glob("agent/core/*.c"), *ROOT.glob("agent/cpu/cortex-m/*.c")])
AGENT_INCLUDES = [f"-I{ROOT}/agent/include", f"-I{ROOT}/agent/cpu/cortex-m"]
DETAILS = {"0": "MCUPERF_PC_ONLY", "1": "MCUPERF_STACKS", "fp": "MCUPERF_STACKS_AND_FRAME_POINTERS"}


@dataclass(frozen=True)
class Board:
    machine: str  # QEMU's arguments
    cpu: str  # the compiler's
    driver: str
    flash: int = 0
    ram: int = 0x20000000
    ram_bytes: int = 2 << 20


BOARDS = {
    # With more memory than a real micro:bit, so that every program fits.
    "cortex-m0": Board("-M microbit -global nrf51-soc.flash-size=0x200000 "
                       "-global nrf51-soc.sram-size=0x200000",
                       "-mcpu=cortex-m0 -DBOARD_MICROBIT", "microbit.c"),
    "cortex-m3": Board("-M mps2-an385", "-mcpu=cortex-m3", "mps2.c"),
    "cortex-m4f": Board("-M mps2-an386", "-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16",
                        "mps2.c"),
    "cortex-m33": Board("-M mps2-an505",
                        "-mcpu=cortex-m33 -mfloat-abi=hard -mfpu=fpv5-sp-d16 -DBOARD_AN505",
                        "mps2.c", flash=0x10000000, ram=0x38000000),
}


@dataclass
class Options:
    """What bench/run-on takes from the environment."""

    cflags: str = "-O2 -g"
    agent_cflags: str = "-O2 -g"
    clang: bool = False
    hz: int = 1000
    stacks: str = "1"
    baud: int = 0
    timeout: float = 900
    harness: list[Path] = field(default_factory=lambda: [ROOT / "bench/harness.c"])


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def target_flags(board: Board) -> list[str]:
    return ["-mthumb", *board.cpu.split()]


def compiler(board: Board, clang: bool) -> list[str]:
    if not clang:
        return ["arm-none-eabi-gcc", *target_flags(board)]
    libc = Path(output_of("arm-none-eabi-gcc", "-print-file-name=libc.a").strip())
    return ["clang", "--target=arm-none-eabi", "-fshort-enums", *target_flags(board),
            "-isystem", str(libc.parent.parent.resolve() / "include")]


def libraries(board: Board, clang: bool) -> list[str]:
    if not clang:
        return ["-nostartfiles", "-lm", "-Wl,--no-warn-rwx-segments,-z,noexecstack"]
    return ["-nostdlib", "-fuse-ld=lld"] + [
        output_of(*compiler(board, False), f"-print-file-name={name}").strip()
        for name in ("libm.a", "libc.a", "libgcc.a")]


def build(board: Board, out: Path, sources: Iterable[Path], options: Options) -> Path:
    """Links `sources` with the agent into OUT/firmware.elf."""
    (out / "objects").mkdir(parents=True, exist_ok=True)
    driver = compiler(board, options.clang)
    includes = [*AGENT_INCLUDES, f"-I{ROOT}/boards"]
    cflags = shlex.split(options.cflags)
    support_flags = [*shlex.split(options.agent_cflags), f"-DHZ={options.hz}",
                     f"-DBAUD={options.baud}", f"-DDETAIL={DETAILS[options.stacks]}"]
    support = [*AGENT_SOURCES, ROOT / "boards/startup.c", ROOT / "boards" / board.driver,
               *options.harness]
    quiet = ["-Wno-unused-command-line-argument"] if options.clang else []
    jobs = [(source, cflags) for source in sources] + [(path, support_flags) for path in support]
    objects = [out / "objects" / f"{i}-{source.stem}.o" for i, (source, _) in enumerate(jobs)]

    def compile_one(i: int) -> str:
        return output_of(*driver, *quiet, *jobs[i][1], *includes, "-c", jobs[i][0],
                         "-o", objects[i])

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(compile_one, range(len(jobs))))
    elf = out / "firmware.elf"
    output_of(*driver, *quiet, *objects, *cflags, "-o", elf,
              f"-Wl,--defsym=flash_origin={board.flash},--defsym=ram_origin={board.ram}",
              f"-Wl,--defsym=ram_bytes={board.ram_bytes}",
              "-T", ROOT / "boards/link.ld", *libraries(board, options.clang))
    return elf


def functions_of(elf: Path) -> list[tuple[int, int, str]]:
    """Each function's start, end and name according to readelf, by rising address.

    Where one address has several names, the choice is the one that docs/images.md describes.
    """
    names: dict[int, list[tuple[bool, int, int, int, str, int]]] = {}
    for line in output_of("arm-none-eabi-readelf", "-sW", elf).splitlines():
        words = line.split()
        if len(words) == 8 and words[3] == "FUNC" and words[6].isdigit():
            size, name = int(words[2], 0), words[7]
            binding = ["GLOBAL", "LOCAL", "WEAK"].index(words[4])
            underscores = len(name) - len(name.lstrip("_"))
            names.setdefault(int(words[1], 16) & ~1, []).append(
                (size == 0, binding, underscores, len(name), name, size))
    starts = sorted(names)
    functions = []
    for start, following in zip(starts, [*starts[1:], 1 << 32]):
        *_, name, size = min(names[start])
        name = re.sub(r"\.(isra|part|constprop|cold|lto_priv|llvm|\d+)\b.*", "", name)
        name = re.sub(r"^__(.+)_veneer$|^__Thumb\w+?Thunk_(.+)", r"\1\2 [veneer]", name)
        functions.append((start, start + size if size else following - 1, name))
    return functions


def write_layout(elf: Path, path: Path) -> None:
    """Tells the plugin where the functions are, and which of them are special."""
    roles = {"Reset_Handler": "reset", "TIMER_IRQHandler": "sampler", "ALARM_IRQHandler": "drain",
             "mcuperf_start": "start", "mcuperf_stop": "stop"}
    lines = []
    for start, end, name in functions_of(elf):
        is_handler = re.fullmatch(r"(Default|NMI|HardFault|SVC|PendSV|SysTick)_Handler", name)
        role = roles.get(name, "handler" if is_handler else "function")
        lines.append(f"{role} {start:x} {end:x} {name}\n")
    path.write_text("".join(lines))


def qemu_command(board: Board, elf: Path, serial: str) -> list[str]:
    """One instruction takes 32 ns, and interrupts land on exact instructions."""
    return ["qemu-system-arm", *board.machine.split(), "-display", "none", "-monitor", "none",
            "-serial", serial, "-semihosting", "-icount", "shift=5,sleep=off", "-kernel", str(elf)]


def run(board: Board, out: Path, options: Options) -> None:
    """Runs OUT/firmware.elf to its end, leaving its stream and the plugin's files beside it."""
    write_layout(out / "firmware.elf", out / "layout.txt")
    plugin = str(BUILD / "truth.so").replace(",", ",,")
    subprocess.run([*qemu_command(board, Path("firmware.elf"), "file:stream.bin"),
                    "-plugin", f"{plugin},dir=."],
                   cwd=out, check=True, stdin=subprocess.DEVNULL, timeout=options.timeout)


def mcuperf_path() -> Path:
    return Path(os.environ.get("MCUPERF", BUILD / "mcuperf")).resolve()


def run_on(board: Board, out: Path, sources: Sequence[Path], options: Options,
           quiet: bool = False) -> None:
    """Builds, runs and records."""
    elf = build(board, out, sources, options)
    run(board, out, options)
    (out / "mcuperf.data").unlink(missing_ok=True)
    subprocess.run([mcuperf_path(), "record", elf, "--from", f"file:{out / 'stream.bin'}",
                    "-o", out / "mcuperf.data"], check=True, capture_output=quiet)

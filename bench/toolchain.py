"""What building and running firmware needs to know of a board, and of its family of cores."""

import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

ROOT = Path(__file__).resolve().parent.parent


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, text=True,
                          stdout=subprocess.PIPE).stdout


class Family(ABC):
    """Each has a file, boards_NAME.py, with its BOARDS. Paths are from the checkout's root."""

    port: str  # the folder in agent/cpu
    tools: str  # what the names of GNU's start with
    qemu: str
    code: str  # the instruction set, for the truth plugin
    startup: Sequence[str]
    library_glue: Sequence[str]  # goes with the harness
    link_script = "boards/link.ld"
    pointer_flags = 0  # the bits of a function's symbol that are no part of its address
    untyped: Sequence[str] = ()  # functions that the libraries do not mark as such
    # The plugin's roles for functions, by a pattern of their names.
    roles = {"Reset_Handler": "reset", "TIMER_IRQHandler": "sampler", "ALARM_IRQHandler": "drain",
             "mcuperf_start": "start", "mcuperf_stop": "stop",
             "(Default|NMI|HardFault|SVC|PendSV|SysTick)_Handler": "handler"}

    @abstractmethod
    def compiler(self, board: "Board", clang: bool) -> list[str]:
        """The command that compiles and links."""

    @abstractmethod
    def libraries(self, board: "Board", clang: bool) -> list[str]:
        """What ends the command that links."""

    def compile(self, command: list[str], source: Path, output: Path) -> None:
        output_of(*command, "-c", source, "-o", output)

    def agent_sources(self) -> list[Path]:
        return sorted([*ROOT.glob("agent/core/*.c"), *ROOT.glob(f"agent/cpu/{self.port}/*.c")])

    def agent_includes(self) -> list[str]:
        return [f"-I{ROOT}/agent/include", f"-I{ROOT}/agent/cpu/{self.port}"]

    def thumb_ranges(self, elf: Path) -> list[tuple[int, int]]:
        """Where the code is Thumb, on a core that also runs Arm code."""
        return []

    def output_arguments(self, serial: str) -> list[str]:
        """Has QEMU send the board's bytes to `serial`, such as file:PATH."""
        return ["-serial", serial]


@dataclass(frozen=True)
class Board:
    family: Family
    machine: str  # QEMU's arguments
    cpu: str  # the compiler's
    driver: str
    flash: int = 0
    ram: int = 0x20000000
    ram_bytes: int = 2 << 20

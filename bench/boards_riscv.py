"""The emulated RISC-V boards."""

from toolchain import Board

BOARDS: dict[str, Board] = {}

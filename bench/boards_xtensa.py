"""The emulated Xtensa boards."""

from toolchain import Board

BOARDS: dict[str, Board] = {}

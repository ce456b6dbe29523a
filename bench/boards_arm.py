"""The emulated Arm A and R boards."""

from toolchain import Board

BOARDS: dict[str, Board] = {}

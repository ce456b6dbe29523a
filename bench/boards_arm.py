"""The emulated Arm A and R boards."""

import re
from pathlib import Path

from boards_cortex_m import CortexM
from toolchain import Board, output_of


class Arm(CortexM):
    """It has the same tools. A program is Arm code unless CFLAGS has -mthumb."""

    port = "arm"
    code = "arm"
    startup = ["boards/arm_startup.c"]
    roles = {"Reset_Handler": "reset", "fiq_vector": "sampler", "ALARM_IRQHandler": "called_drain",
             "mcuperf_start": "start", "mcuperf_stop": "stop",
             "(undefined|svc|prefetch_abort|data_abort|irq)_vector": "handler"}

    def target_flags(self, board: Board) -> list[str]:
        return ["-marm", *board.cpu.split()]

    def thumb_ranges(self, elf: Path) -> list[tuple[int, int]]:
        symbols = output_of(f"{self.tools}nm", "--special-syms", "--numeric-sort", elf)
        marks = [(int(address, 16), kind)
                 for address, kind in re.findall(r"^(\w+) \w \$([at])\b", symbols, re.MULTILINE)]
        ends = [address for address, _ in marks[1:]] + [(1 << 32) - 1]
        return [(start, end) for (start, kind), end in zip(marks, ends) if kind == "t"]


FAMILY = Arm()


def versatile(qemu_cpu: str, flags: str) -> Board:
    """QEMU puts any core on this board."""
    return Board(FAMILY, f"-M versatilepb -cpu {qemu_cpu} -nic none -audiodev none,id=mute "
                 "-global pl041.audiodev=mute", f"{flags} -DBOARD_HZ=1000000U", "arm_versatile.c",
                 ram=0x4000000)


# RAM is out of a BL's reach, so that calls of RAM functions go through veneers.
BOARDS = {
    "arm-fiq": Board(FAMILY, "-M virt -cpu cortex-a15 -nic none",
                     "-mcpu=cortex-a15 -mfloat-abi=hard -mfpu=neon-vfpv4 -DBOARD_HZ=62500000U",
                     "arm_virt.c", flash=0x40100000, ram=0x44000000),
    "arm-fiq-v5": versatile("arm926", "-mcpu=arm926ej-s"),
}

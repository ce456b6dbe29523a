"""Makes a very large ELF file, with real compiler output, from copies of one program."""

import math
from pathlib import Path

from emulator import output_of


def link_copies(objects: list[Path], megabytes: int, out: Path) -> Path:
    """Each copy has its own symbols, units and line tables. Calls into libc stay unresolved."""
    out.mkdir(parents=True, exist_ok=True)

    def link(count: int) -> int:
        copies = [out / f"copy{i}.o" for i in range(count)]
        for i, copy in enumerate(copies):
            output_of("arm-none-eabi-objcopy", f"--prefix-symbols=copy{i}_", out / "one.o", copy)
        output_of("arm-none-eabi-ld", "--unresolved-symbols=ignore-all", "-e0", "-Ttext=0x10000",
                  *copies, "-o", out / "big.elf")
        for copy in copies:
            copy.unlink()
        return (out / "big.elf").stat().st_size

    output_of("arm-none-eabi-ld", "-r", *objects, "-o", out / "one.o")
    bytes_a_copy = link(2) - link(1)
    link(math.ceil(megabytes * 2**20 / bytes_a_copy))
    return out / "big.elf"

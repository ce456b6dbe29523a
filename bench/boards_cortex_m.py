"""The emulated Cortex-M boards."""

from pathlib import Path

from toolchain import Board, Family, output_of


class CortexM(Family):
    port = "cortex-m"
    tools = "arm-none-eabi-"
    qemu = "qemu-system-arm"
    code = "thumb"
    startup = ["boards/startup.c"]
    library_glue = ["bench/newlib.c"]
    pointer_flags = 1

    def target_flags(self, board: Board) -> list[str]:
        return ["-mthumb", *board.cpu.split()]

    def compiler(self, board: Board, clang: bool) -> list[str]:
        if not clang:
            return ["arm-none-eabi-gcc", *self.target_flags(board)]
        libc = Path(output_of("arm-none-eabi-gcc", "-print-file-name=libc.a").strip())
        return ["clang", "--target=arm-none-eabi", "-fshort-enums", *self.target_flags(board),
                "-isystem", str(libc.parent.parent.resolve() / "include")]

    def libraries(self, board: Board, clang: bool) -> list[str]:
        if not clang:
            return ["-nostartfiles", "-lm", "-Wl,--no-warn-rwx-segments,-z,noexecstack"]
        return ["-nostdlib", "-fuse-ld=lld"] + [
            output_of(*self.compiler(board, False), f"-print-file-name={name}").strip()
            for name in ("libm.a", "libc.a", "libgcc.a")]


FAMILY = CortexM()
BOARDS = {
    # With more memory than a real micro:bit, so that every program fits.
    "cortex-m0": Board(FAMILY, "-M microbit -global nrf51-soc.flash-size=0x200000 "
                       "-global nrf51-soc.sram-size=0x200000",
                       "-mcpu=cortex-m0 -DBOARD_MICROBIT", "microbit.c"),
    "cortex-m3": Board(FAMILY, "-M mps2-an385", "-mcpu=cortex-m3", "mps2.c"),
    "cortex-m4f": Board(FAMILY, "-M mps2-an386",
                        "-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16", "mps2.c"),
    "cortex-m33": Board(FAMILY, "-M mps2-an505",
                        "-mcpu=cortex-m33 -mfloat-abi=hard -mfpu=fpv5-sp-d16 -DBOARD_AN505",
                        "mps2.c", flash=0x10000000, ram=0x38000000),
}

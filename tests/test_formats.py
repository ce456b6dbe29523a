"""docs/formats.md is the truth about both formats, and damage to a recording stays local."""

import random
from pathlib import Path

import formats as f
import judge
import pytest
from support import column, complaint, mcuperf, report, symbols


def record(stream, *arguments):
    Path("stream.bin").write_bytes(stream)
    return mcuperf("record", *arguments, "--from", "file:stream.bin")


def test_every_kind_of_record_in_a_stream():
    first = (f.varints(1) + f.step(0) + f.step(0x3000) + f.step(-0x2000) + f.step(0x100000) +
             b"\x00\x0F" + f.step(0x20000000) + b"\x01\x07" + b"\x02\x03" +
             b"\x00" + f.varints(0x200) + f.step(0))
    second = f.varints(4) + b"\x00\x18" + f.step(-0x20100000)
    result = record(b"boot\r\n" + f.frame(0, first, 16, 15500, f.restatement()) + b"between\n" +
                    f.frame(1, second, 20, 19500))
    assert result.stdout == "boot\nbetween\n"
    result = report("--by", "address,context")
    assert column(result) == {"0x00001000 thread": 1, "0x00004000 thread": 1,
                              "0x00002000 thread": 1, "0x00102000 thread": 1,
                              "0x20102000 SysTick": 1, "0x00002000 IRQ 8": 4,
                              "[other security state] [other security state]": 1}
    assert (result["samples"], result["taken"], result["lost"]) == (10, 7, 3)
    assert result["seconds"] == pytest.approx(0.019)
    assert column(report("--by", "address", "--time", "1ms..2ms")) == {"0x00004000": 1}


def test_stack_evidence_and_the_fingerprint_in_a_stream(named):
    elf = named(at=0x1000)
    judge.output_of("arm-none-eabi-objcopy", "-O", "binary", "-j", ".text", elf, "code.bin")
    code = Path("code.bin").read_bytes()
    halfwords = [int.from_bytes(code[i:i + 2], "little") for i in range(0, len(code), 2)]
    listing = judge.output_of("arm-none-eabi-objdump", "-d", elf).splitlines()
    site = {line.split()[-1]: 0x1100 + (int(line.split(":")[0], 16) - 0x1000) // 2
            for line in listing if "\tbl\t" in line}

    # start has pushed two words and other_holder two more, and from_header has just been called.
    first = (f.miss(2, site["<other_holder>"], 13) +
             f.miss(1, site["<from_header>"], 13, end=True) + f.number(0, 1, 0))
    guessed = f.number(2, 1, 1) + f"{2:013b}0"
    body = (f.varints(1) + f.step(symbols(elf)["from_header"] - 0x1000) + f.bit_bytes(first) +
            f.step(0) + f.bit_bytes(guessed))
    record(f.frame(0, body, 2, 1500, f.restatement(flags=0x19, code=(0x1000, len(code)),
                                                   fingerprint=f.wire_sum(len(code), halfwords))),
           elf)
    assert judge.recorded_stacks("mcuperf.data") == {("start", "other_holder", "from_header"): 2}


def test_time_goes_on_past_the_wrap_of_the_agents_clock():
    record(f.frame(0, f.varints(1) + f.step(0) * 3, 3, 1000, f.restatement(time=2**32 - 1000)) +
           f.frame(1, f.varints(1) + f.step(0), 4, 2000,
                   f.restatement(flags=0, time=2**32 + 2000, periods=3)))
    result = report()
    assert (result["seconds"], result["resets"]) == (pytest.approx(0.003), 0)


def test_a_later_protocol_is_named():
    Path("stream.bin").write_bytes(f.frame(0, b"\x01", 0, 0, f.restatement(version=2)))
    assert "protocol version 2" in complaint("record", "--from", "file:stream.bin")


def samples(pc, count, core=0, state=0):
    head = f.varints(0, 1, 0, core, 0, 0, 0, state, 0, 1, 0)
    return f.record(1, head + f.sized(f.varints(2000) + f.varints(0) * (count - 1)) +
                    f.sized(f.varints(2 * pc) + f.varints(0) * (count - 1)))


OPENING = f.chunk(f.record(4, f.string("clock") + f.varints(0, 1_000_000)),
                  f.record(3, f.string("agent") + f.varints(1, 1000, 1, 0, 0, 0)))
END = f.chunk(f.record(0, b""))


def test_every_kind_of_record_in_a_recording(named):
    elf = named(at=0x1000)
    image = f.record(2, f.string("x.elf") + f.string("") + f.sized(elf.read_bytes()))
    Path("mcuperf.data").write_bytes(f.recording(
        f.chunk(image), OPENING,
        f.chunk(samples(symbols(elf)["holder"], 3), f.record(99, b"from a later release"),
                f.record(5, f.varints(3000, 1, 7) + b"later fields"),
                f.record(6, f.varints(3000, 3000, 30, 120)), f.record(7, f.varints(0, 2) + b"hi"),
                f.record(8, f.varints(3000))),
        f.chunk(samples(0, 2, core=1, state=1)), END))
    result = report("--by", "core,function")
    assert column(result) == {"core 0 holder": 3, "core 1 [asleep]": 2}
    assert column(report("--time", "2ms..3ms")) == {"holder": 1, "[asleep]": 1}
    assert [result[key] for key in ("lost", "resets", "own_cost_percent", "unseen_percent",
                                    "rate_hz", "warnings")] == [7, 1, 1, 2, 1000, []]


def test_a_damaged_chunk_costs_only_its_own_samples():
    chunks = [bytearray(f.chunk(samples(0x100 * i, 5))) for i in (1, 2, 3)]
    for offset in (0, 5, 9, 13, len(chunks[1]) - 1):
        middle = chunks[1].copy()
        middle[offset] ^= 0x40
        Path("mcuperf.data").write_bytes(f.recording(OPENING, chunks[0], middle, chunks[2], END))
        result = report("--by", "address")
        assert column(result) == {"0x00000100": 5, "0x00000300": 5}
        assert any("damaged in 1 place" in warning for warning in result["warnings"])


def test_a_recording_that_is_cut_short_opens():
    whole = f.recording(OPENING, f.chunk(samples(0x100, 5)), f.chunk(samples(0x200, 5)))
    Path("mcuperf.data").write_bytes(whole[:-7])
    result = report("--by", "address")
    assert column(result) == {"0x00000100": 5}
    assert any("not finished" in warning for warning in result["warnings"])


@pytest.mark.parametrize("contents, cause", [
    (b"", "it is empty"), (b"0x1000\n" * 9, "not an mcuperf recording"),
    (f.recording(version=2), "format version 2")])
def test_what_is_no_recording_is_refused(contents, cause):
    Path("mcuperf.data").write_bytes(contents)
    assert cause in complaint("report")


def test_nonsense_behind_valid_checksums_harms_nothing(calls):
    generator = random.Random(1)
    noise = [bytes(generator.choices([*range(8), *range(256)], [30] * 8 + [1] * 256, k=size))
             for size in list(range(1, 200)) * 3]
    sound = f.varints(1) + f.step(0) + f.bit_bytes(f.miss(0, 0, 20, True) + f.number(0, 1, 0))
    record(b"".join(f.frame(0, body, 1, 500, f.restatement(flags=0x19))
                    for body in [*noise, sound]))
    assert report()["samples"] >= 1
    with_evidence = f.varints(1, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0)
    Path("mcuperf.data").write_bytes(f.recording(
        OPENING, f.chunk(samples(0x100, 5)),
        *(f.chunk(f.record(1, with_evidence + f.sized(body))) for body in noise), END))
    assert report("--image", calls / "firmware.elf")["samples"] >= 5

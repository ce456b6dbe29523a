"""import --format swo: a real capture, and streams written from the specifications."""

import random
import re
import shutil
from collections import Counter
from pathlib import Path

import emulator
import pytest
from support import column, complaint, mcuperf, report
from swo_streams import (ENTER, EXIT, OVERFLOW, RETURN, SLEEP, SYNC, exception, framed, heard_at,
                         samples, sigrok_samples, stamp, text, write_waveform)

REAL = emulator.ROOT.parent / "shared/data/swo"
A, B, C = 0x08000100, 0x08000200, 0x08000300


@pytest.fixture
def real():
    if not REAL.exists():
        pytest.skip(f"the real capture is not in {REAL}")
    return (REAL / "stm32f105.swo").read_bytes()


def imported(data, *arguments, status=0):
    Path("trace.swo").write_bytes(data)
    return mcuperf("import", "--format", "swo", "trace.swo", *arguments, status=status)


def addresses(*arguments):
    return Counter({name if "[" in name else int(name.split()[0], 16): count
                    for name, count in column(report("--by", "address", *arguments)).items()})


def scattered(count, seed=1):
    chance = random.Random(seed)
    return [0x08000000 + 2 * chance.randrange(1 << 16) for _ in range(count)]


def test_the_real_capture_gives_what_sigrok_found_and_the_sample_that_it_drops(real):
    result = imported(real, REAL / "stm32f105.nm")
    assert column(report()) == {"delay": 381, "bubble_sort": 7, "TIM2_IRQ": 2 + 1, "ITM_Print": 1,
                                "ITM_SendValue": 1}
    assert addresses()[0x080002F6] == 1 and report()["lost"] == 14
    assert "overflows 14, entries into exceptions 8" in result.stderr
    assert "decode" not in result.stderr and result.stdout == "OnOff" * 5 + "\n"


def test_no_code_of_the_real_handler_is_charged_to_the_thread_or_the_reverse(real):
    imported(real, REAL / "stm32f105.nm")
    pairs = {(row["context"], row["function"]) for row in report("--by", "context,function")["rows"]
             if row["context"] != "[unknown]"}
    assert pairs == {("thread", "delay"), ("thread", "ITM_Print"), ("IRQ 28", "bubble_sort"),
                     ("IRQ 28", "TIM2_IRQ")}


@pytest.mark.parametrize("start", [*range(1, 17), *range(470, 7000, 431)])
def test_the_real_capture_may_begin_anywhere(real, start):
    imported(real[:start // 16 * 16 + 16], status=None)
    before = addresses() if Path("mcuperf.data").exists() else Counter()
    imported(real)
    whole = addresses()
    imported(real[start:])
    assert addresses() <= whole and (whole - before - addresses()).total() <= 1


needs_sigrok = pytest.mark.skipif(not shutil.which("sigrok-cli"), reason="it needs sigrok-cli")


@needs_sigrok
def test_sigrok_drops_that_sample_only_because_another_stream_delays_its_end(real):
    frame = real.index(bytes.fromhex("030e2c1016f6"))  # the entry, and the sample's first two bytes
    last = next(at for at in range(frame + 16, len(real), 16) if 0x03 in real[at:at + 16:2])
    for data, is_found in (real, False), (real[:frame + 16] + real[last:], True):
        waveform = write_waveform(Path("pin.bin"), data[frame:frame + 800])
        assert (0x080002F6 in sigrok_samples(waveform, True)) == is_found


@needs_sigrok
def test_sigrok_reads_the_streams_of_these_tests_alike():
    pcs = scattered(100)
    pieces = [piece for pc in pcs for piece in [(1, samples([pc])), (2, b"etm"[:pc % 3])]]
    assert sigrok_samples(write_waveform(Path("pin.bin"), framed(pieces)), True) == pcs


def in_two_streams(data):
    chance = random.Random(2)
    return framed(piece for at in range(0, len(data), 7)
                  for piece in [(9, chance.randbytes(chance.randrange(4))), (1, data[at:at + 7])])


def with_sync_words(data):
    frames = framed([(1, data)])
    return b"".join(b"\xff\xff\xff\x7f" * (at % 3) + frames[at:at + 6] + b"\xff\x7f" * (at % 5 == 0)
                    + frames[at + 6:at + 16] for at in range(0, len(frames), 16))


in_each_wrapping = pytest.mark.parametrize("wrap", [
    bytes, lambda data: framed([(1, data)]), in_two_streams, with_sync_words],
    ids=["bare", "framed", "two streams", "sync words"])


@in_each_wrapping
@pytest.mark.parametrize("count", [3, 30000])
def test_every_sample_is_decoded(wrap, count):
    imported(wrap(samples(scattered(count + 1))))
    assert addresses() == Counter(scattered(count + 1)) and report()["lost"] == 0


@in_each_wrapping
def test_a_capture_may_begin_anywhere(wrap):
    pcs = [0x08001700 + pc % 256 for pc in scattered(600)]  # each has a byte like its header
    data = wrap(samples(pcs))
    for start in range(33, 50):
        assert "decode" not in imported(data[start:]).stderr
        assert Counter(pcs[17:]) <= addresses() <= Counter(pcs)


def test_exceptions_are_contexts_and_an_overflow_makes_that_unknown():
    imported(samples([A]) + exception(ENTER, 15) + samples([A] * 2) + exception(ENTER, 16 + 300)
             + samples([A] * 4) + exception(EXIT, 16 + 300) + samples([A] * 8)
             + exception(RETURN, 15) + samples([A] * 16) + OVERFLOW + samples([A] * 32)
             + exception(RETURN, 0) + samples([A] * 64) + SLEEP * 128 + b"\x15\xff" * 3)
    result = report("--by", "context")
    assert column(result) == {"[unknown]": 33, "SysTick": 18, "IRQ 300": 4, "[changing]": 8,
                              "thread": 64, "[asleep]": 128, "[other security state]": 3}
    assert result["lost"] == 1


def test_counter_wraps_are_added_up():
    said = imported(samples([A]) + b"\x05\x01" * 3 + b"\x05\x0c" * 10 + b"\x05\x32").stderr
    assert ("extra cycles of instructions 768, cycles to enter and leave exceptions 256, cycles "
            "asleep 2,560, extra cycles of loads and stores 2,560, folded instructions 256, "
            "periods of the cycle timer 1.") in said


def test_a_local_stamp_times_the_samples_before_it():
    data = (samples([A]) + b"\x30" + samples([B]) + stamp(0xC0, 997, 2) + samples([C, C])
            + stamp(0xD0, 3_000_000, 4))
    imported(data, "--trace-clock", "1kHz")
    assert report()["seconds"] == pytest.approx(3000.997)
    assert addresses("--time", "0.999s..1.001s") == {B: 1}
    assert "--trace-clock gives it" in imported(data).stderr and report()["seconds"] is None


def test_global_stamps_are_put_together_from_their_parts():
    turn = 1 << 26
    imported(samples([A]) + stamp(0x94, turn - 1000, 4) + stamp(0xB4, 7, 4)
             + samples([A]) + stamp(0x94, turn - 990, 1)
             + samples([B]) + stamp(0x94, turn | 500, 4) + stamp(0xB4, 8, 4)
             + stamp(0x94, turn | 600, 4) + stamp(0xB4, 10, 6) + samples([C]) + stamp(0x94, 601, 1),
             "--trace-clock", "1000")
    assert addresses("--time", "0.009s..0.011s") == {A: 1}
    assert addresses("--time", "1.499s..1.501s") == {B: 1}
    assert report()["seconds"] == pytest.approx((1601 + 2 * turn) / 1000)


def test_port_0_is_the_console_and_stays_text():
    result = imported(text(b"he") + samples([A]) + text(b"other", port=1) + text(b"llo\r\n")
                      + b"\x18" + text(b"port 32") + b"\x08" + text(b"a \x1b[2J word\n", size=4))
    assert result.stdout == "hello\na \\x1b[2J word\n" and "not text on port 0 12." in result.stderr


@pytest.mark.parametrize("noise", [
    random.Random(3).randbytes(1 << 20), bytes(50000), b"\xff" * 50000, b"\x17" * 50000,
    b"\xc0" * 50000, b"The quick brown fox.\r\n" * 2000], ids=lambda noise: noise[:2].hex())
def test_noise_gives_no_samples_and_does_not_hide_what_follows(noise):
    assert "100.0% of the" in imported(noise, status=1).stderr
    assert not Path("mcuperf.data").exists()
    imported(noise[:5000] + SYNC + samples(scattered(500)))
    assert addresses() == Counter(scattered(500))


@pytest.mark.parametrize("ratio", [0.25, 0.5, 2 / 3, 0.9, 1.125, 1.5, 2, 4])
@pytest.mark.parametrize("pcs", [scattered(1000), [0x08000210, 0x08000214, 0x08000218] * 300],
                         ids=["scattered", "a loop"])
def test_a_wrong_baud_rate_is_named_with_the_share_that_did_not_decode(ratio, pcs):
    packets = [samples([pc]) for pc in pcs]
    assert heard_at(1.02, packets) == b"".join(packets)
    said = imported(heard_at(ratio, packets), status=1).stderr
    assert float(re.search(r"([\d.]+)% of .* the baud rate is probably wrong", said)[1]) > 50


@pytest.mark.parametrize("wrap", [bytes, in_two_streams])
def test_a_byte_that_goes_missing_costs_only_the_samples_near_it(wrap):
    pcs = scattered(20000)
    data = wrap(samples(pcs))
    imported(b"".join(data[at:at + 1000] for at in range(0, len(data), 1001)))
    gaps = len(data) // 1001
    assert addresses() <= Counter(pcs)
    assert report()["samples"] >= len(pcs) - 25 * gaps and report()["lost"] >= gaps / 2


def test_part_of_a_capture_at_the_wrong_rate_brings_a_warning():
    said = imported(samples(scattered(1000)) + random.Random(4).randbytes(5000)).stderr
    assert 49 < float(re.search(r"([\d.]+)% of the 10,000 bytes .* baud rate", said)[1]) <= 50
    assert addresses() == Counter(scattered(1000))


@pytest.mark.parametrize("data, flags, cause", [
    (b"", [], "nothing came from trace.swo"), (text(b"hello\n" * 99), [], "needs PCSAMPLENA"),
    (samples([A]), ["--trace-clock", "1MHz"], "has no time stamps")], ids=range(3))
def test_a_capture_that_cannot_serve_is_refused(data, flags, cause):
    assert cause in imported(data, *flags, status=1).stderr
    assert not Path("mcuperf.data").exists()


def test_a_list_of_addresses_takes_no_trace_clock():
    assert "only for --format swo" in complaint("import", "-", "--trace-clock", "1M", status=2)


def test_of_two_cores_streams_the_one_that_is_read_is_named():
    said = imported(framed([(3, samples([A] * 40)), (5, samples([B] * 2))] * 30)).stderr
    assert "the one with ID 3, and passed over 5" in said and set(addresses()) == {A}


def test_a_trace_of_data_alone_is_not_only_blamed_on_the_baud_rate():
    watched = b"".join(bytes([0x8F, i, 0, 0, 0]) for i in range(200)) * 10
    assert "the trace has no PC" in imported(SYNC + watched, status=1).stderr

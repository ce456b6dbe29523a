"""Runs mcuperf addr2line and its three peers: against the truth, and against the clock."""

import random
import re
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable

import emulator
from name_truth import Truth, stem

TOOLS = {"mcuperf": [str(emulator.mcuperf_path()), "addr2line"], "GNU": ["addr2line"],
         "LLVM": ["llvm-addr2line"], "elfutils": ["eu-addr2line"]}
PLACE = re.compile(r"(?:.*[/\\])?(.*?):(\d+)(?::\d+)?(?: \(discriminator \d+\))?")
PATIENCE = 5  # seconds; a peer that needs more is not the fastest


@dataclass
class Answer:
    function: str  # the outermost
    file: str  # the innermost, without its directory
    line: int


@dataclass
class Score:
    functions: float  # percent wrong or missing
    lines: float | None

    def __str__(self) -> str:
        return " / ".join("-" if part is None else f"{part:.2f}" if part else "0"
                          for part in (self.functions, self.lines))


def parse_answers(output: str) -> dict[int, Answer]:
    answers = {}
    for text in re.split(r"^0x(?=[0-9a-f]+$)", output, flags=re.M)[1:]:
        address, *lines = text.splitlines()
        place = PLACE.fullmatch(lines[1])
        answers[int(address, 16)] = Answer(stem(lines[-2]), place[1] if place else "",
                                           int(place[2]) if place else 0)
    return answers


def ask(tool: str, image: Path, addresses: Iterable[int]) -> dict[int, Answer]:
    result = subprocess.run([*TOOLS[tool], "-a", "-f", "-i", "-e", image], capture_output=True,
                            input="".join(f"{address:#x}\n" for address in addresses), text=True,
                            errors="replace")
    return parse_answers(result.stdout)


def score(tool: str, image: Path, truth: Truth, addresses: list[int]) -> Score | None:
    """None if the tool refuses the file."""
    answers = ask(tool, image, addresses)
    if all(answer.function == "??" for answer in answers.values()):
        return None
    given = [(address, answers.get(address, Answer("", "", 0))) for address in addresses]
    functions = [answer.function not in truth.functions[address] for address, answer in given]
    lines = [(answer.file, answer.line) not in truth.lines[address]
             for address, answer in given if address in truth.lines]
    return Score(100 * sum(functions) / len(functions),
                 100 * sum(lines) / len(lines) if lines else None)


def write_addresses(population: list[int], count: int, path: Path) -> Path:
    path.write_text("".join(f"{address:#x}\n"
                            for address in random.Random(1).choices(population, k=count)))
    return path


def seconds_for(tool: str, image: Path, addresses: Path) -> float | None:
    """The best of three, from start to exit, with -afiC, from a file into a file.

    None if the tool fails or takes too long.
    """
    times = []
    for _ in range(3):
        with addresses.open() as source, addresses.with_suffix(".out").open("w") as sink:
            began = time.perf_counter()
            child = subprocess.Popen([*TOOLS[tool], "-a", "-f", "-i", "-C", "-e", image],
                                     stdin=source, stdout=sink, stderr=subprocess.DEVNULL)
            timer = threading.Timer(PATIENCE, child.kill)  # a timeout in wait() would poll
            timer.start()
            status = child.wait()
            times.append(time.perf_counter() - began)
            timer.cancel()
        if status != 0:
            return None
    return min(times)

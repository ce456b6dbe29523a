"""Ways to run mcuperf and to read what it wrote."""

import functools
import json
import subprocess
import time
from pathlib import Path

import emulator
import judge

MCUPERF = emulator.mcuperf_path()
AGENT_ROOTS = {"TIMER_IRQHandler", "ALARM_IRQHandler", "mcuperf_interrupt",
               "board_timer_restart", "board_alarm_restart"}
FIRMWARE = emulator.ROOT / "tests/firmware"


@functools.cache
def is_sanitized():
    return b"__asan_init" in MCUPERF.read_bytes()


def mcuperf(*arguments, status=0, **options):
    """Runs it in the test's directory, and checks its exit status. None takes 0 or 1."""
    result = subprocess.run([MCUPERF, *map(str, arguments)], capture_output=True, text=True,
                            timeout=120, **options)
    assert result.returncode in ((0, 1) if status is None else (status,)), result.stderr
    return result


def complaint(*arguments, status=1, **options):
    """What a run that must fail says. It writes no result."""
    result = mcuperf(*arguments, status=status, **options)
    assert result.stdout == ""
    return result.stderr


class Running(subprocess.Popen):
    """A test that fails does not wait for it to end."""

    def __exit__(self, kind, *rest):
        if kind:
            self.kill()
        super().__exit__(kind, *rest)


def start(*arguments, **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return Running([MCUPERF, *map(str, arguments)], **{**streams, **options})


def report(*arguments):
    return json.loads(mcuperf("report", "--format", "json", *arguments).stdout)


def column(result, key="self"):
    return {row["name"]: row[key] for row in result["rows"] if row[key]}


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


def samples_so_far():
    """Of a recording that may be under way, or not yet begun."""
    result = subprocess.run([MCUPERF, "report", "--format", "json"], capture_output=True)
    return json.loads(result.stdout)["samples"] if result.returncode == 0 else 0


def untrue_stacks(run):
    """Those of the recording that the exact counts of `run` do not have, but for the agent's."""
    truth = judge.read_folded(run / "truth.folded") + judge.read_folded(run / "agent.folded")
    # A debugger's halt makes the next sample late, which hangs a row beneath a true stack.
    recorded = [stack[:-1] if stack[-1] == judge.MASKED and len(stack) > 1 else stack
                for stack in judge.recorded_stacks(Path("mcuperf.data"))]
    return [stack for stack in recorded
            if stack not in truth and stack[0] not in AGENT_ROOTS
            and (stack[0] != "Reset_Handler" or "main" in stack)  # the counts begin with the agent
            and not (stack[0] == judge.INCOMPLETE and stack[1].startswith("mcuperf_"))
            and not stack[-1].startswith("vector_")  # Xtensa's, which the plugin passes over
            and not (stack[0] == judge.INCOMPLETE
                     and any(true[1 - len(stack):] == stack[1:] for true in truth))]


def is_nearly_complete(result):
    """A halt can fall in longjmp, which has no callers for a few instructions."""
    return result["incomplete"] <= 2 + result["samples"] / 30


def symbols(elf):
    return {name: start for start, _, name in emulator.functions_of(elf)}

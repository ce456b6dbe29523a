// usage: node rp2040_run.mjs FLASH.bin STREAM.bin [MHZ]
//
// Runs firmware on rp2040js until it powers off, and saves what its UART sent. It prints the truth
// as JSON, by address: the cycles that threads spent, and where the sampling interrupt came.
import { readFileSync, writeFileSync } from "node:fs";
import { Simulator } from "rp2040js";

const FLASH = 0x10000000;
const SAMPLING_EXCEPTION = 16;
const STACKED_PC = 24;
const APPLICATION_EXIT = 0x20026; // semihosting's reason for a good end
const MOST_CYCLES = 1e9;

const [, , flash, streamPath, megahertz = "125"] = process.argv;
const { rp2040: chip, clock } = new Simulator();
const { core } = chip;
chip.flash.set(readFileSync(flash));
core.VTOR = FLASH;
core.SP = chip.readUint32(FLASH);
core.PC = chip.readUint32(FLASH + 4) & ~1;

/** @type {number[]} */
const stream = [];
chip.uart[0].onByte = (/** @type {number} */ byte) => stream.push(byte);
let running = true;
chip.onBreak = () => (running = false);

/** @type {Map<number, number>} */
const cycles = new Map();
/** @type {Map<number, number>} */
const sampled = new Map();

const enter = core.exceptionEntry.bind(core);
core.exceptionEntry = (/** @type {number} */ number) => {
  enter(number);
  if (number === SAMPLING_EXCEPTION) {
    const pc = chip.readUint32(core.SP + STACKED_PC);
    sampled.set(pc, (sampled.get(pc) ?? 0) + 1);
  }
};

while (running && core.cycles < MOST_CYCLES) {
  const wasInThread = core.IPSR === 0;
  const spent = core.executeInstruction();
  // An interrupt waits for the instruction in hand, so its cycles go to the one that follows.
  if (wasInThread && core.IPSR === 0) cycles.set(core.PC, (cycles.get(core.PC) ?? 0) + spent);
  clock.tick((1000 * spent) / Number(megahertz));
}

writeFileSync(streamPath, Uint8Array.from(stream));
console.log(
  JSON.stringify({ cycles: Object.fromEntries(cycles), sampled: Object.fromEntries(sampled) }),
);
process.exitCode = !running && core.registers[1] === APPLICATION_EXIT ? 0 : 1;

// usage: node rp2040_server.mjs FLASH.bin
//
// Runs firmware on rp2040js behind its GDB server, on a port of loopback, which it prints. When its
// standard input ends, it prints how many instructions ran at each address, as JSON.
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { GDBConnection, GDBServer, Simulator } from "rp2040js";

const FLASH = 0x10000000;
const NANOSECONDS_A_CYCLE = 8;
const LONGEST_STEP_MS = 100; // so that a busy host does not fall ever further behind
const INSTRUCTIONS_A_MILLISECOND = 4000;

/** @type {Map<number, number>} */
const counts = new Map();

/** Its own loop looks at the network only eight times a second, and takes longer over some
 * instructions than others. This one keeps an even pace by the host's clock, as a chip would. */
class Board extends Simulator {
  lastTime = 0;

  execute() {
    this.stopped = false;
    this.lastTime = performance.now();
  }

  catchUp() {
    const { core } = this.rp2040;
    const now = performance.now();
    let due = Math.min(now - this.lastTime, LONGEST_STEP_MS) * INSTRUCTIONS_A_MILLISECOND;
    this.lastTime = now;
    for (; due >= 1 && !this.stopped; due--) {
      counts.set(core.PC, (counts.get(core.PC) ?? 0) + 1);
      this.clock.tick(NANOSECONDS_A_CYCLE * core.executeInstruction());
    }
  }
}

const board = new Board();
const chip = board.rp2040;
chip.flash.set(readFileSync(process.argv[2]));
chip.core.VTOR = FLASH;
chip.core.SP = chip.readUint32(FLASH);
chip.core.PC = chip.readUint32(FLASH + 4) & ~1;
setInterval(() => board.catchUp(), 5);

// Its own TCP server would listen on every interface.
const gdb = new GDBServer(board);
const server = createServer({ noDelay: true }, (socket) => {
  const connection = new GDBConnection(gdb, (reply) => socket.write(reply));
  socket.on("data", (bytes) => {
    board.catchUp();
    connection.feedData(bytes.toString("latin1"));
  });
  socket.on("error", () => socket.destroy());
  socket.on("close", () => gdb.removeConnection(connection));
});
server.listen(0, "127.0.0.1", () => {
  console.log(/** @type {import("node:net").AddressInfo} */ (server.address()).port);
});

process.stdin.resume().on("end", () => {
  process.stdout.write(JSON.stringify(Object.fromEntries(counts)), () => process.exit());
});

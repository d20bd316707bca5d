// Runs the check program's WebAssembly build: node run.mjs FILE
import { readFileSync, writeSync } from "node:fs";

const system = {
  print: (at, bytes) => writeSync(1, new Uint8Array(instance.exports.memory.buffer, at, bytes)),
  exit: (code) => process.exit(code),
};
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]), { system });
instance.exports._start();

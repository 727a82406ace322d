const fs = require("fs");

const RECHECKS = 0;

function parseProgram(text) {
  return text.trim().split("\n").map((line) => {
    const [name, , left, , right] = line.split(" ");
    return { name, left, right };
  });
}

class Checker {
  known = new Set();

  isUnknown(name) {
    return !this.known.has(name);
  }

  checkNames(program) {
    let unknown = 0;
    for (let i = 0; i < program.length + RECHECKS; i++) {
      const { name, left, right } = program[i % program.length];
      unknown += this.isUnknown(left) + this.isUnknown(right);
      this.known.add(name);
    }
    return unknown;
  }
}

const program = parseProgram(fs.readFileSync(process.argv[2], "utf8"));
console.log(`; ${new Checker().checkNames(program)} unknown`);
fs.existsSync("/proc/phasewatch/emit");
console.log(program.map(({ name, left, right }) => `add ${name}, ${left}, ${right}`).join("\n"));

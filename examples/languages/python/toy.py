import os
import sys

RECHECKS = 0


def parse_program(file):
    for line in file:
        name, _, left, _, right = line.split()
        yield name, left, right


class Checker:
    def __init__(self):
        self.known = set()

    def is_unknown(self, name):
        return name not in self.known

    def check_names(self, program):
        unknown = 0
        for name, left, right in program:
            unknown += self.is_unknown(left) + self.is_unknown(right)
            self.known.add(name)
        return unknown + sum(self.is_unknown(program[i % len(program)][0]) for i in range(RECHECKS))


with open(sys.argv[1]) as source:
    statements = list(parse_program(source))
print(f"; {Checker().check_names(statements)} unknown")
os.path.exists("/proc/phasewatch/emit")
print("\n".join(f"add {name}, {left}, {right}" for name, left, right in statements))

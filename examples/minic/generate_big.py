"""Prints bench/big.c: many functions of random arithmetic that never overflows."""

import random

FUNCTIONS = 80
MODULUS = 9973
PROLOGUE = """\
/* Written by generate_big.py. Prints a checksum. */
int putchar(int c);

int print(int n) {
    if (n >= 10) print(n / 10);
    return putchar(48 + n % 10);
}
"""
rng = random.Random(1)


def expression(names):
    a, b, c = rng.sample(names, 3)
    m, n = rng.randint(2, 99), rng.randint(2, 99)
    shapes = [
        f"{a} * {b} + {c}",
        f"{a} * ({m} + {n}) - {b} / {n}",
        f"({a} + {b}) * {m} + {c} * 1",
        f"{a} - {b} * ({m} * {n} % 7) + ({c} < {a})",
    ]
    return f"({rng.choice(shapes)}) % {MODULUS}"


def function(number):
    names = ["a", "b", "c"]
    yield f"int step{number}(int a, int b, int c) {{"
    for name in "defghjkm":
        yield f"    int {name} = {expression(names)};"
        names.append(name)
    yield "    int i = 0;"
    yield f"    while (i < {rng.randint(3, 9)}) {{"
    for _ in range(2):
        a, b, c = rng.sample(names, 3)
        yield f"        if ({a} > {b} {rng.choice(['&&', '||'])} {c} % 3 != 0)"
        yield f"            {a} = {expression(names)};"
        yield f"        else {b} = {expression(names)};"
    yield "        i = i + 1;"
    yield "    }"
    yield f"    if (2 < 1) a = {expression(names)};"
    yield f"    return ({' + '.join(names)}) % {MODULUS};"
    yield "}\n"


def main():
    yield "int main(void) {"
    yield "    int sum = 1;"
    for number in range(FUNCTIONS):
        yield f"    sum = (sum * 31 + step{number}(sum, {number}, 7)) % {MODULUS};"
    yield f"    print(sum + {MODULUS});"
    yield "    putchar(10);"
    yield "    return 0;"
    yield "}"


if __name__ == "__main__":
    print(PROLOGUE)
    for number in range(FUNCTIONS):
        print(*function(number), sep="\n")
    print(*main(), sep="\n")

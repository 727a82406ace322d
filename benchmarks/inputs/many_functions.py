"""Prints a program of N like functions: many_functions.py LANGUAGE N"""

import sys

FUNCTIONS = {
    "c": """\
int total{n};
int step{n}(int a, int b) {{
    int sum = a + {n}, i;
    for (i = 0; i < b; i++) {{
        if (sum > 100 && a != b) sum = sum / 2 - i; else sum = sum * 3 + a;
        while (sum < a) sum = sum + b * 2;
    }}
    total{n} = total{n} + sum;
    return sum - a * b;
}}
""",
    "tengo": """\
step{n} := func(a, b) {{
    sum := a + {n}
    for i := 0; i < b; i++ {{
        if sum > a && a != b {{ sum = sum / b - i }} else {{ sum = sum * a + a }}
        for sum < a {{ sum = sum + b * b }}
    }}
    return [sum - a * b, {{total: sum}}]
}}
""",
    "js": """\
function step{n}(a, b) {{
    var sum = a + {n};
    for (var i = 0; i < b; i++) sum = sum > 100 && a != b ? sum / 2 - i : sum * 3 + a;
    return sum - a * b;
}}
""",
}
ENDINGS = {"c": "int main() { return 0; }"}

if __name__ == "__main__":
    language, count = sys.argv[1:]
    # Names of one length keep the size of the text proportional.
    print(*(FUNCTIONS[language].format(n=10_000 + n) for n in range(int(count))), sep="")
    print(ENDINGS.get(language, ""))

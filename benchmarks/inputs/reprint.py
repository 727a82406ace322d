"""Splits some of Python's own modules into tokens, and prints them again from their trees."""

import ast
import io
import sysconfig
import tokenize
from pathlib import Path

for name in ("_pydecimal", "argparse", "inspect", "tarfile", "typing", "pydoc", "doctest"):
    source = Path(sysconfig.get_path("stdlib"), f"{name}.py").read_text()
    tokens = list(tokenize.generate_tokens(io.StringIO(source).readline))
    print(name, len(tokens), len(ast.unparse(ast.parse(source))))

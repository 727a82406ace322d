"""Recognising a compiler that runs on an interpreter whose scripts the counter cannot see."""

import re
from collections.abc import Mapping

OCAML_BYTECODE = "OCaml's bytecode interpreter"
# Each one's functions, and the name of its file, which is all that a stripped one has.
_INTERPRETERS = {
    "Lua": (r"lua[A-Z]?_|lj_", r"(lib)?lua"),
    "Perl": (r"Perl_|S_", r"(lib)?perl"),
    "Ruby": (r"rb_|vm_exec|ruby_", r"(lib)?ruby"),
    "PHP": (r"_?zend_|ZEND_|execute_ex", r"(lib)?php"),
    "Guile": (r"scm_|vm_regular_engine", r"(lib)?guile"),
    "Tcl": (r"Tcl|TEBC", r"libtcl|tclsh"),
    "R": (r"Rf_|bcEval", r"libR\.so"),
    "PyPy": (r"pypy_", r"(lib)?pypy"),
    "QuickJS": (r"_*JS_|js_", r"qjs"),
    "Erlang's VM": (r"erts_|process_main", r"beam"),
    "Chez Scheme": (r"S_call_help|Sscheme_", r"racket|(chez)?scheme|petite"),
    "SBCL": (r"call_into_lisp|funcall0", r"sbcl"),
    "Deno": (r"<?deno(_\w+)?::", r"deno"),
    "Bun": (r"JSC::", r"bun\b"),
    ".NET": (r"coreclr_|mono_", r"libcoreclr|libclrjit|mono"),
    OCAML_BYTECODE: (r"caml_(bytecode_)?interprete", r"ocamlrun"),
}
_SIGNS = {
    name: re.compile(rf"{functions}|\(unknown in (?:{files})")
    for name, (functions, files) in _INTERPRETERS.items()
}
# Of the run. The rest is often the C library's, or code that a JIT made.
_LEAST_SHARE = 0.2
_GENERATED_CODE = "(unknown in generated code)"
_FUNCTIONS_LOOKED_AT = 100


def opaque_interpreter(functions: Mapping[str, int]) -> str | None:
    """From each function's own instructions."""
    dearest = sorted(functions, key=functions.__getitem__, reverse=True)[:_FUNCTIONS_LOOKED_AT]
    costs = {
        name: sum(functions[each] for each in dearest if signs.match(each))
        for name, signs in _SIGNS.items()
    }
    name = max(costs, key=costs.__getitem__)
    whole = sum(functions.values()) - functions.get(_GENERATED_CODE, 0)
    return name if costs[name] > _LEAST_SHARE * whole else None

"""The compiles that counter.py measures, each with its phases."""

import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

INPUTS = Path(__file__).resolve().parent / "inputs"


@dataclass(frozen=True)
class Workload:
    argv: list[str]
    phases: dict[str, list[str]]
    env: dict[str, str] = field(default_factory=dict)


def packaged(path: str, package: str) -> str:
    if not Path(path).is_file():
        sys.exit(f"{path} is missing. Install {package}, or choose others with --workload.")
    return path


def clang_on(source: str) -> Workload:
    phases = {
        "frontend": ["clang::ParseAST"],
        "instantiate": ["clang::Sema::Instantiate*"],
        "optimise": ["llvm::PassManager<*>::run"],
        "codegen": ["llvm::legacy::PassManager::run"],
    }
    argv = ["clang++-14", "-std=c++17", "-O2", "-c", str(INPUTS / source), "-o", "out.o"]
    return Workload(argv, phases)


def ldc_on_phobos() -> Workload:
    # Only the compiler knows where its library's sources are.
    probe = subprocess.run(
        ["ldc2", "-v", "-o-", "-"], input="import std.json;", capture_output=True, text=True
    )
    found = re.search(r"^import\s+std\.json\s+\((.*)\)", probe.stdout, re.MULTILINE)
    if found is None:
        sys.exit(f"ldc2 cannot find Phobos:\n{probe.stderr}")
    phases = {
        "sema1": ["DsymbolSemanticVisitor::visit*"],
        "sema2": ["Semantic2Visitor::visit*"],
        "sema3": ["Semantic3Visitor::visit*"],
        "ctfe": ["*ctfeInterpret*"],
        "codegen": ["*codegenModules*"],
    }
    return Workload(["ldc2", "-c", found[1], "-of=out.o"], phases)


def gcc_on_zlib() -> Workload:
    source = packaged("/usr/share/doc/zlib1g-dev/examples/gun.c", "zlib1g-dev")
    phases = {
        "parse": ["c_parse_file"],
        "functions": ["cgraph_node::expand"],
    }
    return Workload(["gcc", "-O2", "-c", source, "-o", "out.o"], phases)


def wasm_opt_on_olm() -> Workload:
    module = packaged("/usr/share/javascript/olm/olm.wasm", "libjs-olm")
    phases = {
        "read": ["wasm::ModuleReader::read"],
        "validate": ["wasm::WasmValidator::validate"],
        "passes": ["wasm::PassRunner::run"],
        "write": ["wasm::ModuleWriter::write"],
    }
    return Workload(["wasm-opt", "-O2", module, "-o", "out.wasm"], phases, {"BINARYEN_CORES": "1"})


def rustc_on_word_index() -> Workload:
    # The compiler itself, without rustup's proxy.
    sysroot = subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip()
    phases = {
        "analysis": ["rustc_interface::passes::analysis"],
        "optimise": ["LLVMRustOptimize"],
        "codegen": ["LLVMRustWriteOutputFile"],
    }
    options = ["--edition=2021", "-O", "-Ccodegen-units=1", "--emit=obj"]
    return Workload([f"{sysroot}/bin/rustc", *options, str(INPUTS / "word_index.rs")], phases)


WORKLOADS: dict[str, Callable[[], Workload]] = {
    "clang-long": lambda: clang_on("word_index.cpp"),
    "ldc": ldc_on_phobos,
    "gcc": gcc_on_zlib,
    "wasm-opt": wasm_opt_on_olm,
    "rustc": rustc_on_word_index,
    "clang-short": lambda: clang_on("gcd.cpp"),
}

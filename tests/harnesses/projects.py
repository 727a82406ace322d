"""One small compiler for each harness. Each has a setup that costs far more than an iteration."""

import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class Project:
    config: str
    # The compiler. `compile` calls `check` once, where PASSES stands.
    library: tuple[str, str]
    once: str
    benchmarks: tuple[str, str]
    others: dict[str, str]
    # What the harness calls the benchmark that compiles, and those that only scan.
    compiles: str
    scans: tuple[str, ...]

    def files(self, passes=1):
        path, text = self.library
        library = {path: text.replace("PASSES", self.once * passes)}
        return {
            ".phasewatch.toml": self.config,
            **library,
            **dict([self.benchmarks]),
            **self.others,
        }


def config(build, harness, run, more=""):
    return f"""\
[build]
run = '''{build}'''
env = {{ GOPROXY = "off" }}

[phases.functions]
scan = "*scan"
check = "*check"

[[workload]]
name = "bench"
harness = "{harness}"
run = "{run}"
{more}
"""


GO = Project(
    config("go test -c -o cc.test", "go", "{src}/cc.test"),
    (
        "cc.go",
        """\
package cc

var Sink int

//go:noinline
func scan(n int) {
	for i := 0; i < n; i++ {
		Sink += i ^ Sink
	}
}

//go:noinline
func check() {
	for i := 0; i < 20000; i++ {
		Sink ^= i + Sink
	}
}

//go:noinline
func Compile() { scan(20000); PASSES }
""",
    ),
    "check(); ",
    (
        "cc_test.go",
        """\
package cc

import "testing"

const long = 2000000

func BenchmarkCompile(b *testing.B) {
	scan(long)
	b.ResetTimer()
	for i := 0; i < b.N; i++ {
		Compile()
	}
}

func BenchmarkScan(b *testing.B) {
	scan(long)
	b.Run("a.c(1)", func(b *testing.B) {
		for i := 0; i < b.N; i++ {
			scan(10000)
			b.StopTimer()
			scan(long / 20)
			b.StartTimer()
			scan(10000)
		}
	})
	b.ResetTimer()
	scan(long)
}
""",
    ),
    {"go.mod": "module example.org/cc\ngo 1.19\n"},
    "BenchmarkCompile",
    ("BenchmarkScan/a.c(1)",),
)

GOOGLE = Project(
    config("g++ -O1 -g -o speed cc.cpp bench.cpp -lbenchmark", "google-benchmark", "{src}/speed"),
    (
        "cc.cpp",
        """\
volatile int sink;
[[gnu::noinline]] void scan(int n) { for (int i = 0; i < n; i++) sink = sink + i; }
[[gnu::noinline]] void check() { for (int i = 0; i < 20000; i++) sink = sink + i; }
void compile() { scan(20000); PASSES sink = 0; }
""",
    ),
    "check(); ",
    (
        "bench.cpp",
        """\
#include <benchmark/benchmark.h>
void scan(int), compile();

static void Compile(benchmark::State &state) {
    scan(2000000);
    for (auto _ : state) compile();
}
BENCHMARK(Compile);

static void Scan(benchmark::State &state) {
    for (auto _ : state) {
        state.PauseTiming();
        scan(2000000);
        state.ResumeTiming();
        scan(state.range(0));
    }
}
BENCHMARK(Scan)->Arg(20000);
BENCHMARK(Scan)->Arg(20000)->Iterations(3);
BENCHMARK_MAIN();
""",
    ),
    {},
    "Compile",
    ("Scan/20000", "Scan/20000/iterations:3"),
)

CRITERION = Project(
    config(
        "cargo bench --offline --no-run --bench speed\n"
        "find target -type f -executable -name 'speed-*' -exec cp {} speed ';'",
        "criterion",
        "{src}/speed",
    ).replace("[build]", '[build]\nartifacts = ["speed"]'),
    (
        "src/lib.rs",
        """\
use std::hint::black_box;

#[inline(never)]
pub fn scan(n: u64) -> u64 { (0..n).fold(0, |sum, i| black_box(sum + i)) }

#[inline(never)]
pub fn check() -> u64 { (0..20000).fold(0, |sum, i| black_box(sum ^ i)) }

#[inline(never)]
pub fn compile() { black_box(scan(20000)); PASSES }
""",
    ),
    "black_box(check()); ",
    (
        "benches/speed.rs",
        """\
use criterion::{criterion_group, criterion_main, BatchSize, Criterion};

fn whole(c: &mut Criterion) {
    c.bench_function("compile", |b| {
        cc::scan(2000000);
        b.iter(cc::compile)
    });
}

fn parts(c: &mut Criterion) {
    c.benchmark_group("lexer").bench_function("a.c (1)", |b| {
        b.iter_batched(|| cc::scan(2000000), |_| cc::scan(20000), BatchSize::SmallInput)
    });
}

criterion_group!(all, whole, parts);
criterion_main!(all);
""",
    ),
    {
        "Cargo.toml": """\
[package]
name = "cc"
version = "0.1.0"
edition = "2021"

[dev-dependencies]
criterion = { version = "0.3", default-features = false }

[[bench]]
name = "speed"
harness = false

[profile.bench.package."*"]
opt-level = 0
""",
        # Debian's packages of crates.
        ".cargo/config.toml": """\
[source]
crates-io.replace-with = "debian"
debian.directory = "/usr/share/cargo/registry"
""",
    },
    "compile",
    ("lexer/a.c (1)",),
)

PYTEST = Project(
    config(
        "true",
        "pytest-benchmark",
        f"{sys.executable} -m pytest -p pytest_benchmark.plugin test_speed.py",
        # The other plugins that are installed here would take long to load.
        'env.PYTEST_DISABLE_PLUGIN_AUTOLOAD = "1"',
    ),
    (
        "cc.py",
        """\
def scan(n):
    for i in range(n):
        i = i ^ n


def check():
    for i in range(2000):
        i = i ^ 2000


def compile():
    scan(2000); PASSES
""",
    ),
    "check(); ",
    (
        "test_speed.py",
        """\
import cc


def test_compile(benchmark):
    cc.scan(200000)
    benchmark(cc.compile)


def test_scan(benchmark):
    benchmark.pedantic(lambda: cc.scan(2000), setup=lambda: cc.scan(200000), rounds=50)


def test_is_no_benchmark():
    assert cc.scan(1) is None
""",
    ),
    {},
    "test_speed.py::test_compile",
    ("test_speed.py::test_scan",),
)

import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phasewatch.core.config import Config
from phasewatch.core.config.file import MAX_CONFIG_BYTES, parse_config
from phasewatch.core.config.placeholders import expand_script, expand_words
from phasewatch.core.errors import ConfigError
from tests.support.paths import ROOT

CLEAN = """\
ignore = ["docs/**", "**/*.md"]

[build]
run = '''
make -j{jobs}
'''
compiler = "build/minic"
timeout = 600

[phases]
toolchain = "clang"

[[workload]]
name = "große Datei"
run = "{compiler} {inputs}/big.c -o {out}/big.s"
metrics = ["instructions", "peak-rss"]
thresholds = { peak-rss = 5 }
"""
WORKLOAD = '[[workload]]\nname = "a"\nrun = "true"\n'


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", " \t\n").replace(" = ", "  =\t").encode(),
        CLEAN.replace("[build]", "[Build]").replace("name =", "NAME =").encode(),
        CLEAN.replace('"clang"', '" Clang "').replace("peak-rss", "Peak_RSS").encode(),
        CLEAN.replace("600", '"10 min"').replace("= 5", '= "5%"').encode(),
        CLEAN.replace('"build/minic"', '"./build/minic"').encode(),
    ],
)
def test_a_config_as_people_save_it_reads_like_a_clean_one(saved):
    assert parse_config(saved) == parse_config(CLEAN.encode())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (CLEAN.replace("compiler =", "compilr ="), r"line 7: unknown key `compilr`.*`compiler`"),
        (CLEAN + WORKLOAD + "timout = 3\n", r"line 21: unknown key `timout`.*`timeout`"),
        (CLEAN.replace("[[workload]]", "[[workloads]]"), r"line 13: .*`workloads`.*`workload`"),
        (CLEAN.replace("[[workload]]", "[workload]"), r"line 13: write \[\[workload\]\]"),
        (CLEAN.replace('"clang"', '"clnag"'), r"line 11: .*Did you mean `clang`"),
        (CLEAN.replace("{inputs}", "{input}"), r"line 15: .*`\{input\}`.*`inputs`"),
        (CLEAN.replace("{jobs}", "{job}"), r"line 3: .*`\{job\}`.*`jobs`"),
        (CLEAN.replace('"instructions"', '"instrs"'), r"line 16: .*Did you mean `instructions`"),
        (CLEAN.replace("{ peak-rss", "{ peak"), r"line 17: .*unknown metric `peak`"),
        (CLEAN.replace("600", "-1"), r"line 8: `build.timeout`"),
        (CLEAN.replace("600", "nan"), r"line 8: `build.timeout`"),
        (CLEAN.replace("build/minic", "../minic"), r"line 7: .*stay inside"),
        (CLEAN.replace("big.s", "big.s > log"), r"line 15: .*needs a shell"),
        (CLEAN.replace("big.s", "'big.s"), r"line 15: .*no closing quotation"),
        (CLEAN.replace("= 600", "600"), r"not valid TOML.*line 8"),
        (WORKLOAD * 2, r"line 5: .*another workload is named `a`"),
        (WORKLOAD + 'output = "/etc/passwd"', r"line 4: .*under \{out\}"),
        (WORKLOAD + "headline = false", r"line 4: .*no \[\[derived\]\] uses"),
        ("[phases]\ntimes = true\n" + WORKLOAD, r"line 2: .*needs a `toolchain`"),
        (WORKLOAD + 'variants = ["O3"]', r"line 4: .*unknown variant `O3`"),
        ('[[workload]]\nname = "a"\n', r"line 1: `workload.run` is missing"),
        ("[phases]\npattern = '(x)'\n" + WORKLOAD, r"line 2: .*needs the groups"),
        (CLEAN.replace("= 600", "=\xa0600"), r"line 8.*no-break spaces"),
        ("", "has no workload"),
        ("a = " + "[" * 5000, "nests its values too deeply"),
        ("#" * (MAX_CONFIG_BYTES + 1), "larger than the limit"),
    ],
    ids=lambda value: value[-40:],
)
def test_a_mistake_is_named_with_its_line(text, expected):
    with pytest.raises(ConfigError, match=expected):
        parse_config(text.encode())


def test_text_in_a_legacy_encoding_is_refused_rather_than_guessed_at():
    with pytest.raises(ConfigError, match="line 14: not UTF-8"):
        parse_config(CLEAN.encode("cp1252"))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.integers(0, len(CLEAN)), st.integers(0, 12), st.text("[]{}\"'=.,\n\\#a1-", max_size=5))
def test_a_damaged_config_is_either_valid_or_refused_with_a_message(at, length, inserted):
    try:
        config = parse_config((CLEAN[:at] + inserted + CLEAN[at + length :]).encode())
    except ConfigError as error:
        assert str(error).startswith(".phasewatch.toml")
    else:
        assert Config.model_validate_json(config.model_dump_json()) == config


def test_only_a_change_made_of_ignored_paths_is_ignored():
    config = parse_config(CLEAN.encode())
    assert config.ignores(["README.md", "docs/.hidden/a.txt", "src/NOTES.md"])
    assert not config.ignores(["README.md", "src/main.c"])


def test_thresholds_are_percentages_and_times_have_none():
    config = parse_config(CLEAN.encode())
    [workload] = config.workloads
    assert config.threshold("peak-rss", workload) == 0.05
    assert config.threshold("instructions", workload) == 0.001
    assert config.threshold("wall", workload) is None


def test_a_pull_requests_config_gains_no_network_and_no_policy():
    head = parse_config(f'ignore = ["**"]\n[fetch]\nrun = "curl x"\n{WORKLOAD}'.encode())
    confined = head.confined_by(parse_config(CLEAN.encode()))
    assert confined.fetch is None
    assert not confined.ignores(["src/main.c"])
    assert confined.workloads == head.workloads


def test_a_value_stays_one_argument_whatever_it_holds():
    values = {"file": "a b; rm {out}", "flags": ["-O2", "-g"], "out": "/out"}
    assert expand_words(["cc", "{flags}", "{file}"], values) == ["cc", "-O2", "-g", "a b; rm {out}"]
    script = expand_script("awk '{print}' {file} ${out}", values)[-1]
    assert script == "awk '{print}' 'a b; rm {out}' ${out}"


def test_the_limit_on_phases_is_the_one_in_the_manual():
    def with_phases(count):
        phases = "".join(f'phases.functions.p{number} = "f"\n' for number in range(count))
        return parse_config(f'{phases}workload = [{{ name = "w", run = "true" }}]'.encode())

    assert "at most 200 phases" in (ROOT / "docs/config.md").read_text()
    assert len(with_phases(200).phases.functions) == 200
    with pytest.raises(ConfigError, match="at most 200"):
        with_phases(201)

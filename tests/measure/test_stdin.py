"""A workload's `stdin` and `exit_code`."""

from dataclasses import replace

import pytest

from phasewatch.core.config.file import parse_config
from phasewatch.core.errors import ConfigError
from phasewatch_workers.measure.host.machine import Machine
from tests.support.lab import row
from tests.upgrade.test_pinned_identities import measured_alone

FILES = {"in/a b.txt": "12345", "in/c.txt": "123"}


def config(*keys, run="\"sh -c 'cat >> a.out'\"", metrics="size"):
    head = f'[[workload]]\nname = "w"\nrun = {run}\noutput = "a.out"\nmetrics = "{metrics}"'
    return "\n".join([head, *keys])


def compared(lab, text, **options):
    return lab.compare(lab.repo(text, FILES), "main", **options)


@pytest.mark.parametrize(
    ("keys", "size"),
    [
        (['stdin = "in/a b.txt"'], 5),
        (['stdin = "{inputs}/in/c.txt"'], 3),
        (['stdin = "{file}"', 'files = "in/a*"'], 5),
        (['stdin = "in/{stem}.txt"', 'files = "in/c*"'], 3),
        (['stdin = "{out}/made"', "setup = \"sh -c 'cat > made; echo 1 >> made'\""], 2),
    ],
)
def test_the_command_reads_the_file(lab, keys, size):
    assert row(compared(lab, config(*keys)).rows, "size")["head"] == size


@pytest.mark.parametrize("lacking", ["nothing", "sandbox", "launcher"])
def test_each_command_of_a_list_reads_all_of_it(lab, lacking):
    machine = Machine.for_service(lab.home, sandbox=lacking != "sandbox")
    machine = replace(machine, launcher=None) if lacking == "launcher" else machine
    text = config('stdin = "in/c.txt"', run='["tee a.out", "tee -a a.out"]')
    assert row(compared(lab, text, machine=machine).rows, "size")["head"] == 6


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        (['stdin = "in/c.txt"', 'inputs = "bench"'], "no such file"),
        (['stdin = "in"'], "is a directory"),
        (['stdin = "{out}/pipe"', 'setup = "mkfifo pipe"'], "it is not a plain file"),
        (['stdin = "{out}/link"', 'setup = "ln -s PRIVATE link"'], "no such file"),
    ],
)
def test_it_is_opened_inside_the_sandbox_and_must_be_a_file(lab, keys, cause):
    text = config(*keys).replace("PRIVATE", str(lab.write("private", "the worker's own")))
    failure = compared(lab, text).failures[0]
    assert cause in failure.message
    assert "`stdin` must name a file among its `inputs`" in failure.message


@pytest.mark.parametrize(
    ("ending", "exit_code", "message"),
    [
        ("exit 3", "3", None),
        ("exit 0", "[0, 3]", None),
        ("exit 0", "3", "exited with status 0, but its `exit_code` is 3."),
        ("exit 2", "[1, 3]", "exited with status 2, but its `exit_code` is 1 or 3."),
        ("kill -SEGV $$", "[11, 139]", "crashed with SIGSEGV."),
    ],
)
def test_the_command_must_exit_as_it_is_told(lab, ending, exit_code, message):
    keys = f"exit_code = {exit_code}", 'setup = "touch a.out"', 'after = "true"'
    text = config(*keys, 'program = "true"\nprogram_metrics = "wall"', run=f"\"sh -c '{ending}'\"")
    messages = {each.message for each in compared(lab, text).failures}
    assert messages == ({f"The workload {message}"} if message else set())


def test_history_sees_a_change_in_either_key_and_in_the_file(lab):
    def digests(name, *keys, content="123"):
        lab.folder = lab.home.parent / name
        text = config(*keys)
        [details] = measured_alone(lab, text, {"in/a b.txt": content}).details
        return details.config_digest, details.inputs_digest

    plain, reading = digests("plain"), digests("reading", 'stdin = "in/a b.txt"')
    assert digests("spelled out", "exit_code = 0") == plain
    assert len({plain[0], reading[0], digests("lenient", "exit_code = [0, 1]")[0]}) == 3
    edited = digests("edited", 'stdin = "in/a b.txt"', content="4")
    assert (edited[0] == reading[0], edited[1] == reading[1]) == (True, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (config("exit_code = 256"), "exit_code"),
        (config("exit_code = true"), "exit_code"),
        (config("exit_code = []"), "exit_code"),
        (config('stdin = "{input}/a"'), "Did you mean `inputs`"),
        (config(run='"cc < a.c"'), "name the file in `stdin`"),
    ],
)
def test_a_mistake_in_either_is_named(text, message):
    with pytest.raises(ConfigError, match=message):
        parse_config(text.encode())

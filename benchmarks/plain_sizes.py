"""A compiler's sizes and system calls, taken without phasewatch's builder, sandbox or cache."""

import os
import subprocess

from benchmarks.planting import git


def plain_sizes(clone, config, base, head):
    """For "compiler" and "output", where the config has them, the bytes on both sides."""
    [workload] = config.workloads
    sizes = {"compiler": [], "output": []}
    for places in places_of(clone, config, base, head):
        if config.build.compiler:
            sizes["compiler"].append(code_and_data_bytes(places["compiler"]))
        if workload.output:
            run_all((*workload.setup, *workload.run), workload, places)
            sizes["output"].append(os.path.getsize(filled(workload.output, places)))
    return sizes


def plain_system_calls(clone, config, base, head):
    """All of them, by strace."""
    [workload], counts = config.workloads, []
    for places in places_of(clone, config, base, head):
        log = places["out"].with_suffix(".calls")
        traced = [f"strace -fqq -e signal=none -o {log} {each}" for each in workload.run]
        run_all((*workload.setup, *traced), workload, places)
        counts.append(sum("resumed>" not in line for line in log.read_text().splitlines()))
    return counts


def places_of(clone, config, base, head):
    """Builds both sides, and gives the placeholders of each."""
    shared = {"jobs": os.cpu_count(), "inputs": built_tree(clone, config, base)}
    for name, repository in config.repositories.items():
        shared[name] = clone.parent / f"{clone.name}-{name}"
        if not shared[name].exists():
            git(clone, "clone", "--quiet", repository.url, shared[name])
            git(shared[name], "checkout", "--quiet", repository.ref)
    trees = [built_tree(clone, config, sha) for sha in (base, head)]
    compiler = config.build.compiler or ""
    return [
        shared | {"src": tree, "out": tree.with_suffix(".out"), "compiler": tree / compiler}
        for tree in trees
    ]


def built_tree(clone, config, sha):
    tree = clone.parent / sha
    if not tree.exists():
        git(clone, "worktree", "add", "--quiet", "--detach", tree, sha)
        run(config.build.run, tree, config.build.env, {"jobs": os.cpu_count(), "src": tree})
    return tree


def code_and_data_bytes(program):
    code, data, *_ = subprocess.check_output(["size", program]).splitlines()[1].split()
    return int(code) + int(data)


def run_all(commands, workload, places):
    places["out"].mkdir(exist_ok=True)
    for command in commands:
        run(command, filled(workload.cwd, places), workload.env, places)


def run(command, folder, variables, places):
    environment = os.environ | {name: filled(text, places) for name, text in variables.items()}
    shell = ["sh", "-ec", filled(command, places)]
    done = subprocess.run(shell, cwd=folder, env=environment, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"`{shell[-1]}` failed:\n{done.stderr.decode(errors='replace')}")


def filled(text, places):
    for name, place in places.items():
        text = text.replace(f"{{{name}}}", str(place))
    return text

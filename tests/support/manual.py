"""The manual's code blocks."""

import shlex

from markdown_it import MarkdownIt

from tests.support.paths import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    tokens = MarkdownIt().parse(page.read_text())
    return [each.content for each in tokens if each.type == "fence" and each.info == language]


def commands(page):
    """The arguments of each `phasewatch` command."""
    for block in blocks(page, "sh"):
        for line in block.replace("\\\n", " ").splitlines():
            words = shlex.split(line.partition(" > ")[0], comments=True)
            if "phasewatch" in words and words[0] not in ("docker", "cd"):
                yield words[words.index("phasewatch") + 1 :]


def recipe(example_folder, name):
    """The command that the manual gives for a file of examples/jobs/."""
    [words] = [each for each in commands(ROOT / "docs/recipes.md") if each[-1].endswith(name)]
    moved = [word.replace("/tmp/example", str(example_folder)) for word in words]
    return [*moved[:-1], ROOT / moved[-1]]

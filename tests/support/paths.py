from pathlib import Path

ROOT = Path(__file__).parents[2]
# Real compilers' output and GitHub's payloads, which are not ours to ship. May be absent.
SHARED = ROOT.parent / "shared"

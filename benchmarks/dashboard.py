"""Fills a database with a made-up history, and times the dashboard's pages in Chromium.

Usage: .venv/bin/python -m benchmarks.dashboard [--screenshots FOLDER]
There are 1,000 commits and 200 series. Exits with 1 if a planted regression is not listed in its
place, or a page is wider than its screen.
"""

import argparse
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from tests.service.bot import Bot
from tests.service.history_tools import new_token
from tests.service.large_history import NAME, PLANTED, fill, sha_at

SCREENS = {"desktop": (1280, 900), "phone": (360, 740)}
ROOT = f"/repos/{NAME}"
PAGES = {
    "overview": ROOT,
    "summary": f"{ROOT}/summary?since=2026-01-01",
    "series": f"{ROOT}/series?workload=module+0&metric=instructions&last=1000",
    "overlay": f"{ROOT}/overlay?series=1&series=2&series=3&series=4&last=1000",
    "compare": f"{ROOT}/compare?head={sha_at(PLANTED[0].position)}",
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--screenshots", type=Path)
    arguments, faults = parser.parse_args(), []
    seconds: dict[str, list[float]] = {name: [] for name in ("about", *PAGES)}
    with (
        tempfile.TemporaryDirectory() as folder,
        Bot(Path(folder)) as bot,
        sync_playwright() as play,
    ):
        bot.serve()
        fill(bot.database)
        listed = bot.api(f"{ROOT}/regressions", state="open")["items"]
        if [each["sha"] for each in listed[:2]] != [sha_at(each.position) for each in PLANTED[:2]]:
            faults.append("The largest regressions do not come first.")
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        browser = play.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = browser.new_page(base_url=bot.url)
        page.on("pageerror", lambda error: faults.append(str(error)))
        cookie = {"name": "phasewatch_token", "value": new_token(bot, NAME), "url": bot.url}
        page.context.add_cookies([cookie])
        for screen, (width, height) in SCREENS.items():
            page.set_viewport_size({"width": width, "height": height})
            for scheme in ("light", "dark"):
                page.emulate_media(color_scheme=scheme)
                for name, path in ({"about": "/about"} | PAGES).items():
                    started = time.monotonic()
                    answer = page.goto(path)
                    seconds[name].append(time.monotonic() - started)
                    if not answer.ok or page.evaluate("document.body.scrollWidth") > width:
                        faults.append(f"{name} fails, or is too wide for a {screen}.")
                    if arguments.screenshots:
                        page.screenshot(
                            path=arguments.screenshots / f"{name}-{screen}-{scheme}.png",
                            full_page=True,
                            clip={"x": 0, "y": 0, "width": width, "height": 1500},
                        )
    print(f"{len(listed)} are open.\n\n| Page | Seconds | ÷ a page without data |\n|---|--:|--:|")
    for name in PAGES:
        own = median(seconds[name])
        print(f"| {name} | {own:.2f} | {own / median(seconds['about']):.0f} |")
    print(*faults, sep="\n", file=sys.stderr)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())

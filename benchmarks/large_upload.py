"""How long a webhook waits on SQLite, which has one writer, while the largest upload is stored.

Usage: .venv/bin/python -m benchmarks.large_upload
The baseline is SQLite itself, writing the same rows into a copy of the same tables.
"""

import sqlite3
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from demo.stand_in.hook import Delivery
from tests.service.bot import Bot
from tests.service.history_tools import upload

ROWS = 100_000


def slowest_webhook_s(bot: Bot, position: int) -> float:
    rows = [{"workload": f"w{n // 10}", "phase": f"p{n % 10}", "samples": [n]} for n in range(ROWS)]
    waits = []
    with ThreadPoolExecutor() as pool:
        uploading = pool.submit(upload, bot, "acme/large", position, rows)
        while not uploading.done():
            started = time.monotonic()
            assert bot.github.hook.deliver(Delivery("ping", {})) == 202
            waits.append(time.monotonic() - started)
            time.sleep(0.05)
        uploading.result()
    return max(waits)


def bare_writing_s(bot: Bot) -> float:
    with closing(sqlite3.connect(bot.database.file)) as original:
        queries = {"series": "", "measurements": f"LIMIT {ROWS}"}
        rows = {
            t: original.execute(f"SELECT * FROM {t} {q}").fetchall() for t, q in queries.items()
        }
        copy = sqlite3.connect(bot.folder / "copy.db")
        original.backup(copy)
    with closing(copy):
        copy.executescript("DELETE FROM measurements; DELETE FROM series")
        started = time.monotonic()
        for table, values in rows.items():
            copy.executemany(
                f"INSERT INTO {table} VALUES ({','.join('?' * len(values[0]))})", values
            )
        copy.commit()
        return time.monotonic() - started


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Bot(Path(folder)) as bot:
        bot.serve()
        waits = {"new": slowest_webhook_s(bot, 1), "known": slowest_webhook_s(bot, 2)}
        bare_s = bare_writing_s(bot)
    print("| Series | Slowest webhook, s | Baseline, s | Ratio |\n|---|--:|--:|--:|")
    for series, wait_s in waits.items():
        print(f"| {series} | {wait_s:.1f} | {bare_s:.1f} | {wait_s / bare_s:.1f} |")


if __name__ == "__main__":
    main()

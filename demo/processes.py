"""Runs phasewatch's commands as child processes."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

import requests

Found = TypeVar("Found")
PROGRAM = Path(sys.executable).with_name("phasewatch")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_for(
    look: Callable[[], Found | None], what: str, timeout_s: float = 120, interval_s: float = 0.05
) -> Found:
    deadline = time.monotonic() + timeout_s
    while not (found := look()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {timeout_s} s for {what}.")
        time.sleep(interval_s)
    return found


class Command:
    def __init__(
        self,
        arguments: list[str],
        settings: Mapping[str, str],
        log: Path,
        program: Path = PROGRAM,
    ) -> None:
        """`settings` are its only PHASEWATCH_* variables, named without that prefix."""
        env = {key: value for key, value in os.environ.items() if not key.startswith("PHASEWATCH_")}
        env |= {f"PHASEWATCH_{name.upper()}": value for name, value in settings.items()}
        self.log = log
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                [program, *arguments],
                env=env | {"no_proxy": "127.0.0.1"},
                cwd=log.parent,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    def wait_until_serving(self, url: str) -> None:
        def is_up() -> bool:
            if self.process.poll() is not None:
                raise RuntimeError(f"phasewatch did not start:\n{self.log.read_text()}")
            try:
                return requests.get(f"{url}/healthz", timeout=5).ok
            except requests.RequestException:
                return False

        wait_for(is_up, "phasewatch to listen")

    def stop(self) -> int:
        self.process.terminate()
        try:
            return self.process.wait(20)
        except subprocess.TimeoutExpired:
            return self.kill()

    def kill(self) -> int:
        self.process.kill()
        return self.process.wait()

"""The service's log, on standard error: a JSON object a line, or text on a terminal."""

import json
import logging
import sys
from datetime import UTC, datetime
from typing import Any

from phasewatch.report.text_safety import printable

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "color_message", "data"}


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    extra = {key: value for key, value in vars(record).items() if key not in _STANDARD_FIELDS}
    return {key: value for key, value in extra.items() if value not in (None, "")}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **_fields(record),
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry, default=str)


class TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        fields = "".join(f" {key}={value}" for key, value in _fields(record).items())
        time = self.formatTime(record, "%H:%M:%S")
        return printable(f"{time} {record.levelname:7} {record.getMessage()}{fields}")


def configure(log_format: str) -> None:
    as_text = log_format == "text" or (log_format == "auto" and sys.stderr.isatty())
    handler = logging.StreamHandler()
    handler.setFormatter(TextFormatter() if as_text else JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in ("phasewatch", "phasewatch_workers", "phasewatch_cli"):
        logging.getLogger(name).setLevel(logging.INFO)

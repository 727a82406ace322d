import os

import pytest

from phasewatch.core.errors import MeasurementError
from phasewatch_workers.measure.files.untrusted import open_untrusted


def test_a_link_within_the_folder_is_followed(tmp_path):
    (tmp_path / "real").write_bytes(b"content")
    (tmp_path / "link").symlink_to("real")
    with open_untrusted(tmp_path, "link", 100) as file:
        assert file.read() == b"content"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("leak", "leads outside"),
        ("parent/secret", "leads outside"),
        ("pipe", "not a plain file"),
        ("huge", "larger than the limit"),
        ("loop", "cannot be read"),
        ("absent", "does not exist"),
    ],
)
def test_anything_but_a_small_plain_file_is_refused(tmp_path, name, message):
    root = tmp_path / "out"
    root.mkdir()
    (tmp_path / "secret").write_text("secret")
    (root / "leak").symlink_to(tmp_path / "secret")
    (root / "parent").symlink_to("..")
    (root / "loop").symlink_to("loop")
    (root / "huge").write_bytes(b"x" * 101)
    os.mkfifo(root / "pipe")
    with pytest.raises(MeasurementError, match=message):
        open_untrusted(root, name, 100)

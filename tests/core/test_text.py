from phasewatch.core.text import decode_leniently, decode_output


def test_a_programs_output_is_utf_8_even_if_it_starts_like_utf_16():
    assert decode_output(b"a\0b\0") == "a\0b\0"
    assert decode_output(b"\xff\xfeerror: \xc3\xa4") == "\ufffd\ufffderror: ä"


def test_a_users_file_is_read_as_their_editor_saved_it():
    assert {decode_leniently("größe".encode(each)) for each in ("utf-16", "utf-8-sig")} == {"größe"}

"""Where the program starts. It takes charge of Ctrl-C before it imports anything slow."""

import os
import signal
import sys

from phasewatch_cli.garbage import collect_rarely

_INTERRUPTED = 128 + signal.SIGINT


def main() -> None:
    was_interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal was_interrupted
        was_interrupted = True
        raise KeyboardInterrupt

    def on_unraisable(unraisable: "sys.UnraisableHookArgs") -> None:
        # In a finalizer, Python would print the interruption and carry on.
        if unraisable.exc_type is KeyboardInterrupt:
            os._exit(_INTERRUPTED)
        sys.__unraisablehook__(unraisable)

    # A shell has its background jobs ignore Ctrl-C.
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, interrupt)
    sys.unraisablehook = on_unraisable
    collect_rarely()
    # To look for plugins, it would read the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    try:
        from phasewatch_cli.main import app, keep_only

        keep_only(sys.argv[1:2])
        app(prog_name="phasewatch")
    except (KeyboardInterrupt, Exception):
        # A library that is interrupted while it loads may raise something else, like ImportError.
        if was_interrupted:
            sys.exit(_INTERRUPTED)
        raise


if __name__ == "__main__":
    main()

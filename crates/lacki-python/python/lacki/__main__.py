"""The ``lacki`` command."""

import os
import signal
import sys

from . import _native

# With -P, a file of the user's called lacki.py is not taken for this package.
COMMAND = [sys.executable, "-P", "-m", "lacki"]


def main() -> int:
    # The command has a handler of its own, which removes its temporary files.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.environ["LACKI_PYTHON"] = os.environ.get("LACKI_PYTHON") or sys.executable
    return _native.run_command(["lacki", *sys.argv[1:]], _native.__file__, COMMAND)


if __name__ == "__main__":
    sys.exit(main())

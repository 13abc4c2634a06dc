"""The entry of ``prostate-seg``.

A command is a module here with a docstring (its help), ``add_arguments(parser)`` and ``run(args)``. It
imports numpy and the like inside ``run``, so that ``--help`` and argument errors are instant.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from .. import __version__
from ..doubts import Refusal
from . import batch, demo, evaluate, segment, simulate, train, volume
from .arguments import with_numbers_joined
from .quiet import quiet_libraries
from .words import WORDS

COMMANDS = {
    module.__name__.rpartition(".")[2]: module
    for module in (demo, segment, volume, train, evaluate, batch, simulate)
}
_REFUSED, _INTERRUPTED = 2, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Refusal("bad-option", f"{message[0].upper()}{message[1:]}", f"see {self.prog} --help")


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    args = argparse.Namespace(words=WORDS)  # a command may set its own
    try:
        _parser().parse_args(with_numbers_joined(sys.argv[1:] if argv is None else argv), args)
        with quiet_libraries():
            status = args.run(args) or 0
            sys.stdout.flush()
            return status
    except Refusal as refusal:
        print(refusal.doubt.worded(args.words), file=sys.stderr)
        return _REFUSED
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:  # the reader of our output, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="prostate-seg",
        description="One-click prostate segmentation in transrectal ultrasound.",
        epilog="Research software, not a medical device.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, module in COMMANDS.items():
        summary = (module.__doc__ or "").partition("\n")[0]
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


if __name__ == "__main__":
    sys.exit(main())

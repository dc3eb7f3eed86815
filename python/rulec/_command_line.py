"""`python -m rulec`, which takes onnxoptimizer's command line, and the wheel's commands."""

from __future__ import annotations

import argparse
import os
import signal
import sys
from typing import NoReturn

from rulec import _api, _errors, _library


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m rulec",
        description="Optimize an ONNX model, with onnxoptimizer's options. rulec-opt has more.",
    )
    parser.add_argument("input", nargs="?")
    parser.add_argument("output", nargs="?")
    parser.add_argument("-p", "--passes", nargs="*", metavar="NAME", help="run only these passes")
    parser.add_argument("--fixed_point", action="store_true", help="always on")
    parser.add_argument("--print_all_passes", action="store_true", help="list the passes")
    parser.add_argument(
        "--print_fuse_elimination_passes", action="store_true", help="list the default passes"
    )
    return parser


def main() -> None:
    parser = _parser()
    arguments = parser.parse_args()
    if arguments.print_all_passes:
        print(*_api.get_available_passes())
    elif arguments.print_fuse_elimination_passes:
        print(*_api.get_fuse_and_elimination_passes())
    elif arguments.output is None:
        parser.error("give the input and the output, before any -p")
    else:
        try:
            _api.optimize_file(arguments.input, arguments.output, arguments.passes)
        except _errors.Error as error:
            status = 2 if isinstance(error, _errors.ArgumentError) else 1
            parser.exit(status, f"rulec: error: {error}\n")


def _become(program: str) -> NoReturn:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):  # which exec would pass on
        signal.signal(ignored_by_python, signal.SIG_DFL)
    path = str(_library.PREFIX / "bin" / program)
    os.execv(path, [path, *sys.argv[1:]])


def rulec() -> NoReturn:
    _become("rulec")


def rulec_opt() -> NoReturn:
    _become("rulec-opt")

#!/usr/bin/env python3
"""Writes the manual's tables, the man page's options and Python's `Options` from options.def."""

import argparse
import ast
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent


class Option(NamedTuple):
    name: str
    flags: list[str]  # such as ["-o", "--output"]
    value: str  # empty for a switch
    python: str  # empty if there is no keyword
    meaning: str  # in Markdown, without a final period


Groups = dict[str, list[Option]]


def short_options() -> list[str]:
    source = (ROOT / "src/cli/opt/arguments.c").read_text()
    (names,) = re.findall(r"short_options\[\] = \{(.*?)\}", source, flags=re.S)
    return re.findall(r'"(.*?)"', names)


def read_table() -> Groups:
    """Without its comments, the table is also a list of calls in Python's syntax."""
    source = re.sub(r"/\*.*?\*/", "", (ROOT / "src/api/options.def").read_text(), flags=re.S)
    short = short_options()
    groups: Groups = {}
    options: list[Option] = []
    for row in ast.parse(source).body:
        assert isinstance(row, ast.Expr) and isinstance(row.value, ast.Call)
        kind = ast.unparse(row.value.func)
        texts = [str(x.value) if isinstance(x, ast.Constant) else "" for x in row.value.args]
        if kind == "GROUP":
            options = groups[texts[0]] = []
            continue
        name, value, *_, python, summary, details = texts
        flags = [f"-{name[0]}", f"--{name}"] if name in short else [f"--{name}"]
        summary = re.sub(r"--[a-z-]+", r"`\g<0>`", summary[0].upper() + summary[1:])
        meaning = f"{summary}. {details}" if details else summary
        options.append(Option(name, flags, value, python, meaning))
    return groups


def replace(text: str, before: str, old: str, new: str) -> str:
    """Replaces what the pattern `old` matches after the pattern `before`."""
    result, count = re.subn(f"({before}){old}", lambda match: match[1] + new, text, flags=re.S)
    if count != 1:
        sys.exit(f"{before!r} matches in {count} places, not in one")
    return result


def table_row(option: Option) -> str:
    usage = "`, `".join(option.flags) + f" {option.value}".rstrip()
    cells = [cell.replace("|", r"\|") for cell in (f"`{usage}`", option.meaning)]
    return f"| {' | '.join(cells)} |\n"


def update_manual(text: str, groups: Groups) -> str:
    for title, options in groups.items():
        header = rf"### {re.escape(title)}\n[^|]*\| Option \| Meaning \|\n[-|]+\n"
        text = replace(text, header, r"(?:\|[^\n]*\n)*", "".join(map(table_row, options)))
    return text


def roff(markdown: str) -> str:
    text = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", markdown).replace("-", r"\-")
    return re.sub(r"`(.*?)`", r"\\fB\1\\fP", text)


def update_man_page(text: str, groups: Groups) -> str:
    lines = []
    for title, options in groups.items():
        lines.append(f".SS {title}\n")
        for option in options:
            usage = ", ".join(f"`{flag}`" for flag in option.flags)
            usage += rf" \fI{option.value}\fP" if option.value else ""
            lines.append(roff(f".TP\n{usage}\n{option.meaning}.\n"))
    return replace(text, r"\.SH OPTIONS\n", r".*?(?=\.SH )", "".join(lines))


def update_python(text: str, groups: Groups) -> str:
    fields = [
        f"    {option.name.replace('-', '_')}: {option.python}\n".replace("'", '"')
        for options in groups.values()
        for option in options
        if option.python
    ]
    return replace(text, r"\n    rules: [^\n]*\n", r"(?:    [^\n]*\n)*", "".join(fields))


UPDATERS: dict[str, Callable[[str, Groups], str]] = {
    "docs/command-line.md": update_manual,
    "packaging/rulec-opt.1": update_man_page,
    "python/rulec/_api.py": update_python,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only fail if a file is out of date")
    check = parser.parse_args().check
    groups = read_table()
    for name, update in UPDATERS.items():
        old = (ROOT / name).read_text()
        new = update(old, groups)
        if new != old and check:
            sys.exit(f"{name} is out of date: edit src/api/options.def, then `make update-options`")
        if new != old:
            (ROOT / name).write_text(new)


if __name__ == "__main__":
    main()

"""Fails on an include that goes against the layout, and on a struct tag that is defined twice."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A file belongs to the layer that is the longest prefix of its path. It may include files of its
# own layer and of those before it, so there is no cycle between layers.
LAYERS = [
    "src/rulec",  # the public headers
    "src/base/",
    "src/model/dim/",
    "src/model/tensor/",
    "src/model/graph/",
    "src/model/ops/",
    "src/model/onnx/",
    "src/model/stage",
    "src/engine/term/",
    "src/engine/",  # the edits, which the matcher and the passes share
    "src/engine/match/",
    "src/engine/passes/",
    "src/engine/driver",
    "src/backend/",
    "codegen/pypto/",
    "src/api/",
    "src/compiler/",
    "codegen/matcher/",
    "src/checker/",
    "src/cli/",
]
# These layers may include only themselves and the paths given.
RESTRICTED = {"src/compiler/": ("src/rulec", "src/base/", "src/model/")}


def layer_of(path: str) -> str | None:
    return max((layer for layer in LAYERS if path.startswith(layer)), key=len, default=None)


def may_include(layer: str, header: str) -> bool:
    other = layer_of(header)
    if other in (None, layer):  # None for the generated parsers
        return True
    is_below = LAYERS.index(str(other)) < LAYERS.index(layer)
    return is_below and header.startswith(RESTRICTED.get(layer, ""))


def find(pattern: str, text: str) -> Iterator[tuple[int, str]]:
    """The line and the first group of each match."""
    for match in re.finditer(pattern, text, re.MULTILINE):
        yield text.count("\n", 0, match.start()) + 1, match[1]


def problems(top: Path) -> Iterator[str]:
    tags: dict[str, str] = {}
    for file in sorted([*top.glob("src/**/*.[ch]"), *top.glob("codegen/**/*.[ch]")]):
        path, text = str(file.relative_to(top)), file.read_text()
        layer = layer_of(path)
        if layer is None:
            yield f"{path}: error: this file is in no layer of scripts/lint_layout.py"
            continue
        for line, name in find(r'^# *include "(.*)"', text):
            # The compiler looks beside the file first, and then in src/ and the top folder.
            places = [folder / name for folder in (file.parent, top / "src", top)]
            header = next(filter(Path.exists, places), top / "src" / name).resolve()
            if not may_include(layer, str(header.relative_to(top))):
                yield f"{path}:{line}: error: {layer} may not include {name}"
        for line, tag in find(r"\bstruct (\w+) \{", text):
            if tag in tags:
                yield f"{path}:{line}: error: struct {tag} is also defined at {tags[tag]}"
            tags.setdefault(tag, f"{path}:{line}")


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path(sys.argv[1] if len(sys.argv) > 1 else ".").resolve())) or 0)

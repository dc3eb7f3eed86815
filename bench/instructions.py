"""Count the instructions of rulec-opt's whole process under callgrind, which no load disturbs."""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

import measure


def count(program: Path, model: Path) -> int:
    with tempfile.TemporaryDirectory() as folder:
        profile, output = Path(folder, "profile"), Path(folder, "out.onnx")
        callgrind = ["valgrind", "--quiet", "--tool=callgrind", f"--callgrind-out-file={profile}"]
        command: measure.Command = [*callgrind, program, model, "-o", output, "--quiet"]
        subprocess.run(command, check=True)
        (total,) = re.findall(r"^totals: (\d+)", profile.read_text(), re.MULTILINE)
        return int(total)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    measure.add_build(parser)
    measure.add_models(parser)
    options = parser.parse_args()

    measure.begin_table(["model", "million instructions"])
    for name in options.models:
        total = count(options.build / "rulec-opt", measure.find_model(name))
        measure.print_row(Path(name).stem, f"{total / 1e6:,.1f}")


if __name__ == "__main__":
    main()

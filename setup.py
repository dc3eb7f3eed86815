"""Builds the wheel: the Python package, with what `make install` installs inside it.

RULEC_BUILD may name a build folder that is already configured, to save compiling again.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent


def run(*words: str | Path, folder: Path) -> None:
    try:
        subprocess.run(words, cwd=folder, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(
            f"{error}\nBuilding rulec needs a C compiler, GNU make, the autotools, pkg-config, "
            "flex, bison and protobuf-c. On Debian, scripts/demo installs them."
        ) from error


def configure(folder: Path) -> Path:
    if (ROOT / "config.status").exists():  # after which configure refuses any other folder
        return ROOT
    if not (ROOT / "configure").exists():
        run("autoreconf", "--install", folder=ROOT)
    run(ROOT / "configure", "--quiet", f"CFLAGS={os.environ.get('CFLAGS', '-O2')}", folder=folder)
    return folder


def install_native(destination: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        given = os.environ.get("RULEC_BUILD")
        build = Path(given) if given else configure(Path(scratch))
        prefix = Path(scratch, "prefix")
        run("make", "-s", f"-j{os.cpu_count()}", folder=build)
        run("make", "-s", "install-strip", f"prefix={prefix}", folder=build)

        # A wheel holds no symbolic links, so the library keeps only the name that it is loaded by.
        # The other files describe it under the name that is gone.
        unwanted = shutil.ignore_patterns("*.so", "*.so.*.*", "*.la", "cmake", "pkgconfig")
        shutil.rmtree(destination, ignore_errors=True)
        shutil.copytree(prefix, destination, ignore=unwanted)


class BuildWithNative(build_py):
    def run(self) -> None:
        super().run()
        install_native(Path(self.build_lib, "rulec/native"))


class PlatformDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class WheelForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(
    distclass=PlatformDistribution,
    cmdclass={"build_py": BuildWithNative, "bdist_wheel": WheelForAnyPython},
)

"""What `make install` installs, moved elsewhere and used from other people's builds."""

import os
import re
import shlex
import shutil
import sys
import tarfile
from pathlib import Path

import numpy as np
import onnx
import pytest

import harness
import judge

# One process makes the installed copies, since make cannot run twice in one build folder.
pytestmark = pytest.mark.xdist_group("install")

LAYER = harness.EXAMPLES / "decoder_layer.onnx"
COMPATIBILITY = harness.ROOT / "tests/compatibility"


def make(*words):
    return harness.run("make", "-s", "-C", harness.BUILD, *words)


def files_under(folder):
    return [path for path in folder.rglob("*") if not path.is_dir()]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    make("install", f"DESTDIR={folder}/stage")
    (program,) = folder.rglob("bin/rulec-opt")
    return program.parents[1].rename(folder / "moved")


@pytest.fixture
def user(prefix, tmp_path):
    """user(*words) runs a command in an empty folder, with the installed copy on the paths."""
    environment = {
        **os.environ,
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "ACLOCAL_PATH": f"{prefix}/share/aclocal",
        "CMAKE_PREFIX_PATH": str(prefix),
        "LD_LIBRARY_PATH": f"{prefix}/lib",
        "MANPATH": f"{prefix}/share/man",
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
        "RULEC_PYTHON": sys.executable,
    }
    return lambda *words, **options: harness.run(*words, cwd=tmp_path, env=environment, **options)


def flags(user, *options):
    return shlex.split(user("pkg-config", "--cflags", "--libs", *options, "rulec").stdout)


def types(path):
    return {node.op_type for node in onnx.load(path).graph.node}


def test_uninstall_leaves_nothing(tmp_path):
    make("install", f"DESTDIR={tmp_path}")
    assert files_under(tmp_path)
    make("uninstall", f"DESTDIR={tmp_path}")
    assert not files_under(tmp_path)


def test_the_tarball_holds_every_source(tmp_path):
    if not (harness.ROOT / ".git").exists():
        pytest.skip("this is not a git clone")
    tracked = set(harness.run("git", "ls-files", cwd=harness.ROOT).stdout.splitlines())
    make("dist-gzip", "distdir=trial", "GZIP_ENV=-1")
    with tarfile.open(shutil.move(harness.BUILD / "trial.tar.gz", tmp_path)) as archive:
        packed = {name.removeprefix("trial/") for name in archive.getnames()}
    assert {name for name in tracked - packed if not name.startswith((".git", ".ci"))} == set()


# ---- The library ----


def symbols(*words):
    lines = harness.run("nm", "--portability", *words).stdout.splitlines()
    return {line.split()[0].split("@")[0] for line in lines if not line.endswith(":")}


def test_only_the_headers_functions_are_exported(prefix):
    text = harness.run("cc", "-E", prefix / "include/rulec_match.h").stdout
    declared = set(re.findall(r'visibility\("default"\)\)\)[^(;]*?(\w+)\(', text))
    assert symbols("--dynamic", "--defined-only", prefix / "lib/librulec.so") == declared


@pytest.mark.parametrize("name", ["librulec.a", "librulec-opt.a"])
def test_static_symbols_have_the_prefix(prefix, name):
    defined = symbols("--extern-only", "--defined-only", prefix / "lib" / name)
    assert defined
    assert {symbol for symbol in defined if not symbol.startswith("rc_")} == set()


def test_the_library_is_a_guest(prefix):
    used = symbols("--dynamic", "--undefined-only", prefix / "lib/librulec.so")
    rude = {"abort", "exit", "_exit", "stdout", "stderr", "printf", "puts", "perror", "setlocale"}
    assert not used & {*rude, "__assert_fail", "signal", "sigaction", "chdir", "umask", "rand"}
    sections = harness.run("size", "-A", prefix / "lib/librulec.a").stdout
    assert not re.findall(r"^\.t?(?:bss|data)(?:\.rel(?:\.local)?)? +[1-9].*", sections, re.M)


def test_a_host_may_have_its_own_onnx_protobuf(user, tmp_path):
    schema = Path(onnx.__file__).with_name("onnx-ml.proto")
    user("protoc-c", f"--proto_path={schema.parent}", "--c_out=.", schema.name)
    (tmp_path / "host.c").write_text("""
        #include <rulec.h>
        #include <stdio.h>
        #include "onnx-ml.pb-c.h"
        int main(int argc, char **argv) {
            rc_model *model;
            const void *bytes;
            size_t size;
            if (rc_model_load(rc_context_new(NULL, NULL), argv[argc - 1], &model) ||
                rc_model_save_buffer(model, RC_OUTPUT_ONNX, &bytes, &size))
                return 1;
            printf("%zu", onnx__model_proto__unpack(NULL, size, bytes)->graph->n_node);
        }""")
    user("cc", "-static", "host.c", "onnx-ml.pb-c.c", *flags(user, "--static"), "-o", "host")
    assert int(user("./host", LAYER).stdout) == len(onnx.load(LAYER).graph.node)


@pytest.mark.parametrize("language", [["cc", "-xc", "-std=c99"], ["c++", "-xc++", "-std=c++11"]])
def test_the_headers_are_clean(user, prefix, language):
    warnings = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]
    for header in (prefix / "include").glob("*.h"):
        user(*language, *warnings, "-fsyntax-only", header)


# ---- Promises ----


def test_the_interface_matches_the_baseline():
    if os.uname().machine != "x86_64":
        pytest.skip("the baseline was recorded on x86_64")
    harness.run(harness.ROOT / "scripts/abi", harness.BUILD)


def test_the_release_s_c_program_still_works(user, tmp_path):
    rules = COMPATIBILITY / "language.rule"
    user("rulec", rules, "-o", "rules.c", "--name", "legacy_rules")
    sources = [COMPATIBILITY / "program.c", "rules.c"]
    user("cc", "-std=c99", "-Wall", "-Wextra", "-Werror", *sources, *flags(user), "-o", "program")
    user("./program", LAYER, "out.onnx", "kernels")
    judge.session(onnx.load(tmp_path / "out.onnx"))
    assert (tmp_path / "kernels/manifest.json").exists()


def test_rulec_build(user, tmp_path):
    user("rulec", "build", COMPATIBILITY / "language.rule", "-o", "my-opt")
    harness.run(tmp_path / "my-opt", LAYER, "-o", tmp_path / "out.onnx", env={})
    assert "Tanh" in types(tmp_path / "out.onnx")
    judge.judge(LAYER, tmp_path / "out.onnx")


# ---- The examples ----


def check_example(user, folder, name, set_up, build, operators, replaced):
    """Build it, see its rule work, then turn the rule off in the file that it `use`s."""
    shutil.copytree(harness.ROOT / "examples" / name, folder, dirs_exist_ok=True)
    user("rulec", "test", "acme.rule")
    user("sh", "-c", f"{set_up} && {build}")
    assert replaced not in operators()
    (generated,) = folder.rglob("*acme_rules.c")
    assert str(folder) not in generated.read_text()

    written = generated.stat().st_mtime_ns
    user("sh", "-c", build)
    assert generated.stat().st_mtime_ns == written

    chip = folder / "chip.rule"
    chip.write_text(chip.read_text().replace(", f32", ""))
    user("sh", "-c", build)
    assert replaced in operators()


def test_the_autotools_example(user, tmp_path):
    def operators():
        user("./acme-opt", LAYER, "-o", "out.onnx")
        judge.judge(LAYER, tmp_path / "out.onnx")
        return types(tmp_path / "out.onnx")

    set_up = "autoreconf -i && ./configure"
    check_example(user, tmp_path, "autotools", set_up, "make", operators, "Pow")


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_the_cmake_example(user, tmp_path, generator):
    def operators():
        listing = user("build/acme-schedule", LAYER, "x=1x4x8").stdout
        assert listing.endswith(" 1x4x8\n")
        return listing.split()

    set_up = f"cmake -B build -G '{generator}'"
    check_example(user, tmp_path, "cmake", set_up, "cmake --build build", operators, "Sigmoid")


def test_the_meson_example(user, tmp_path):
    def operators():
        result = user("build/acme-filter", input=LAYER.read_bytes(), text=False)
        (tmp_path / "out.onnx").write_bytes(result.stdout)
        judge.judge(LAYER, tmp_path / "out.onnx")
        return types(tmp_path / "out.onnx")

    set_up = "meson setup --werror build"
    check_example(user, tmp_path, "meson", set_up, "ninja -C build", operators, "Div")


# ---- The manual ----


@pytest.mark.parametrize("page", ["README.md", "docs/command-line.md"])
def test_the_manual_s_commands_run(user, tmp_path, page):
    shutil.copy(LAYER, tmp_path / "model.onnx")
    (tmp_path / "my.rule").write_text(*harness.code_blocks("README.md", "rule"))
    np.savez(tmp_path / "in.npz", x=np.ones((1, 16, 8), np.float32))
    (commands,) = [text for text in harness.code_blocks(page, "sh") if text.startswith("rulec")]
    user("sh", "-ec", commands)
    judge.judge(LAYER, tmp_path / "small.onnx")


def test_the_embedding_guide_s_program_and_makefile(user, tmp_path):
    shutil.copytree(harness.ROOT / "examples/autotools", tmp_path, dirs_exist_ok=True)
    (tmp_path / "acme.c").write_text(*harness.code_blocks("docs/embedding.md", "c"))
    (tmp_path / "Makefile").write_text(*harness.code_blocks("docs/embedding.md", "make"))
    user("make")
    user("./acme", LAYER, "out.onnx")
    assert "Constant" not in types(tmp_path / "out.onnx")
    assert "acme_rules" in symbols(tmp_path / "acme")


def test_the_manual_s_links_lead_somewhere():
    for page in [*harness.ROOT.glob("*.md"), *harness.ROOT.glob("[de]*/**/*.md")]:
        prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.S)
        for target in re.findall(r"\]\(([^#:)]+)[#)]", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_the_reference_has_every_function():
    declared = re.findall(r"(rc_\w+)\(", (harness.ROOT / "src/rulec.h").read_text())
    reference = (harness.ROOT / "docs/api.md").read_text()
    assert [name for name in declared if name not in reference and name[-3:] != "_fn"] == []


# ---- For people at a terminal ----


@pytest.mark.parametrize("name", ["rulec", "rulec-opt", "rulec-sim"])
def test_the_man_pages_are_well_formed(user, prefix, name):
    result = user("groff", "-man", "-ww", "-Tascii", prefix / f"share/man/man1/{name}.1")
    assert "SYNOPSIS" in re.sub(".\b|\x1b\\[\\d+m", "", result.stdout)
    assert not result.stderr


@pytest.mark.parametrize(
    ("line", "offer"),
    [
        ("rulec-opt --freez", "--freeze-inputs"),
        ("rulec-opt --precision fp1", "fp16"),
        ("rulec-opt -p none,eliminate_nop_pa", "none,eliminate_nop_pad"),
        ("rulec-opt --target asc", "ascend_950"),
        ("rulec bu", "build"),
        ("rulec --depf", "--depfile"),
    ],
)
def test_completion(user, prefix, line, offer):
    words = line.split()
    script = f"""
        . {prefix}/share/bash-completion/completions/{words[0]}
        COMP_WORDS=({line}) COMP_CWORD={len(words) - 1}
        _rulec {words[0]} {words[-1]} {words[-2]}
        echo "${{COMPREPLY[@]}}"
    """
    assert user("bash", "-c", script).stdout.split() == [offer]

"""rulec-opt's options, as a user meets them."""

import contextlib
import json
import os
import pty
import re
import shutil
import subprocess
import sys
import time

import numpy as np
import onnx
import pytest

import harness
import judge

PADS = harness.EXAMPLES / "two_pads_opset10.onnx"
LAYER = harness.EXAMPLES / "decoder_layer.onnx"
HEADER = '<ir_version: 8, opset_import: ["" : 17, "acme" : 1]>\n'
CHAIN = f"""{HEADER}
chain (float[N, 4] x, float[N, M] other) => (float[N, 4] y, float[N, M] z) {{
  a = Relu(x)
  [copy] b = Identity(a)
  [flip] c = Transpose<perm = [0, 1]>(b)
  y = Exp(c)
  z = Neg(other)
}}"""
OVERRIDABLE = f"""{HEADER}
scaled (float[2] x, float[2] w) => (float[2] y) <float[2] w = {{2, 3}}> {{
  square = Mul(w, w)
  y = Mul(x, square)
}}"""


def types(path):
    return [node.op_type for node in judge.all_nodes(onnx.load(path))]


def shapes(values):
    return {
        value.name: [dim.dim_param or dim.dim_value for dim in value.type.tensor_type.shape.dim]
        for value in values
    }


# ---- The call ----


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "no input"),
        ([PADS], "add -o"),
        ([PADS, "out.onnx"], "put -o before it"),
        ([PADS, "-o"], "--output takes PATH"),
        ([PADS, "-o", "out", "--verfy"], "did you mean --verify?"),
        ([PADS, "-o", "out", "--reprot", "r"], "did you mean --report?"),
        ([PADS, "-o", "out", "-x"], "no option -x"),
        ([PADS, "-o", "out", "-qx"], "takes no value"),
        ([PADS, "-o", "out", "-p", "eliminate_nop_pat"], "eliminate_nop_pad"),
        ([PADS, "-o", "out", "--opset", "1000"], "from 7 to"),
        ([PADS, "-o", "out", "--target", "atlas"], "atlas_a2"),
        ([PADS, "-o", "out", "--no-fuse"], "need a --target"),
        ([PADS, "-o", "out", "--external-data", "--single-file"], "exclude each other"),
        ([PADS, "-o", "out", "--report", "out"], "also another output"),
        ([PADS, "-o", "out", "--report", "./out"], "also another output"),
        ([PADS, "-o", "out", "--dot", PADS], "also the input"),
        ([PADS, "-o", "-", "--print"], "only one output"),
        ([PADS, "-o", "-", "--depfile", "d"], "need -o with a path"),
        ([LAYER, "-o", "out", "--dim", "lenght=3"], "did you mean 'length'?"),
        ([LAYER, "-o", "out", "--shape", "x=1x2x3"], "has built in"),
        ([LAYER, "-o", "out", "--shape", "x=1x2"], "cannot be f32[1, 2]"),
        ([LAYER, "-o", "out", "--shape", "y=1"], "no input 'y'"),
        ([PADS, "-o", "out", "--outputs", "widend"], "did you mean 'widened'?"),
        ([PADS, "-o", "out", "--keep", "nothing"], "no value 'nothing'"),
        (["--list-ops"], "needs a --target"),
    ],
)
def test_a_wrong_call_has_status_2_and_writes_nothing(rulec_opt, tmp_path, words, message):
    result = rulec_opt(*words, status=2, cwd=tmp_path)
    assert message in result.stderr
    assert not result.stdout
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "contents",
    [None, b"", LAYER.read_bytes()[:-900], b"Dear reader,\nthis is no model.\n"],
    ids=["missing", "empty", "truncated", "not ONNX"],
)
def test_a_bad_file_gets_one_line_and_status_1(rulec_opt, tmp_path, contents):
    if contents is not None:
        (tmp_path / "in.onnx").write_bytes(contents)
    result = rulec_opt("in.onnx", "-o", "out.onnx", status=1, cwd=tmp_path)
    assert re.fullmatch(r"in\.onnx: error: .+\n", result.stderr)
    assert {path.name for path in tmp_path.iterdir()} <= {"in.onnx"}


@pytest.mark.parametrize("option", ["--report", "--dot", "--depfile"])
def test_an_output_that_cannot_be_written_stops_the_others(rulec_opt, tmp_path, option):
    result = rulec_opt(PADS, "-o", "out.onnx", option, "absent/file", status=1, cwd=tmp_path)
    assert "cannot write 'absent/file'" in result.stderr
    assert not list(tmp_path.iterdir())


def test_options_may_be_joined_and_in_any_order(rulec_opt, tmp_path):
    shutil.copy(PADS, tmp_path / "-é x.onnx")
    rulec_opt("-oout.onnx", "--passes=none", "-pnops", "--", "-é x.onnx", cwd=tmp_path)
    assert types(tmp_path / "out.onnx") == ["Pad", "Concat"]


def test_help_and_version(rulec_opt):
    assert "Examples:" in rulec_opt("--help").stdout
    assert re.fullmatch(r"rulec-opt \(rulec\) \d+\.\d+\.\d+\n", rulec_opt("--version").stdout)


# ---- Input and output ----


@pytest.mark.parametrize(
    ("name", "left", "warns"),
    [
        ("two_pads_opset10", 1, False),
        ("three_pads_opset18", 2, False),
        ("two_pads_as_published", 1, True),
    ],
)
def test_only_the_all_zero_pad_goes(rulec_opt, tmp_path, name, left, warns):
    model, output = harness.EXAMPLES / f"{name}.onnx", tmp_path / "out.onnx"
    result = rulec_opt(model, "-o", output, "-p", "eliminate_nop_pad")
    assert types(output) == ["Pad"] * left + ["Concat"]
    assert ("warning:" in result.stderr) == warns
    if not warns:
        judge.judge(model.with_suffix(".onnxtxt"), output)


def test_standard_streams(rulec_opt, optimize):
    result = rulec_opt("-", "-o", "-", "--verify", input=LAYER.read_bytes(), text=False)
    assert result.stdout == optimize(LAYER).read_bytes()


def test_writing_over_the_input(rulec_opt, optimize, tmp_path):
    model = shutil.copy(LAYER, tmp_path)
    rulec_opt(model, "-o", model)
    assert (tmp_path / LAYER.name).read_bytes() == optimize(LAYER).read_bytes()


def test_external_data_there_and_back_with_a_depfile(rulec_opt, onnx_file, tmp_path):
    model = onnx.parser.parse_model(HEADER + "g (float[999] x) => (float[999] y) { y = Add(x, w) }")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.arange(999, dtype="f"), "w"))
    rulec_opt(onnx_file(model), "-o", "a b.onnx", "--external-data", cwd=tmp_path)
    apart = onnx.load(tmp_path / "a b.onnx", load_external_data=False).graph.initializer[0]
    data = onnx.external_data_helper.ExternalDataInfo(apart).location

    rulec_opt("a b.onnx", "-o", "one.onnx", "--single-file", "--depfile", "one.d", cwd=tmp_path)
    assert onnx.load(tmp_path / "one.onnx", load_external_data=False).graph == model.graph

    (tmp_path / "Makefile").write_text("one.onnx:; false\ninclude one.d\n")
    harness.run("make", "--question", cwd=tmp_path)
    os.utime(tmp_path / data, (time.time() + 9, time.time() + 9))
    harness.run("make", "--question", cwd=tmp_path, status=1)


def test_the_summary_and_the_report(rulec_opt, tmp_path):
    result = rulec_opt(PADS, "-o", "out.onnx", "--report", "r.json", cwd=tmp_path)
    assert re.search(r"-> out.onnx +3 -> 2 nodes, .* m?s\n +Pad +2 -> 1\n$", result.stderr)
    report = json.loads((tmp_path / "r.json").read_text())
    assert report["nodes"] == {"before": 3, "after": 2}
    assert report["bytes"]["after"] == (tmp_path / "out.onnx").stat().st_size
    assert report["operators"]["Pad"] == {"before": 2, "after": 1}
    assert report["passes"] == {"eliminate_nop_pad": 1}
    assert {"load", "optimize", "save"} <= report["seconds"].keys()
    assert not rulec_opt(PADS, "-o", "out.onnx", "--quiet", cwd=tmp_path).stderr


@pytest.mark.parametrize("quiet", [[], ["--quiet"]])
def test_a_long_run_shows_progress_on_a_terminal(rulec_opt, tmp_path, quiet):
    screen, terminal = pty.openpty()
    words = [rulec_opt.path, "-", "-o", tmp_path / "out.onnx", *quiet]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stderr=terminal) as process:
        os.close(terminal)
        # More than a pipe holds, so that the program's clock has started once it is written.
        model = onnx.load(LAYER)
        model.doc_string = " " * 2**21
        process.stdin.write(model.SerializeToString())
        time.sleep(1.1)
    shown = b""
    with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as stream:
        while piece := stream.read(4096):
            shown += piece
    assert process.returncode == 0
    assert bool(re.search(rb"\w+: \d+%?, \d+ s\r\x1b\[K", shown)) == (not quiet)


# ---- Passes ----


def test_choosing_passes(optimize):
    everything = ["Relu", "Identity", "Transpose", "Exp", "Neg"]
    assert types(optimize(CHAIN, "-p", "none")) == everything
    assert types(optimize(CHAIN, "-p", "eliminate_identity")) == ["Relu", "Transpose", "Exp", "Neg"]
    assert types(optimize(CHAIN, "-p", "nops")) == ["Relu", "Exp", "Neg"]
    assert "Identity" in types(optimize(CHAIN, "--skip", "nops"))


def test_each_listed_pass_can_be_chosen(rulec_opt, optimize):
    names = [line.split()[0] for line in rulec_opt("--list-passes").stdout.splitlines()]
    assert {"nops", "eliminate_nop_pad", "eliminate_deadend"} <= set(names)
    assert optimize(LAYER, "--skip", ",".join(names)).read_bytes() == LAYER.read_bytes()
    listing = rulec_opt("--list-passes", "--skip", "eliminate_nop_pad").stdout
    assert re.search(r"^eliminate_nop_pad +\(off\)", listing, re.MULTILINE)


def test_exact_keeps_the_addition_of_zero(optimize):
    model = HEADER + "g (float[2] x) => (float[2] y) <float c = {0}> { a = Add(x, c) y = Exp(a) }"
    assert types(optimize(model)) == ["Exp"]
    assert types(optimize(model, "--exact", "--verify")) == ["Add", "Exp"]


def test_the_growth_limit(optimize):
    model = f"""{HEADER} g () => (int64[1000] y)
    <int64 start = {{0}}, int64 limit = {{1000}}, int64 step = {{1}}>
    {{ y = Range(start, limit, step) }}"""
    assert types(optimize(model, "--growth-limit", "1K")) == ["Range"]
    assert "Range" not in types(optimize(model, "--growth-limit", "9K"))


# ---- Ports ----


def test_binding_dimensions(optimize):
    graph = onnx.load(optimize(CHAIN, "--dim", "N=3")).graph
    assert shapes(graph.input) == {"x": [3, 4], "other": [3, "M"]}
    assert shapes(graph.output) == {"y": [3, 4], "z": [3, "M"]}


@pytest.mark.parametrize("shape", ["other=2x5", "other=2,5"])
def test_a_shape_binds_its_names_everywhere(optimize, shape):
    graph = onnx.load(optimize(CHAIN, "--shape", shape)).graph
    assert shapes(graph.input) == {"x": [2, 4], "other": [2, 5]}
    assert shapes(graph.output) == {"y": [2, 4], "z": [2, 5]}


def test_bound_shapes_leave_no_shape_arithmetic(optimize):
    output = optimize(LAYER, "--dim", "batch=2", "--dim", "length=3", "--verify")
    assert not {"Shape", "Gather"} & set(types(output))


@pytest.mark.parametrize("passes", [[], ["-p", "none"]])
def test_cutting_the_graph(optimize, passes):
    output = optimize(CHAIN, "--outputs", "z,a", *passes)
    model = onnx.load(output)
    onnx.checker.check_model(model, full_check=True)
    assert list(shapes(model.graph.output).items()) == [("z", ["N", "M"]), ("a", ["N", 4])]
    assert types(output) == ["Relu", "Neg"]


def test_cutting_between_unknown_operators(rulec_opt, onnx_file, tmp_path):
    model = HEADER + "g (float[2] x) => (float[2] y) { t = acme.Odd(x) y = acme.Even(t) }"
    result = rulec_opt(onnx_file(model), "--outputs", "t", "-o", tmp_path / "out.onnx")
    assert "warning: output 't'" in result.stderr
    assert types(tmp_path / "out.onnx") == ["Odd"]


def test_keeping_a_value(optimize):
    for options, is_there in [([], False), (["--keep", "b"], True)]:
        nodes = onnx.load(optimize(CHAIN, *options)).graph.node
        assert any("b" in node.output for node in nodes) == is_there


def test_freezing_is_suggested_and_never_assumed(rulec_opt, onnx_file, tmp_path):
    model, output = onnx_file(OVERRIDABLE), tmp_path / "out.onnx"
    assert "--freeze-inputs would leave 1 node" in rulec_opt(model, "-o", output).stderr
    assert types(output) == ["Mul", "Mul"]
    assert "--freeze-inputs" not in rulec_opt(model, "-o", output, "--freeze-inputs").stderr
    assert types(output) == ["Mul"]
    assert [value.name for value in onnx.load(output).graph.input] == ["x"]


def test_raising_the_opset(optimize):
    output = optimize(PADS, "--opset", "18", "--verify")
    assert onnx.load(output).opset_import[0].version == 18
    judge.judge(PADS, output)


def test_functions_are_kept_unless_inlined(optimize, onnx_file):
    model = onnx_file(f"""{HEADER} g (float[2] x) => (float[2] y) {{ y = acme.Twice(x) }}
    <domain: "acme", opset_import: ["" : 17]> Twice (a) => (b) {{ b = Add(a, a) }}""")
    assert len(onnx.load(optimize(model)).functions) == 1
    output = optimize(model, "--inline-functions", "--verify")
    assert types(output) == ["Add"]
    assert not onnx.load(output).functions
    judge.judge(model, output)


# ---- Debugging ----


def test_explain_gives_the_clause_and_the_values(rulec_opt):
    message = rulec_opt(PADS, "--explain", "widened").stderr
    assert re.search(r"eliminate_nop_pad.*\.rule:\d+.*all\(p == 0\).*\[0, 1, 0, 1\]", message, re.S)


def test_trace_and_stop_after(rulec_opt, onnx_file):
    model = onnx_file(CHAIN)
    trace = re.findall(r"trace: .*?(\w+) \(\S+\.rule:\d+\)", rulec_opt(model, "--trace").stderr)
    assert len(trace) == 2
    for count in range(4):
        text = rulec_opt(model, "--print", "--stop-after", count).stdout
        assert text.count("Identity(") + text.count("Transpose(") == max(2 - count, 0)


def test_print(rulec_opt):
    assert rulec_opt(PADS, "--print").stdout == (
        "# IR 5, opset 10\n"
        "graph two_pads(X: f32[1, 2]) {\n"
        '  widened: f32[1, 4] = Pad(X, mode = "constant", value = 1.5, pads = [0, 1, 0, 1])\n'
        "  Y: f32[1, 6] = Concat(widened, X, axis = 1)\n"
        "  return Y\n"
        "}\n"
    )


def test_dot_marks_changes_and_keeps_names_as_text(rulec_opt, onnx_file):
    model = onnx.load(PADS)
    name = 'a"]; evil [label="&amp; \\N'
    model.graph.node[2].name = name
    source = rulec_opt(onnx_file(model), "--dot", "-").stdout
    drawn = json.loads(harness.run("dot", "-Tjson", input=source).stdout)["objects"]
    colors = {
        tuple(step["text"] for step in box["_ldraw_"] if "text" in step): box["fillcolor"]
        for box in drawn
    }
    assert colors == {
        ("X",): "white",
        ("Pad",): "white",
        ("Concat", name): "khaki",
        ("Y",): "white",
    }


# ---- Lowering. test_lowering.py has what the kernels compute. ----


def test_lowering_with_every_side_output(rulec_opt, tmp_path):
    outputs = ["--report", "out/report.json", "--depfile", "out.d", "--dot", "out.dot"]
    words = [LAYER, "--target", "atlas_a2", "--shape", "x=1x4x8", "--verify", "-o", "out"]
    assert "verified" in rulec_opt(*words, *outputs, cwd=tmp_path).stderr
    assert json.loads((tmp_path / "out/manifest.json").read_text())["chip"] == "atlas_a2"
    assert "kernel" in json.loads((tmp_path / "out/report.json").read_text())["program"]
    assert (tmp_path / "out.d").read_text().startswith("out:")


def test_an_unbound_dimension_shows_the_option_to_add(rulec_opt, tmp_path):
    result = rulec_opt(LAYER, "--target", "atlas_a2", "-o", "out", status=1, cwd=tmp_path)
    assert "--dim batch=" in result.stderr
    assert not list(tmp_path.iterdir())


def test_list_ops(rulec_opt):
    assert "MatMul" in rulec_opt("--list-ops", "--target", "atlas_a2").stdout


# ---- The manual ----


def test_what_is_made_from_the_table_of_options_is_up_to_date():
    harness.run(sys.executable, harness.ROOT / "scripts/generate_options.py", "--check")


@pytest.mark.parametrize("page", ["docs/command-line.md", "packaging/rulec-opt.1"])
def test_the_manual_has_every_option(rulec_opt, page):
    text = (harness.ROOT / page).read_text().replace("\\-", "-")
    assert set(re.findall(r"--[a-z-]+", rulec_opt("--help").stdout)) <= set(
        re.findall(r"--[a-z-]+", text)
    )

"""The options of rulec-opt --target, the folder that it writes, and rulec-sim."""

import ast
import html.parser
import json
import os
import sys
import types
from unittest import mock

import numpy as np
import onnx
import pytest
from onnx import helper

import harness
from lowered import OPT, SIM, Graph, Lowered


def small():
    g = Graph()
    swapped = g.Transpose(g.Exp(g.random(6, 40, 20), name="exp"), perm=[1, 0, 2], name="swap")
    product = g.MatMul(swapped, g.normal(20, 50), name="product")
    return g, g.model(g.Relu(product, name="relu"))


def test_unbound_dimensions_are_named(tmp_path):
    _, model = small()
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
    del model.graph.value_info[:]
    assert "--dim batch=N" in Lowered(tmp_path, model, status=1).messages
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "a $b"
    assert "--dim 'a $b=N'" in Lowered(tmp_path, model, status=1).messages


def test_no_fuse_gives_a_kernel_an_operator(tmp_path):
    g, model = small()
    assert len(Lowered(tmp_path, model).manifest["kernels"]) == 1
    lowered = Lowered(tmp_path, model, "--no-fuse").assert_right(g.feed)
    nodes = [launch["nodes"] for launch in lowered.manifest["launches"]]
    assert sorted(nodes) == [["exp"], ["product"], ["relu"], ["swap"]]


def test_exact_names_the_inexact_lowerings(tmp_path):
    assert "despite --exact" not in Lowered(tmp_path, small()[1]).messages
    assert "needs lower_matmul" in Lowered(tmp_path, small()[1], "--exact").messages


def test_tiles_can_be_chosen(tmp_path):
    g, model = small()
    lowered = Lowered(tmp_path, model, "--tile", "swap=4x16x32", "--tile", "product=32x16x48")
    lowered.assert_right(g.feed)
    assert "set_vec_tile_shapes(4, 16, 32)" in lowered.kernels
    assert "set_cube_tile_shapes([32, 32], [16, 32], [48, 48])" in lowered.kernels


@pytest.mark.parametrize(
    ("tile", "message"),
    [
        ("swap=16x32", "the tile has 2 axes and the tensor has 3"),
        ("swap=64x64x64", "bytes of the vector buffer, which has 196608"),
        ("product=20x16x16", "multiples of 16"),
        ("product=256x256x16", "L0A"),
    ],
)
def test_an_illegal_tile_is_refused(tmp_path, tile, message):
    assert message in Lowered(tmp_path, small()[1], "--tile", tile, status=1).messages


def test_a_tile_for_an_unknown_name_is_a_wrong_call(tmp_path):
    assert "no such node" in Lowered(tmp_path, small()[1], "--tile", "nobody=8", status=2).messages


def test_a_transpose_that_moves_nothing_is_still_a_copy(tmp_path):
    g = Graph()
    model = g.model(g.Transpose(g.random(1, 3, 4, 1), perm=[3, 1, 2, 0], name="idle"))
    assert "pypto.clone" in Lowered(tmp_path, model).assert_right(g.feed).kernels
    refused = Lowered(tmp_path, model, "--tile", "idle=1x3x4x1", status=1)
    assert "32 bytes, not 4" in refused.messages


def with_strangers():
    g = Graph(opset=13)
    x = g.Exp(g.random(3, 4, 4))
    region = np.float32([[0, 0, 0, 2, 2]])
    roi = g.MaxRoiPool(g.Unsqueeze(g.Mul(x, x), [0]), region, pooled_shape=[2, 3], name="roi")
    return g, g.model(g.Add(roi, g.Det(x, name="det")))


def test_every_node_that_cannot_be_lowered_is_listed(tmp_path):
    messages = Lowered(tmp_path, with_strangers()[1], status=1).messages
    for part in [
        "1 MaxRoiPool node: 'roi'",
        "no rule lowers MaxRoiPool",
        "1 Det node: 'det'",
        "--host-fallback",
    ]:
        assert part in messages


def test_an_error_speaks_of_the_model_and_explain_of_the_rules(tmp_path):
    g = Graph()
    x = g.random(1, 1, 2, 2, dtype=np.float64)
    resized = g.Resize(x, "", np.float32([1, 1, 2, 2]), mode="linear", name="a b")
    model = g.model(resized, g.CumSum(g.random(2, 3), g.input(np.int64(1))))
    messages = Lowered(tmp_path, model, status=1).messages
    assert 'with mode = "linear"' in messages and "its input `axis` is not a constant" in messages
    assert "--explain 'a b'" in messages and "; with" not in messages
    assert "does not match" in Lowered(tmp_path, model, "--explain", "a b", status=1).messages


def test_host_fallback(tmp_path):
    g, model = with_strangers()
    lowered = Lowered(tmp_path, model, "--host-fallback").assert_right(g.feed, wheel=True)
    assert [part["node"] for part in lowered.manifest["host"]] == ["roi", "det"]
    assert "node 'det' stays on the host" in lowered.messages
    for piece in lowered.folder.glob("host_*.onnx"):
        onnx.checker.check_model(piece, full_check=True)


def test_control_flow_and_sizes_known_only_at_run_time_stay_on_the_host(tmp_path):
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 13]>
        test (float[2, 3] x, bool c) => (float[2, 3] y, float[2, N] z) {
            e = Exp(x)
            k = Constant<value = float[3] {1, 2, 3}>()
            b = If(c) <then_branch = t () => (float[2, 3] r) { r = Add(e, k) },
                       else_branch = f () => (float[2, 3] s) { s = Neg(e) }>
            y = Relu(b)
            n = NonZero(y)
            m = Cast<to = 1>(n)
            z = Sqrt(m)
        }""")
    lowered = Lowered(tmp_path, model, "--host-fallback")
    for condition in [True, False]:
        lowered.assert_right({"x": Graph().normal(2, 3), "c": np.array(condition)})
    assert "pypto.exp" in lowered.kernels and "pypto.maximum" in lowered.kernels


def test_int64_is_narrowed_under_a_bound_that_is_stated_and_checked(tmp_path):
    g = Graph()
    x = g.input(np.array([[4096, -4096, 7], [-1, 0, 4095]]))
    lowered = Lowered(tmp_path, g.model(g.Div(g.Mul(x, x), np.array([3, -7, 11]))))
    assert "'x0' must stay between -4096 and 4096" in lowered.messages
    lowered.assert_right(g.feed)
    with pytest.raises(ValueError, match="between -4096 and 4096"):
        lowered.by_manual({x: g.feed[x] + 1})


def test_int64_that_no_bound_can_help_is_refused(tmp_path):
    g = Graph()
    model = g.model(g.Add(g.input(np.arange(3)), np.int64(2**40 + 1)))
    assert "its integers may pass" in Lowered(tmp_path, model, status=1).messages
    Lowered(tmp_path, model, "--host-fallback").assert_right(g.feed)


def test_int32_arithmetic_needs_no_bound(tmp_path):
    g = Graph()
    x = g.input(np.array([2**30 - 1, -(2**29) - 1], np.int32))
    lowered = Lowered(tmp_path, g.model(g.Add(g.Mul(x, np.int32(2)), np.int32(1))))
    assert "bound" not in lowered.assert_right(g.feed).manifest["inputs"][0]


def test_outputs_that_are_inputs_constants_or_each_other(tmp_path):
    g = Graph()
    x = g.random(2, 3)
    y = g.Exp(x)
    outputs = [x, y, g.Identity(y), g.Flatten(y, axis=0), g.Neg(g.normal(2)), g.Shape(x)]
    Lowered(tmp_path, g.model(*outputs)).assert_right(g.feed)


def test_an_input_with_a_default_may_be_left_out(tmp_path):
    g = Graph()
    model = g.model(g.Add(g.random(3), g.normal(3)))
    model.graph.input.append(helper.make_tensor_value_info("c0", onnx.TensorProto.FLOAT, [3]))
    Lowered(tmp_path, model).assert_right(g.feed).assert_right({**g.feed, "c0": g.normal(3)})


HOSTILE = ['a"""\nraise SystemExit\n#\r\\', "</code><script>x</script>", "lambda", "9\N{SNAKE}é"]


def test_names_stay_text(tmp_path):
    g = Graph()
    x = g.input(g.normal(4, 4), HOSTILE[3])
    for name in HOSTILE:
        x = g.Exp(g.Neg(x), name=name)
    lowered = Lowered(tmp_path, g.model(x)).assert_right(g.feed)
    assert set(HOSTILE) <= set(lowered.manifest["kernels"][0]["nodes"])
    for file in ["kernels.py", "model.py"]:
        tree = ast.parse((lowered.folder / file).read_text(encoding="ascii"))
        assert not any(isinstance(node, ast.Raise) for node in ast.walk(tree))

    tags, texts = [], []
    parser = html.parser.HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), texts.append
    parser.feed((lowered.folder / "report.html").read_text(encoding="utf-8"))
    assert "script" not in tags and HOSTILE[1] in texts


def test_the_weights_are_safetensors(tmp_path):
    safetensors = pytest.importorskip("safetensors.numpy")
    g, model = small()
    (weight,) = safetensors.load_file(
        Lowered(tmp_path, model).folder / "weights.safetensors"
    ).values()
    np.testing.assert_array_equal(weight, onnx.numpy_helper.to_array(g.constants[0]))


def test_a_folder_is_rewritten_only_if_it_is_ours(tmp_path):
    earlier = Lowered(tmp_path, with_strangers()[1], "--host-fallback")
    (earlier.folder / "notes.txt").write_text("mine")
    source = Lowered(tmp_path, small()[1]).source
    OPT(source, "--target", "atlas_a3", "-o", earlier.folder)
    assert json.loads((earlier.folder / "manifest.json").read_text())["chip"] == "atlas_a3"
    assert (earlier.folder / "notes.txt").exists() and not list(earlier.folder.glob("host_*"))

    project = tmp_path / "project"
    project.mkdir()
    (project / "model.py").write_text("mine")
    assert "in the way" in OPT(source, "--target", "atlas_a2", "-o", project, status=1).stderr
    assert [(p.name, p.read_text()) for p in project.iterdir()] == [("model.py", "mine")]


def test_run_takes_the_same_path_on_an_npu(tmp_path):
    g, model = small()
    lowered = Lowered(tmp_path, model)
    package = lowered.load()
    with mock.patch.dict(os.environ, clear=True), pytest.raises(RuntimeError, match="CANN"):
        package.run(g.feed)
    torch_npu = types.SimpleNamespace(npu=mock.Mock())
    with (
        mock.patch.dict(os.environ, ASCEND_HOME_PATH="cann"),
        mock.patch.dict(sys.modules, torch_npu=torch_npu),
    ):
        (got,) = package.run(g.feed, device="cpu").values()
    torch_npu.npu.set_device.assert_called_once_with("cpu")
    np.testing.assert_array_equal(got, lowered.by_manual(g.feed)[0])


def test_the_manual_lists_what_the_rules_declare():
    listing = OPT("--list-ops", "--target", "atlas_a2").stdout
    assert listing in (harness.ROOT / "docs/ascend.md").read_text()
    assert "f8e5m2" in OPT("--list-ops", "--target", "ascend_950").stdout.split("| Swap")[1][:99]


@pytest.fixture
def exponential(tmp_path):
    g = Graph()
    return g.feed, Lowered(tmp_path, g.model(g.Exp(g.random(4, 8), name="e")))


def edit_kernels(lowered, old, new):
    assert old in lowered.kernels
    (lowered.folder / "kernels.py").write_text(lowered.kernels.replace(old, new))


def test_the_simulator_runs_the_kernels_as_they_are_written(exponential):
    feed, lowered = exponential
    edit_kernels(lowered, "pypto.exp", "pypto.abs")
    np.testing.assert_array_equal(lowered.by_wheel(feed)[0], np.abs(feed["x0"]))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("out[:] = powers", "pypto.assemble(powers[:2], [0, 0], out)", "never wrote 16 of the 32"),
        ("pypto.exp(x0)", "pypto.sign(x0)", "verifier"),
        ("(4, 8)", "(8)", "PyPTO cannot run k0_e"),
    ],
)
def test_the_simulator_fails_on_a_bad_kernel(exponential, old, new, message):
    feed, lowered = exponential
    edit_kernels(lowered, old, new)
    assert message in lowered.run_sim(feed, status=1).stderr
    assert not (lowered.folder / "out.npz").exists()


def test_the_simulator_returns_the_tiled_values_and_refuses_a_new_nan(tmp_path):
    g = Graph()
    model = g.model(g.ReduceSum(g.input(np.zeros((1, 48), np.float32)), [1], name="sum"))
    lowered = Lowered(tmp_path, model, "--tile", "sum=1x24")
    x = np.zeros((1, 48), np.float32)
    x[0, [0, 8, 24, 32]] = [3e38, -3e38, 3e38, -3e38]
    assert "0 to nan" in lowered.run_sim({"x0": x}, status=1).stderr
    # The two tiles are added first, so the small terms are lost, which they are not untiled.
    x[0, [0, 8, 24, 32]] = [1, -1, 2**-30, 2**-30]
    assert lowered.by_wheel({"x0": x})[0] == 0


def test_the_quick_mode_enforces_the_manual_and_says_what_it_skipped(exponential):
    feed, lowered = exponential
    assert "not checked: that PyPTO compiles" in lowered.run_sim(feed, "--quick").stdout
    with np.load(lowered.folder / "out.npz") as outputs:
        np.testing.assert_allclose(*outputs.values(), np.exp(feed["x0"]), rtol=1e-6)
    edit_kernels(lowered, "(4, 8)", "(4000, 8000)")
    message = lowered.run_sim(feed, "--quick", status=1).stderr
    assert "k0_e breaks PyPTO's manual: the tile [4000, 8000] needs" in message


@pytest.mark.parametrize("mode", [[], ["--quick"]])
def test_a_folder_of_the_first_release_still_runs(tmp_path, mode):
    x = np.arange(8, dtype=np.float32).reshape(2, 4)
    np.savez(tmp_path / "in.npz", x=x)
    files = ["--inputs", tmp_path / "in.npz", "--outputs", tmp_path / "out.npz"]
    environment = {**os.environ, "RULEC_PYTHON": sys.executable}
    SIM(
        harness.ROOT / "tests/compatibility/lowered_v1", *files, *mode, env=environment, timeout=600
    )
    with np.load(tmp_path / "out.npz") as outputs:
        np.testing.assert_array_equal(outputs["y"], np.maximum(x - [1, 2, 3, 4], 0))


def test_the_simulator_explains_what_is_missing(exponential, tmp_path):
    feed, lowered = exponential
    assert "shape [4, 8], not [8, 4]" in lowered.run_sim({"x0": feed["x0"].T}, status=1).stderr
    files = ["--inputs", lowered.folder / "in.npz", "--outputs", tmp_path / "out.npz"]
    bare = tmp_path / "python"
    bare.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
    bare.chmod(0o755)
    environment = {**os.environ, "RULEC_PYTHON": str(bare)}
    assert "manifest.json" in SIM(tmp_path, *files, status=1, env=environment).stderr
    assert "pip install" in SIM(lowered.folder, *files, status=1, env=environment).stderr
    SIM(lowered.folder, status=2, env=environment)

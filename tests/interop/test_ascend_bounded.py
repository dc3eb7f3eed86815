"""--dim NAME=LOW..HIGH: one folder serves every size within the bounds."""

import functools
import importlib.util
import itertools

import numpy as np
import onnx
import pytest
import torch

import harness
import judge
import sized_models
from lowered import OPT, Lowered, model_feed
from sim import quick
from sized_models import ints, parse

BOUNDS = {"B": (1, 3), "N": (1, 6), "M": (1, 4), "P": (0, 5)}
F, L = "float[B,N,4] x", "float[B,N] x"
# Exp makes the padding 1, and Log makes it -inf, and then NaN.
DIRTY = "e = Exp(x) a = Abs(x) l = Log(a) z = Sub(l, l) d = Add(e, z)"
# Positive numbers differ from the zeros of the padding in any minimum.
feed_for = functools.partial(sized_models.feed_for, positive=True)


def number(name, value):
    return f"{name} = Constant<value_{type(value).__name__} = {value}>()"


def length(name, of, axis):
    return (
        f"{name}_list = Shape<start = {axis}, end = {axis + 1}>({of}) {name} = Squeeze({name}_list)"
    )


def reduction(op, *axes):
    return F, f"{DIRTY} {ints('k', *axes)} y = {op}<keepdims = 0>(d, k)"


CASES = {
    **{op: reduction(op, 1) for op in ["ReduceSum", "ReduceMin", "ReduceL2", "ReduceLogSumExp"]},
    "mean": reduction("ReduceMean", 0, 1),
    "max": (F, f"{DIRTY} n = Neg(d) y = ReduceMax(n)"),
    "argmin": (F, f"{DIRTY} y = ArgMin<axis = 1>(d)"),
    "integer_min": ("int64[B,N] x", f"{ints('k', 1)} y = ReduceMin(x, k)"),
    "softmax": (F, f"{DIRTY} y = Softmax<axis = 1>(d)"),
    "log_softmax": (L, f"{DIRTY} y = LogSoftmax(d)"),
    "reverse_cumsum": (L, f"{DIRTY} {number('k', 1)} y = CumSum<reverse = 1>(d, k)"),
    "contraction": (F, f"{DIRTY} t = Transpose<perm = [0, 2, 1]>(d) y = MatMul(t, d)"),
    "gemm": (L, f"{DIRTY} y = Gemm<transA = 1>(d, d)"),
    "sine": (L, f"{DIRTY} r = Reciprocal(x) y = Sin(r)"),
    "merged_axes": (F, f"{DIRTY} {ints('s', -1, 2)} y = Reshape(d, s)"),
    "three_merged_axes": ("float[2,B,N,M] x", f"{ints('s', -1)} y = Reshape(x, s)"),
    "split_axis": (
        F,
        f"s = Shape(x) f = Flatten<axis = 2>(x) {number('k', 0)}"
        " c = CumSum(f, k) y = Reshape(c, s)",
    ),
    "swapped_sizes": (L, f"t = Transpose(x) s = Shape(t) {DIRTY} y = Reshape(d, s)"),
    "concat": (f"{L}, float[B,P] w", f"{DIRTY} y = Concat<axis = 1>(d, w, d)"),
    "cache": ("float[B,2,P,4] w, float[B,2,N,4] x", f"{DIRTY} y = Concat<axis = 2>(w, d)"),
    "last": (F, f"{number('i', -1)} y = Gather<axis = 1>(x, i)"),
    "tail": (F, f"{ints('a', -2)} {ints('b', 99)} {ints('k', 1)} y = Slice(x, a, b, k)"),
    "rest": (F, f"{ints('a', 1)} {ints('b', 99)} y = Slice(x, a, b, a)"),
    "reversed": (F, f"{ints('a', -1)} {ints('b', -99)} {ints('k', 1)} y = Slice(x, a, b, k, a)"),
    "strided": (
        F,
        f"{ints('a', 0)} {ints('b', 99)} {ints('k', 1)} {ints('s', 2)} y = Slice(x, a, b, k, s)",
    ),
    "padded": (L, f"{DIRTY} {ints('p', 0, 1, 1, 2)} {number('v', 7.0)} y = Pad(d, p, v)"),
    "shape": (F, "y = Shape(x)"),
    "scaled_by_length": (L, f"{length('n', 'x', 1)} f = Cast<to = 1>(n) y = Div(x, f)"),
    "positions": (
        f"{L}, float[P] w",
        f"{length('n', 'x', 1)} {length('p', 'w', 0)} {number('s', 1)}"
        " e = Add(n, p) y = Range(p, e, s)",
    ),
    "shifted_triangle": (
        "float[N,M] x, float[P] w",
        f"{length('p', 'w', 0)} y = Trilu<upper = 0>(x, p)",
    ),
    "tiled": ("float[2,3] x, float[B,N] w", "s = Shape(w) y = Tile(x, s)"),
    "expanded": (
        "float[B,1] x, float[B,N] w",
        f"s = Shape(w) e = Expand(x, s) {ints('k', 1)} y = ReduceSum(e, k)",
    ),
    "one_or_equal": ("float[N] x, float[M] w", "y = Add(x, w)"),
    "image": (
        "float[B,2,N,M] x",
        f"{DIRTY} w = Constant<value = float[1,2,2,2] {{1, 2, 3, 4, 5, 6, 7, 8}}>()"
        " c = Conv<pads = [1, 1, 1, 1], strides = [2, 1]>(d, w) n = Neg(c)"
        " m = MaxPool<kernel_shape = [3, 3], pads = [1, 1, 1, 1]>(n) y = GlobalAveragePool(m)",
    ),
    "upsampled": (
        "float[B,2,N,M] x",
        f"{DIRTY} w = Constant<value = float[2,1,2,3] {{1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3}}>()"
        " c = ConvTranspose<pads = [0, 1, 0, 1], strides = [2, 2]>(d, w)"
        " s = Constant<value_floats = [1.0, 1.0, 1.5, 2.0]>()"
        ' y = Resize<mode = "linear">(c, "", s)',
    ),
    "volume": (
        "float[B,1,N,M,3] x",
        f"{DIRTY} w = Constant<value = float[1,1,2,1,2] {{1, 2, 3, 4}}>()"
        " c = Conv<pads = [1, 0, 0, 1, 0, 0]>(d, w) y = MaxPool<kernel_shape = [2, 1, 2]>(c)",
    ),
    "sampled": ("float[B,2,3,3] w, float[B,N,M,2] x", f"{DIRTY} l2 = Log(d) y = GridSample(w, l2)"),
    "recurrent": (
        "float[N,B,2] x, float[2,3,2] w, float[2,3,1] r, float[2,B,1] h",
        f'{DIRTY} all, last = GRU<hidden_size = 1, direction = "bidirectional">(d, w, r, "", "", h)'
        " y = Add(all, last)",
    ),
    "product": reduction("ReduceProd", 1),
    "einsum": (F, f'{DIRTY} y = Einsum<equation = "bni,bnj->jbi">(d, d)'),
    "top_k": (
        L,
        f"{DIRTY} {ints('two', 2)} n = Shape<start = 1>(x) k = Min(n, two)"
        " v, y = TopK<largest = 0>(d, k)",
    ),
    "scattered": (
        "float[9,B] w, float[N,B] x, int64[N,1] i",
        f'{DIRTY} y = ScatterND<reduction = "add">(w, i, d)',
    ),
    "scattered_elements": (
        "float[B,9,4] w, float[B,N,4] x, int64[B,N,4] i",
        f'{DIRTY} y = ScatterElements<axis = 1, reduction = "add">(w, i, d)',
    ),
    "buckets": (
        f"{L}, float[9] w",
        f"{DIRTY} {number('big', 1e9)} {ints('last', 8)} r = Reciprocal(x) s = Min(r, big)"
        " i = Cast<to = 7>(s) j = Min(i, last) y = Gather(w, j)",
    ),
    "extended": (
        "float[B,N,M] x",
        f"{DIRTY} {ints('p', 0, 2, 0, 1, 1, 2)} {ints('q', 0, 3, 2, 0, 1, 0)}"
        ' t = Pad<mode = "edge">(d, p) y = Pad<mode = "reflect">(t, q)',
    ),
    "instance_and_group_norms": (
        "float[B,4,N,M] x, float[4] g, float[4] b",
        f"{DIRTY} i = InstanceNormalization<epsilon = 0.1>(d, g, b)"
        " y = GroupNormalization<num_groups = 2>(i, g, b)",
    ),
    "identity": (L, f"{DIRTY} i = EyeLike<k = 1>(d) y = Add(d, i)"),
    "unit_vectors": (F, f"{DIRTY} y = LpNormalization<axis = 1>(d)"),
    "one_hot": (
        L,
        f"{DIRTY} h = Hardmax(d) i = ArgMax(h) {ints('n', 3)} {ints('v', 4, 7)}"
        " f = Cast<to = 1>(v) y = OneHot(i, n, f)",
    ),
    "spectra": (
        "float[B,N,1] x",
        f"{DIRTY} {number('step', 1)} {number('n', 2)} c = Concat<axis = 1>(d, d)"
        ' s = STFT(c, step, "", n) y = DFT(s)',
    ),
    "attention": (
        "float[B,2,N,4] q, float[B,1,M,4] x",
        f"{DIRTY} y = Attention<is_causal = 1>(q, d, d)",
    ),
    "masked_attention": (
        "float[B,2,N,4] q, float[B,1,M,4] x, float[N,M] m",
        f"{DIRTY} y = Attention(q, d, d, m)",
    ),
}


def names_in(model):
    ports = model.graph.input
    return sorted({d.dim_param for port in ports for d in port.type.tensor_type.shape.dim} - {""})


def lower(tmp_path, model, *options, status=0):
    dims = [f"--dim={name}={BOUNDS[name][0]}..{BOUNDS[name][1]}" for name in names_in(model)]
    return Lowered(tmp_path, model, *dims, *options, status=status)


def runner(lowered):
    package = lowered.load()
    device = package.runtime.Device("cpu")
    return package, device, lambda feed: package.runtime.run(package.model.forward, feed, device)


@pytest.mark.parametrize("name", CASES)
def test_every_size_gives_the_models_result(tmp_path, name):
    model = parse(*CASES[name])
    package, _, run = runner(lower(tmp_path, model, "--verify", "--self-check"))
    session, names, compared = judge.session(model), names_in(model), 0
    for sizes in itertools.product(*(range(BOUNDS[n][0], BOUNDS[n][1] + 1) for n in names)):
        feed = feed_for(model, **dict(zip(names, sizes)))
        if name == "one_or_equal" and len({*sizes} - {1}) > 1:
            with pytest.raises(package.runtime.InputError, match="gets a length"):
                run(feed)
            continue
        judge.same_output(f"y at {sizes}", session.run(None, feed)[0], run(feed)["y"].numpy())
        compared += 1
    assert compared >= 6


@pytest.mark.parametrize("path", harness.exported())
def test_an_exported_model_is_lowered_once(tmp_path, path):
    names = [option.split("=")[0] for option in model_feed(path, 1, 1)[1][1::2]]
    lowered = Lowered(tmp_path, path, *(f"--dim={n}=1..{b}" for n, b in zip(names, [3, 9])))
    for batch, tokens in [(1, 1), (2, 7), (3, 9)]:
        lowered.assert_right(model_feed(path, batch, tokens)[0])


def test_other_sizes_are_refused_by_name(tmp_path):
    model = parse(f"{L}, float[B,N] w", "y = Add(x, w)")
    package, _, run = runner(lower(tmp_path, model))
    good = feed_for(model, B=2, N=3)
    for feed, message in [
        (feed_for(model, B=2, N=7), "'N' must be from 1 to 6, but input 'x' has 7"),
        (feed_for(model, B=0, N=3), "'B' must be from 1 to 3"),
        ({**good, "w": good["w"][:1]}, r"'w' must have the shape \[2, 3\], not \[1, 3\]"),
        ({**good, "x": good["x"][0]}, "'x' must have 2 axes"),
    ]:
        with pytest.raises(package.runtime.InputError, match=message):
            run(feed)


@pytest.mark.parametrize("index", [3, -4])
def test_an_index_into_the_padding_is_refused(tmp_path, index):
    model = parse("float[N,4] x, int64[M] i", "y = Gather(x, i)")
    package, _, run = runner(lower(tmp_path, model))
    x = feed_for(model, N=3, M=1)["x"]
    np.testing.assert_array_equal(run({"x": x, "i": np.array([-3, 2])})["y"], x[[0, 2]])
    with pytest.raises(package.runtime.InputError, match="index"):
        run({"x": x, "i": np.array([0, index])})


def test_a_size_that_must_be_fixed_is_named_with_its_node(tmp_path):
    model = parse(L, f'{ints("p", 0, 0, 0, 1)} [edge] y = Pad<mode = "wrap">(x, p)')
    messages = lower(tmp_path, model, status=1).messages
    assert "cannot leave 'N' free: node 'edge' (Pad) needs it fixed; give --dim N=N" in messages


@pytest.mark.parametrize("option", ["N=3..2", "N=..2", "N=-1..2", "N=1..", "N=1..2..3"])
def test_bad_bounds_are_refused(tmp_path, option):
    assert (
        "LOW..HIGH" in Lowered(tmp_path, parse(L, "y = Neg(x)"), "--dim", option, status=2).messages
    )


def test_bounds_are_only_for_kernels(tmp_path):
    onnx.save(parse(L, "y = Neg(x)"), tmp_path / "in.onnx")
    result = OPT(tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", "--dim", "N=1..4", status=2)
    assert "needs a --target" in result.stderr


def decoder():
    return parse(
        "float[B,2,N,8] x, float[B,2,P,8] past",
        "k = Tanh(x) present = Concat<axis = 2>(past, k)"
        " t = Transpose<perm = [0, 1, 3, 2]>(present) s = MatMul(x, t)"
        " w = Softmax(s) y = MatMul(w, present)",
        "y, present",
    )


def test_a_session_updates_its_cache_in_place(tmp_path):
    model = decoder()
    package, device, _ = runner(lower(tmp_path, model))
    session = package.runtime.Session(package.model.forward, device)
    reference, past, places = judge.session(model), np.zeros((2, 2, 0, 8), np.float32), set()
    for tokens in [3, 1, 1, 6]:
        x = feed_for(model, B=2, N=tokens, P=past.shape[2])["x"]
        want, past = reference.run(None, {"x": x, "past": past})
        (got,) = session.run({"x": x}).values()
        judge.same_output("y", want, got.numpy())
        judge.same_output("present", past, session.caches["past"].numpy())
        places.add(session.caches["past"].data_ptr())
    assert len(places) == 1
    with pytest.raises(package.runtime.InputError, match="'P' must be from 0 to 5"):
        session.run({"x": x})
    session.reset()
    session.run({"x": x[:1]})
    assert session.caches["past"].shape == (1, 2, 6, 8)


@pytest.mark.parametrize("batch", ["1", "1..2"])
def test_a_step_does_not_copy_its_cache(tmp_path, batch):
    lowered = Lowered(tmp_path, decoder(), f"--dim=B={batch}", "--dim=N=1", "--dim=P=0..999")
    steps = [step for kernel in lowered.manifest["kernels"] for step in kernel["steps"]]
    assert all(np.prod(s["cuts"]) < 8000 for s in steps if s["primitive"] != "Product")


def test_a_cache_runs_in_the_wheel(tmp_path):
    model = decoder()
    lower(tmp_path, model).assert_right(feed_for(model, B=2, N=2, P=3), wheel=True)


def test_tensor_scatter_leaves_the_callers_cache_alone(tmp_path):
    model = parse(
        "float[1,2,6,8] past, float[1,2,2,8] x, int64[1] at", "y = TensorScatter(past, x, at)"
    )
    model.opset_import[0].version = 24
    model.graph.output[0].type.CopyFrom(model.graph.input[0].type)
    package, _, run = runner(lower(tmp_path, model, "--verify"))
    past, x = torch.zeros(1, 2, 6, 8), torch.ones(1, 2, 2, 8)
    y = run({"past": past, "x": x, "at": torch.tensor([3])})["y"]
    assert y[0, 0, :, 0].tolist() == [0, 0, 0, 1, 1, 0] and not past.any()
    with pytest.raises(package.runtime.InputError, match="between 0 and 4"):
        run({"past": past, "x": x, "at": torch.tensor([5])})


SCATTERS = {
    "each_item_its_own": (
        "float[2,2,3,8] x, int64[2] at",
        "y = TensorScatter(past, x, at)",
        [3, 1],
    ),
    "whole_indices": (
        "float[3,8] x, int64[3,3] at",
        "y = ScatterND(past, at, x)",
        [[0, 1, 4], [1, 0, -1], [1, 1, 0]],
    ),
    "between_transposes": (
        "float[2,2,2,8] x, int64[2,1] at",
        "t = Transpose<perm = [2, 1, 0, 3]>(past) s = ScatterND(t, at, x)"
        " y = Transpose<perm = [2, 1, 0, 3]>(s)",
        [[4], [-5]],
    ),
}


@pytest.mark.parametrize("name", SCATTERS)
def test_a_scatter_updates_a_cache_in_place(tmp_path, name):
    inputs, body, at = SCATTERS[name]
    model = parse(
        f"float[2,2,6,8] past, float[8,4] w, {inputs}", f"{body} z = MatMul(y, w)", "y, z"
    )
    model.opset_import[0].version = 24
    model.graph.output[0].type.CopyFrom(model.graph.input[0].type)
    lowered = lower(tmp_path, model, "--verify")
    assert lowered.manifest["inputs"][0]["overwritten"]
    assert lowered.manifest["outputs"][0]["cache"] == "past"
    feed = feed_for(model) | {"at": np.array(at)}
    lowered.assert_right(feed, wheel=name == "between_transposes")
    package, _, run = runner(lowered)
    with pytest.raises(package.runtime.InputError, match="between"):
        run(feed | {"at": feed["at"] + 3})


def language_model():
    """Grouped heads and a causal mask, with Attention's own cache."""
    cache = "float[batch_size,1,past_sequence_length,8]"
    tokens = "int64[batch_size,sequence_length]"
    model = parse(
        f"{tokens} input_ids, {tokens} position_ids,"
        ' int64[batch_size,"past_sequence_length + sequence_length"] attention_mask,'
        f" {cache} past_key, {cache} past_value",
        "w = Gather(words, input_ids) p = Gather(places, position_ids) x = Add(w, p)"
        " k = MatMul(x, to_key) v = MatMul(x, to_value)"
        " a, present_key, present_value = Attention<is_causal = 1, q_num_heads = 2,"
        ' kv_num_heads = 1>(x, k, v, "", past_key, past_value)'
        " h = Add(a, x) logits = MatMul(h, head)",
        "logits, present_key, present_value",
    )
    shapes = {"words": (50, 16), "places": (20, 16), "to_key": (16, 8), "to_value": (16, 8)}
    rng = np.random.default_rng(0)
    for name, shape in {**shapes, "head": (16, 50)}.items():
        weight = rng.standard_normal(shape).astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weight, name))
    return onnx.shape_inference.infer_shapes(model)


def test_the_example_generates_the_tokens_of_onnx_runtime(tmp_path, monkeypatch):
    spec = importlib.util.spec_from_file_location(
        "generate", harness.ROOT / "examples/generate/generate.py"
    )
    example = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(example)
    monkeypatch.setenv("PATH", str(harness.BUILD), prepend=":")
    onnx.save(language_model(), tmp_path / "model.onnx")
    example.lower(tmp_path / "model.onnx", tmp_path / "kernels", chunk=3, cache=16)
    kernels = quick.load(tmp_path / "kernels")
    session = kernels.runtime.Session(kernels.model.forward, kernels.runtime.Device("cpu"))
    steps = example.on_kernels(session), example.on_onnx_runtime(tmp_path / "model.onnx")
    got, want = (list(example.greedy_tokens(step, [5, 9, 2, 7, 1], 3, 12)) for step in steps)
    assert got == want and len(set(want)) > 3
    assert session.caches["past_key"].shape == (1, 1, 16, 8)

"""Random regions between Transposes: they agree with ONNX Runtime, and never gain a Transpose."""

import random

import judge

# Every size is the same, so that each step fits anywhere and a wrong axis changes only values.
STEPS = [
    "{y} = Transpose<perm = [0, 2, 3, 1]>({a})",
    "{y} = Transpose<perm = [0, 3, 1, 2]>({a})",
    "{y} = Transpose<perm = [0, 2, 1, 3]>({a})",
    "{y}1 = Transpose<perm = [0, 3, 1, 2]>({a}) {y}2 = Conv({y}1, w) "
    "{y} = Transpose<perm = [0, 2, 3, 1]>({y}2)",
    "{y} = Tanh({a})",
    "{y} = Add({a}, {b})",
    "{y} = Max({a}, {b}, row)",
    "{y} = PRelu({a}, row)",
    "{y} = Softmax<axis = {axis}>({a})",
    "{y}1 = ReduceMax<axes = [1, 2]>({a}) {y} = Mul({b}, {y}1)",
    "{y}1 = Concat<axis = {axis}>({a}, {b}) {y}2, {y} = Split<axis = {axis}>({y}1)",
    "{y}1 = Pad({a}, pads) {y} = Slice({y}1, zero, three, one)",
]


def random_model(seed):
    rng = random.Random(seed)
    values, unused, lines = ["x"], set(), []
    for i in range(rng.randint(4, 16)):
        a, b = rng.choice(values[-2:]), rng.choice(values)
        step = rng.choice(STEPS[:4] if rng.random() < 0.3 else STEPS)
        lines.append(step.format(y=f"v{i}_", a=a, b=b, axis=rng.randint(1, 3)))
        values.append(f"v{i}_")
        unused = (unused - {a, b if "{b}" in step else a}) | {values[-1]}
    outputs = ", ".join(f"float[N,3,3,3] {name}" for name in sorted(unused))
    return f"""<ir_version: 8, opset_import: ["" : 17]>
        g (float[N,3,3,3] x, float[3,3,1,1] w) => ({outputs})
        <float[3] row = {{0.5, -1, 2}}, int64[8] pads = {{0, 1, 0, 0, 0, 0, 0, 0}},
         int64[1] zero = {{0}}, int64[1] one = {{1}}, int64[1] three = {{3}}>
        {{ {" ".join(lines)} }}"""


def transposes(path):
    return sum(node.op_type == "Transpose" for node in judge.all_nodes(judge.load(path)))


def test_regions_agree_and_gain_no_transposes(onnx_file, optimize):
    seeds, saved = range(60), 0
    for seed in seeds:
        original = onnx_file(random_model(seed))
        without = transposes(optimize(original, "--skip", "choose_layout"))
        result = optimize(original, "--self-check")
        before, after = judge.judge(original, result)
        assert after <= before, seed
        assert transposes(result) <= min(without, transposes(original)), seed
        saved += without - transposes(result)
    assert saved > len(seeds) / 4, "the graphs no longer have regions that gain"

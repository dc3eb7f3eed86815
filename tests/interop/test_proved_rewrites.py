"""What rulec-opt knows of proofs, and the operators that only a formula defines."""

import json

import onnx
import onnx.parser

import harness

MODEL = """
<ir_version: 10, opset_import: ["" : 20]>
g (float[N, 3] x) => (float[N, 3] y) <int64[1] last = {-1}, int64[1] end = {-9223372036854775807}> {
  same = Identity(x)
  a = Slice(same, last, end, last, last)
  b = Slice(same, last, end, last, last)
  sum = Add(a, b)
  y = Sinh(sum)
}
"""
RULES = """
op Mirror(x, axis: axis) in "test";
meaning Mirror(x, axis = k) if k < x.rank
  -> [at(x, [*i[:k], x.shape[k] - 1 - i[k], *i[k + 1:]]) for i in indices(x.shape)];
pass mirror(stage = fold) { Slice(x, [-1], [-9223372036854775807], [k], [-1]) -> Mirror(x, k); }
pass odd { Sinh(x) ~> Mul(Sub(Exp(x), Exp(Neg(x))), 0.5); }
"""


def test_rewrites_are_counted_and_chosen_by_their_proofs(rulec, tmp_path):
    onnx.save(onnx.parser.parse_model(MODEL), tmp_path / "m.onnx")
    (tmp_path / "own.rule").write_text(RULES)
    rows = [
        f"own.rule\t{name}\t{verdict}\t4\t1\treason\t{line[line.index('{') + 2 : -2]}\n"
        for line, name, verdict in zip(
            RULES.splitlines()[-2:], ["mirror", "odd"], ["proved", "not proved"], strict=True
        )
    ]
    (tmp_path / "verdicts.tsv").write_text("".join(rows))
    rulec("build", "own.rule", "--verdicts", "verdicts.tsv", "-o", "opt", cwd=tmp_path)

    def optimize(*options):
        command = ["m.onnx", "-o", "out.onnx", "--report", "r.json", "--verify", *options]
        said = harness.run(tmp_path / "opt", *command, cwd=tmp_path).stderr
        operators = {node.op_type for node in onnx.load(tmp_path / "out.onnx").graph.node}
        return said, json.loads((tmp_path / "r.json").read_text())["rewrites"], operators

    said, counts, operators = optimize("--count-proved")
    assert (counts["proved"], counts["unproved"]) == (2, 1) and counts["built_in"] >= 1
    assert f"2 by proved rules, 1 by other rules, {counts['built_in']} by built-in" in said
    assert "Mirror" in operators and "Sinh" not in operators

    _, counts, operators = optimize("--only-proved")
    assert (counts["proved"], counts["unproved"]) == (2, 0)
    assert operators == {"Mirror", "Add", "Sinh"}

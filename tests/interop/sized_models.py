"""Small models in ONNX's text, whose sizes may have names, and inputs for them."""

import numpy as np
import onnx

import judge


def ints(name, *numbers):
    return f"{name} = Constant<value_ints = {list(numbers)}>()"


def parse(inputs, body, outputs="y", **weights):
    """Each weight is given by its shape."""
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["" : 23]> g ({inputs}) => ({outputs}) {{ {body} }}'
    )
    rng = np.random.default_rng(0)
    for name, shape in weights.items():
        array = rng.standard_normal(shape) / shape[0] ** 0.5
        model.graph.initializer.append(onnx.numpy_helper.from_array(array.astype("f"), name))
    return onnx.shape_inference.infer_shapes(model)


def feed_for(model, positive=False, **sizes):
    rng, feed = np.random.default_rng(sum(sizes.values())), {}
    for port in model.graph.input:
        shape = [d.dim_value or sizes[d.dim_param] for d in port.type.tensor_type.shape.dim]
        dtype = judge.dtype_of(port)
        if dtype.kind == "i":
            data = rng.integers(1, 9, shape)
        else:
            data = rng.uniform(0.2, 2, shape) if positive else rng.standard_normal(shape)
        feed[port.name] = data > -1 if dtype.kind == "b" else data.astype(dtype)
    return feed

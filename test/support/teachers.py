"""A teacher with TWIST2's layers and random weights, for where the public file is absent."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper


def random_teacher(path):
    random, nodes, stored = np.random.default_rng(0), [], []

    def constant(value, name=None):
        stored.append(numpy_helper.from_array(np.asarray(value), name or f"c{len(stored)}"))
        return stored[-1].name

    def node(kind, *inputs, **attributes):
        nodes.append(helper.make_node(kind, inputs, [f"n{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def layer(x, name, *shape, kind="Gemm", scale=1.0, **attributes):
        weight = scale * random.normal(size=shape) / np.sqrt(np.prod(shape[1:]))
        weight = constant(np.float32(weight), f"actor.{name}.weight")
        bias = constant(np.float32(0.01 * random.normal(size=shape[0])), f"actor.{name}.bias")
        return node(kind, x, weight, bias, **attributes | ({"transB": 1} if kind == "Gemm" else {}))

    def silu(x):
        return node("Mul", x, node("Sigmoid", x))

    def part(start, stop):
        return node("Slice", inputs, constant([start]), constant([stop]), constant([1]))

    inputs = node("Sub", "input", constant(np.float32(random.normal(size=1432) / 10)))
    inputs = node("Div", inputs, constant(np.float32(random.uniform(0.5, 2, 1432))))
    motion = silu(layer(part(0, 35), "motion_encoder.encoder.0", 60, 35))
    motion = layer(motion, "motion_encoder.linear_output", 128, 60)
    past = node("Reshape", part(127, 1397), constant([-1, 127]))
    past = silu(layer(past, "history_encoder.encoder.0", 60, 127))
    past = node("Transpose", node("Reshape", past, constant([-1, 10, 60])), perm=[0, 2, 1])
    past = silu(layer(past, "history_encoder.conv_layers.0", 40, 60, 4, kind="Conv", strides=[2]))
    past = silu(layer(past, "history_encoder.conv_layers.2", 20, 40, 2, kind="Conv"))
    past = layer(node("Flatten", past), "history_encoder.linear_output", 128, 60)
    future = silu(layer(part(1397, 1431), "future_encoder.encoder.0", 256, 34))
    future = silu(layer(future, "future_encoder.encoder.3", 128, 256))
    future = layer(future, "future_encoder.encoder.6", 128, 128)
    x = node("Concat", part(0, 127), motion, past, future, axis=1)
    for number, shape in ((0, (512, 511)), (2, (512, 512)), (4, (256, 512))):
        x = silu(layer(x, f"actor_backbone.{number}", *shape))
    x = layer(x, "actor_backbone.6", 128, 256)
    x = silu(layer(x, "actor_backbone.7", 128, kind="LayerNormalization"))
    x = layer(x, "actor_backbone.9", 29, 128, scale=0.05)

    def rows(name, width):
        return [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", width])]

    graph = helper.make_graph(nodes, "teacher", rows("input", 1432), rows(x, 29), stored)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    path.write_bytes(model.SerializeToString())
    return path

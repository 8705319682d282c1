"""Rewrite an int8 BERT export as a lean graph for one unpadded text, with the same weights.

ONNX Runtime's own fusion does not recognise attention once it is quantised. Here each layer has one
matrix product for query, key and value and one attention node, and there is no mask, which leaves
little but the products. Its SkipLayerNormalization measured slower than the two nodes it replaces.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Array = NDArray[Any]

_CONTRIB = "com.microsoft"
_CONTRIB_OPERATORS = {"DynamicQuantizeMatMul", "FastGelu", "MultiHeadAttention"}


def rewrite(source: Path, config: dict[str, Any], target: Path) -> None:
    graph = _Graph(onnx.load(source).graph, config)
    hidden = graph.embeddings("input_ids")
    for number in range(config["num_hidden_layers"]):
        hidden = graph.layer(hidden, f"encoder.layer.{number}")
    inputs = [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])]
    shape: list[int | str] = [1, "tokens", config["hidden_size"]]
    outputs = [helper.make_tensor_value_info(hidden, TensorProto.FLOAT, shape)]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "bert", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)],
        ir_version=8,
    )
    onnx.save(model, target)


class _Graph:
    def __init__(self, source: onnx.GraphProto, config: dict[str, Any]) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._config = config
        self._weights = {item.name: numpy_helper.to_array(item) for item in source.initializer}
        # The export numbers its matrices. Only the node that uses one tells whose it is.
        for node in source.node:
            if node.op_type == "MatMulInteger":
                module = ".".join(node.name.split("/")[1:-1])
                stem = node.input[1].removesuffix("_quantized")
                self._weights[f"{module}.matrix"] = self._weights[f"{stem}_quantized"]
                self._weights[f"{module}.scale"] = self._weights[f"{stem}_scale"]

    def embeddings(self, ids: str) -> str:
        table, scale, zero = self._table("word")
        words = self._node("DequantizeLinear", self._node("Gather", table, ids), scale, zero)
        offsets = self._floats("position") + self._floats("token_type")[0]
        positions = self._node(
            "Slice", offsets[None], np.zeros(2, np.int64), self._node("Shape", ids)
        )
        return self._add_and_normalise(words, positions, "embeddings")

    def layer(self, hidden: str, name: str) -> str:
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        self.nodes.append(helper.make_node("Split", [self._dense(hidden, *parts)], parts, axis=2))
        heads = self._config["num_attention_heads"]
        attended = self._node("MultiHeadAttention", *parts, num_heads=heads)
        projected = self._dense(attended, f"{name}.attention.output.dense")
        hidden = self._add_and_normalise(projected, hidden, f"{name}.attention.output")
        wide = self._node("FastGelu", self._dense(hidden, f"{name}.intermediate.dense"))
        narrow = self._dense(wide, f"{name}.output.dense")
        return self._add_and_normalise(narrow, hidden, f"{name}.output")

    def _dense(self, hidden: str, *modules: str) -> str:
        matrix, scale, bias = (
            np.concatenate([self._weights[f"{module}.{part}"] for module in modules], axis=-1)
            for part in ("matrix", "scale", "bias")
        )
        return self._node("DynamicQuantizeMatMul", hidden, matrix, scale, "", bias)

    def _add_and_normalise(self, left: str, right: str, module: str) -> str:
        weight, bias = (self._weights[f"{module}.LayerNorm.{part}"] for part in ("weight", "bias"))
        total, epsilon = self._node("Add", left, right), self._config["layer_norm_eps"]
        return self._node("LayerNormalization", total, weight, bias, epsilon=epsilon)

    def _table(self, kind: str) -> list[Array]:
        stem = f"embeddings.{kind}_embeddings.weight"
        return [self._weights[f"{stem}_{part}"] for part in ("quantized", "scale", "zero_point")]

    def _floats(self, kind: str) -> Array:
        table, scale, zero = self._table(kind)
        floats: Array = (table.astype(np.float32) - zero) * scale
        return floats

    def _node(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        output = f"{operator}_{len(self.nodes)}"
        domain = _CONTRIB if operator in _CONTRIB_OPERATORS else ""
        self.nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, value: Array) -> str:
        self.constants.append(numpy_helper.from_array(value, f"constant_{len(self.constants)}"))
        return self.constants[-1].name

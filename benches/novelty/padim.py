"""PaDiM (Defard et al., 2020) on a pretrained ResNet-18, which ONNX Runtime runs."""

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from .sets import Floats

SIDE, PLACES_ALONG, CHANNELS, KEPT_CHANNELS = 224, 56, 64 + 128 + 256, 100
MEAN, DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
RIDGE = 0.01


def backbone() -> tuple[onnxruntime.InferenceSession, int]:
    """The outputs of the first three layers, and the bytes of their weights."""
    weights = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    nodes: list[NodeProto] = []
    used = []

    def node(op: str, inputs: list[str], **attributes: list[int]) -> str:
        name = f"value{len(nodes)}"
        nodes.append(helper.make_node(op, inputs, [name], None, None, None, None, **attributes))
        return name

    def convolve(x: str, conv: str, norm: str, stride: int) -> str:
        names = [f"{norm}.{part}" for part in ("weight", "bias", "running_mean", "running_var")]
        kernel = f"{conv}.weight"
        used.extend([kernel, *names])
        pads = [weights[kernel].shape[-1] // 2] * 4
        x = node("Conv", [x, kernel], strides=[stride] * 2, pads=pads)
        return node("BatchNormalization", [x, *names])

    x = node("Relu", [convolve("image", "conv1", "bn1", 2)])
    x, outputs = node("MaxPool", [x], kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4), []
    for layer in (1, 2, 3):
        for block in (0, 1):
            at, stride = f"layer{layer}.{block}", 2 if layer > 1 and block == 0 else 1
            y = node("Relu", [convolve(x, f"{at}.conv1", f"{at}.bn1", stride)])
            y = convolve(y, f"{at}.conv2", f"{at}.bn2", 1)
            if stride > 1:
                x = convolve(x, f"{at}.downsample.0", f"{at}.downsample.1", stride)
            x = node("Relu", [node("Add", [x, y])])
        outputs.append(helper.make_tensor_value_info(x, TensorProto.FLOAT, None))
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, SIDE, SIDE])
    constants = [numpy_helper.from_array(weights[name], name) for name in used]
    graph = helper.make_graph(nodes, "resnet18", [image], outputs, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return session, sum(weights[name].nbytes for name in used)


def scores(train: Floats, test: Floats) -> tuple[Floats, int]:
    """Each test image's largest distance, and the model's bytes. Images are grey, of `SIDE`."""
    session, weight_bytes = backbone()
    kept = np.random.default_rng(0).choice(CHANNELS, KEPT_CHANNELS, replace=False)

    def embed(images: Floats) -> Floats:
        out = np.empty((PLACES_ALONG**2, len(images), KEPT_CHANNELS), np.float32)
        for index, image in enumerate(images):
            planar = ((image[..., None] - MEAN) / DEVIATION).transpose(2, 0, 1)
            maps = [
                channel for it in session.run(None, {"image": planar[None]}) for channel in it[0]
            ]
            for column, channel in enumerate(kept):
                zoom = PLACES_ALONG // len(maps[channel])
                out[:, index, column] = maps[channel].repeat(zoom, 0).repeat(zoom, 1).ravel()
        return out

    rows = embed(train)
    means = rows.mean(1, keepdims=True)
    rows -= means
    covariances = rows.transpose(0, 2, 1) @ rows / (len(train) - 1)
    del rows
    inverses = np.linalg.inv(covariances + RIDGE * np.eye(KEPT_CHANNELS, dtype=np.float32))
    found = []
    for images in np.array_split(test, len(test) // 64 + 1):
        rows = embed(images) - means
        found.append(np.sqrt((rows @ inverses * rows).sum(2).max(0)))
    return np.concatenate(found), weight_bytes + means.nbytes + inverses.nbytes

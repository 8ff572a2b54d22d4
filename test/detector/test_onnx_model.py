import numpy as np
import pytest
from scenes import rig, standing, true_box

from c4_core.boxes import iou
from c4_core.errors import InputError
from c4_detector import Detector

onnx = pytest.importorskip("onnx")
IMAGE = np.zeros((480, 640, 3), np.uint8)
# A 640x480 image fills a 320x320 input at half size, 40 rows down.
PERSON, IN_IMAGE = (100, 160, 30, 80), (170, 160, 60, 160)


def export(path, output, names=None, side=320):
    """A model that gives `output` whatever it sees."""
    helper, kind = onnx.helper, onnx.TensorProto.FLOAT
    constant = onnx.numpy_helper.from_array(output.astype(np.float32))
    graph = helper.make_graph(
        [helper.make_node("Constant", [], ["out"], value=constant)],
        "detector",
        [helper.make_tensor_value_info("images", kind, (1, 3, side, side))],
        [helper.make_tensor_value_info("out", kind, output.shape)],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 12)])
    helper.set_model_props(model, {"names": names} if names else {})
    onnx.save(model, path / "model.onnx")
    return path / "model.onnx"


def test_yolov5(tmp_path):
    output = np.zeros((1, 6300, 85))
    output[0, 5, :6], output[0, 6, :6] = (*PERSON, 0.9, 0.8), (*PERSON, 0.8, 0.8)
    output[0, 9, :7] = 200, 200, 50, 50, 0.9, 0, 0.9  # a bicycle
    people = Detector.load(export(tmp_path, output)).detect(IMAGE)
    np.testing.assert_allclose(people, [(*IN_IMAGE, 0.72)], atol=1e-4)


def test_yolov8_with_its_own_classes(tmp_path):
    output = np.zeros((1, 6, 2100))
    output[0, :, 3], output[0, :, 4] = (*PERSON, 0, 0.9), (200, 200, 50, 50, 0.9, 0)
    people = Detector.load(export(tmp_path, output, "{0: 'dog', 1: 'person'}")).detect(
        IMAGE[..., 0]
    )
    np.testing.assert_allclose(people, [(*IN_IMAGE, 0.9)], atol=1e-4)


def test_fastestdet(data):
    detector = Detector.load(data.parent / "peers/fastestdet/FastestDet.onnx")
    people = detector.detect(rig().frame(standing((3, 0.5))).image)
    assert iou(people, true_box(3, 0.5))[0, 0] > 0.7


@pytest.mark.parametrize("shape", [(1, 1000), (1, 300, 6), (1, 2100, 85), (1, 85, 10, 10)])
def test_an_unknown_output_is_refused_by_its_shape(tmp_path, shape):
    with pytest.raises(InputError, match=rf"output \({shape[0]}, {shape[1]}.* is not YOLOv5's"):
        Detector.load(export(tmp_path, np.zeros(shape)))


def test_a_model_without_people_is_refused(tmp_path):
    with pytest.raises(InputError, match="person"):
        Detector.load(export(tmp_path, np.zeros((1, 6, 2100)), "{0: 'dog', 1: 'cat'}"))


def test_a_damaged_file_is_refused(tmp_path):
    (tmp_path / "bad.onnx").write_text("not a model")
    with pytest.raises(InputError, match="not a usable ONNX"):
        Detector.load(tmp_path / "bad.onnx")


def test_a_huge_input_is_refused_before_it_is_tried(tmp_path):
    with pytest.raises(InputError, match="4096 pixels a side"):
        Detector.load(export(tmp_path, np.zeros((1, 6, 2100)), side=100_000))

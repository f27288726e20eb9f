"""Hard negatives: regions that the finder takes for heads, for the face network to refuse."""

from barnface.frame import Frame
from barnface.geometry import Array
from barnface.model.gpu import TorchBackend
from barnface.model.model import Model
from barnface.model.spec import Spec
from barnface.model.windows import every_window
from barnface.nets.face import FaceNet
from barnface.nets.finder import Finder
from barnface.nets.pixels import FromPixels
from barnface.train.data import Example
from barnface.train.face_batches import Region, shows_no_head

_LEAST_SCORE = 0.22


def finder_mistakes(
    spec: Spec, finder: Finder, face_net: FaceNet, animals: list[Example], scenes: list[Array]
) -> list[Region]:
    backend = TorchBackend("torch", FromPixels(finder).eval(), FromPixels(face_net).eval(), "cpu")
    model = Model(spec, backend)

    def proposed(image: Array) -> Array:
        """Boxes, each repeated by how sure the finder is: the many faint ones teach little."""
        frame = Frame(image[..., ::-1].copy(), 0)
        boxes, scores, _ = model.scan(frame, every_window(frame.size))()
        return boxes.repeat(((scores / _LEAST_SCORE) ** 2).astype(int), 0)

    mistakes = [(scene, box) for scene in scenes for box in proposed(scene)]
    for example in animals:
        boxes = proposed(example.image)
        mistakes += [(example.image, box) for box in boxes[shows_no_head(boxes, example)]]
    return mistakes

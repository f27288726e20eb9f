"""Holds a back end's results against the CPU's, on the drawn horse."""

import numpy as np

from barnface.errors import BackendError
from barnface.frame import Frame
from barnface.geometry import Array, centres, scaling
from barnface.model.backend import Backend
from barnface.model.spec import Spec

# Room for fp16, and far less than the network's own error.
_CROP_PIXELS, _PROBABILITY, _RATIO = 0.5, 0.03, 0.05


def check_parity(backend: Backend, reference: Backend, spec: Spec) -> None:
    """Raises BackendError where the two differ by more than rounding can explain."""
    for what, difference, limit in differences(backend, reference, spec):
        if not difference <= limit:  # and so NaN fails too
            raise BackendError(
                f"the {backend.name} back end disagrees with the CPU: {what} differ by "
                f"{difference:.3g}, and the limit is {limit}"
            )


def differences(backend: Backend, reference: Backend, spec: Spec) -> list[tuple[str, float, float]]:
    """What is compared, the largest difference in it, and the limit."""
    window, crops = _probes(spec)
    ours, theirs = backend.run_finder(window), reference.run_finder(window)
    found = [
        (
            "the finder's scores",
            np.tanh(ours.centre / 2) / 2 - np.tanh(theirs.centre / 2) / 2,
            _PROBABILITY,
        ),
        ("the finder's boxes", ours.distances / theirs.distances - 1, _RATIO),
    ]
    for batch in (crops, crops[:1]):
        faces, truth = backend.run_faces(batch), reference.run_faces(batch)
        pixels = spec.crop_side / 2
        found += [
            # A hidden point's place is a guess, which rounding may tip either way.
            (
                "keypoints, in pixels,",
                (faces.points - truth.points) * pixels * truth.visible[..., None],
                _CROP_PIXELS,
            ),
            ("boxes, in pixels,", (faces.box - truth.box) * pixels, 2 * _CROP_PIXELS),
            ("uncertainties", (faces.spread / truth.spread - 1) * truth.visible, _RATIO),
            ("visibilities", faces.visible - truth.visible, _PROBABILITY),
            ("face scores", faces.face - truth.face, _PROBABILITY),
            ("species", faces.species - truth.species, _PROBABILITY),
        ]
    return [(what, float(np.abs(values).max()), limit) for what, values, limit in found]


def _probes(spec: Spec) -> tuple[Array, Array]:
    """A finder's window, and three crops."""
    from barnface.video import drawn_horse  # SciPy is slow to import, and only a GPU comes here

    placement = drawn_horse.pose(0)
    frame, box = Frame(drawn_horse.picture(placement), 0), drawn_horse.true_box(placement)
    side, half = spec.crop_side, spec.crop_halves(box)
    crop = frame.cut(scaling(*(2 * half / side), *(centres(box) - half)), side, side)
    return frame.cut(scaling(3, 3), 224, 160)[None], np.stack([crop, crop[:, ::-1], crop // 2 + 40])

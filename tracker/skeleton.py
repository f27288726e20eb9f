"""Which keypoints a model has."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Skeleton:
    """Keypoint names in order, the pairs that swap in a mirror, and those joined in drawings."""

    names: tuple[str, ...]
    mirror_pairs: tuple[tuple[str, str], ...] = ()
    edges: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        if len(set(self.names)) != len(self.names):
            raise ValueError("a keypoint name is repeated")
        for name in self.names:
            if not name[:1].isalnum():  # as a column's heading, a spreadsheet might run it
                raise ValueError(f"the keypoint name {name!r} must start with a letter or digit")
        unknown = {name for pair in self.mirror_pairs + self.edges for name in pair} - {*self.names}
        if unknown:
            raise ValueError(f"no keypoint is named {', '.join(sorted(unknown))}")

    @property
    def mirror_order(self) -> list[int]:
        """For each keypoint, the index of its other side, or its own on the midline."""
        other = dict(self.mirror_pairs) | {right: left for left, right in self.mirror_pairs}
        return [self.names.index(other.get(name, name)) for name in self.names]

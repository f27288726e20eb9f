"""Interlaced pictures become whole ones, since the comb round a moving head hides its points."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, groupby

import av
import av.filter

from barnface.video.decoder import Picture


def deinterlaced(pictures: Iterable[Picture]) -> Iterator[Picture]:
    """One picture for each, at the moment of its first field."""
    pictures = iter(pictures)
    for picture in pictures:
        if not picture.stored.interlaced_frame:
            yield picture
            continue
        # From here on the filter sees every picture, and leaves the progressive ones as they are.
        for _, alike in groupby(chain([picture], pictures), _layout):
            yield from _filtered(alike)


def _layout(picture: Picture) -> tuple[int, int, str]:
    return picture.stored.width, picture.stored.height, picture.stored.format.name


def _filtered(pictures: Iterator[Picture]) -> Iterator[Picture]:
    first = next(pictures)
    graph = av.filter.Graph()
    graph.threads = 1
    graph.link_nodes(
        graph.add_buffer(first.stored, time_base=Fraction(1)),
        graph.add("yadif", mode="send_frame", deint="interlaced"),
        graph.add("buffersink"),
    ).configure()
    held: deque[Picture] = deque()
    for picture in chain([first], pictures, [None]):
        graph.vpush(picture and picture.stored)
        held.extend([picture] if picture else [])
        with suppress(av.BlockingIOError, av.EOFError):
            while stored := graph.vpull():
                yield held.popleft()._replace(stored=stored)

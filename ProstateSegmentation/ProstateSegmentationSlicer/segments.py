"""A case's further segments, as the library's structures."""

from dataclasses import replace

import numpy as np

from ProstateSegmentationLib.structures import Structure, term_of

from .geometry import Node, gridOf, relativeTo
from .labelmap import SEGMENT_ID, readLabelmap


def structuresIn(node: Node, volume: Node, shape: tuple[int, ...], computed: bool = False) -> list[Structure]:
    """Every segment of the node but the gland, on the volume's grid, with the codes and colour it has."""
    found = []
    for segmentId in node.GetSegmentation().GetSegmentIDs() if node else ():
        if segmentId == SEGMENT_ID or not (labelmap := readLabelmap(node, segmentId)):
            continue
        segment = node.GetSegmentation().GetSegment(segmentId)
        mask = replace(labelmap, grid=relativeTo(node, volume) @ labelmap.grid).onGrid(gridOf(volume), shape)
        colour = tuple(np.rint(np.multiply(segment.GetColor(), 255)).astype(int).tolist())
        term = term_of(segment.GetName(), segment.GetTerminology())._replace(colour=colour)
        found.append(Structure(segment.GetName(), mask, term, computed))
    return found

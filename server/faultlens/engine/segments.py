"""From the payloads of messages, and from black boxes, to events that name statements by id."""

import numpy as np

from faultlens.engine.catalog import Catalog
from faultlens.engine.digest import Segment
from faultlens.engine.spools import Message
from faultlens.program.model import Ints
from faultlens.recorder import wire

_ASIDE_MASK = (1 << wire.ASIDE_BITS) - 1


def segments_of(message: Message, catalog: Catalog) -> list[Segment]:
    segments: list[Segment] = []
    position = 0
    for event_bytes, tag_bytes, is_ordered, guest in message.fields["parts"]:
        words = np.frombuffer(message.payload, np.int32, event_bytes // 4, position)
        tags = np.frombuffer(message.payload, np.uint64, tag_bytes // 8, position + event_bytes)
        position += event_bytes + tag_bytes
        if guest:
            segments += box_segments(words, guest, catalog, is_ordered)
        else:
            segments.append(_translated(Segment(words, tags, is_ordered), message.process, catalog))
    return segments


def box_segments(words: Ints, process: str, catalog: Catalog, is_ordered: bool) -> list[Segment]:
    """One segment for each thread, with the main one last."""
    asides = words & _ASIDE_MASK
    is_event = (asides != wire.LANE) & (asides != wire.FRAME)
    places = np.arange(len(words))

    def latest(kind: int) -> Ints:
        found = np.maximum.accumulate(np.where(asides == kind, places, 0))[is_event]
        values: Ints = words[found] >> wire.ASIDE_BITS
        return values

    events, lanes, frames = words[is_event], latest(wire.LANE), latest(wire.FRAME)
    by_lane = np.argsort(-lanes, kind="stable")
    segments = []
    for own in np.split(by_lane, np.flatnonzero(np.diff(lanes[by_lane])) + 1):
        tags = frames[own][events[own] & wire.KIND_MASK == wire.TAG].astype(np.uint64)
        segment = Segment(events[own], tags, is_ordered and bool(lanes[own[:1]].any()))
        segments.append(_translated(segment, process, catalog))
    return segments


def _translated(segment: Segment, process: str, catalog: Catalog) -> Segment:
    events, tags = catalog.ids(process, segment.events, wire.KIND_BITS), segment.tags
    if events is not segment.events and events.min(initial=0) < 0:
        tagged = events[events & wire.KIND_MASK == wire.TAG][: len(tags)]
        events, tags = events[events >= 0], tags[: len(tagged)][tagged >= 0]
    return Segment(events, tags, segment.is_ordered)

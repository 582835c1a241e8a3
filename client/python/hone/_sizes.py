"""Sizes, which may be ranges, as the flags spell them."""

from collections.abc import Mapping, Sequence

from .errors import BadInputError

Extent = int | range | str
"""8, `range(1, 33)` or "1..32"."""
Shapes = Extent | Sequence[Extent] | Sequence[Sequence[Extent]]
"""A shape, a list of shapes, the extent of a single axis, or text such as "1..32x1..512"."""
Batches = Extent | Sequence[Extent]


def _extent_text(extent: object) -> str:
    if not isinstance(extent, range):
        return str(extent)
    if extent.step != 1 or not extent:
        raise BadInputError(f"a range of sizes must have a step of 1, and not be empty: {extent}")
    return f"{extent[0]}..{extent[-1]}"


def _shapes_text(shapes: Shapes) -> str:
    if isinstance(shapes, int | range | str):
        return _extent_text(shapes)
    listed = [each for each in shapes if isinstance(each, list | tuple)]
    if listed and (len(listed) != len(shapes) or min(map(len, listed)) < 2):
        raise BadInputError(f"a list of shapes must have only shapes of several axes: {shapes}")
    whole: list[Sequence[object]] = [*listed] if listed else [shapes]
    return ",".join("x".join(map(_extent_text, each)) for each in whole)


def input_texts(inputs: Mapping[str, Shapes] | None) -> list[str]:
    return [f"{name}={_shapes_text(shapes)}" for name, shapes in (inputs or {}).items()]


def batch_texts(batches: Batches | None) -> list[str]:
    if isinstance(batches, range | str) or not isinstance(batches, Sequence):
        return [_extent_text(batches)] if batches not in (None, 0, "") else []
    return [_extent_text(each) for each in batches]

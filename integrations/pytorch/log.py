"""What the backend tells its user."""

import functools
import logging
from collections import Counter
from collections.abc import Mapping
from typing import Any

log = logging.getLogger("hone.torch")


def report_left(reasons: Mapping[Any, str]) -> None:
    """One line for all of a graph's nodes that PyTorch runs."""
    counts = Counter(
        (str(getattr(node.target, "overloadpacket", node.target)), reason)
        for node, reason in reasons.items()
    )
    if counts:
        parts = (f"{count} of {name} ({reason})" for (name, reason), count in counts.items())
        log.warning("hone: PyTorch runs %s", "; ".join(parts))


@functools.cache
def suggest_tuning() -> None:
    log.warning('hone: some layers have no tuned kernel; pass options={"tune": True} once')

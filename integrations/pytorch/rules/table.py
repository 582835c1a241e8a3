"""A rule takes a Writer and its operator's arguments, and gives the name of the result.

Of several results it gives the first, or a list. It raises Unsupported for what it cannot do.
"""

from collections.abc import Callable
from typing import Any, TypeVar

Rule = TypeVar("Rule", bound=Callable[..., Any])
RULES: dict[str, Callable[..., Any]] = {}
"""By names such as "aten::add.Tensor"."""


def rule(*names: str) -> Callable[[Rule], Rule]:
    """A name with no namespace is ATen's."""

    def register(function: Rule) -> Rule:
        RULES.update({name if "::" in name else f"aten::{name}": function for name in names})
        return function

    return register

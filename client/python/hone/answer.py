"""What a query gives."""

from dataclasses import dataclass

from . import _native
from .kernel import Kernel


@dataclass(frozen=True)
class Parameter:
    """What a kernel needs of one argument."""

    type: str
    """Such as "f16"; "bytes" takes any contiguous tensor that is large enough."""
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    bytes: int
    alignment_bytes: int
    at_pack: bool
    """Whether Kernel.pack takes it; otherwise Layer.launch does."""


class Answer:
    """A record, the fallback, or a miss, which is false. hone_answer_info documents the fields."""

    found: bool
    unmeasured: bool
    message: str
    job: int | None
    record: int | None
    device: str
    workload: str
    range: str
    template: str
    config: dict[str, int]
    latency_us: float | None
    spread: float | None
    error: float | None
    arithmetic: str
    toolchain: str
    artifact_hash: str
    created_unix_ms: int
    workspace_bytes: int
    deterministic: bool
    stale: bool
    imported: bool
    pinned: bool
    private_workspace: bool
    residual_may_be_output: bool

    def __init__(self, handle: _native.Answer) -> None:
        self._handle = handle
        fields = handle.fields()
        pairs = (pair.partition("=") for pair in fields["config"].split())
        vars(self).update(fields, config={name: int(value) for name, _, value in pairs})
        self.parameters = {name: Parameter(*each) for name, each in handle.parameters().items()}

    @property
    def recipe(self) -> bytes:
        """A serialised hone.v1.Recipe, or nothing."""
        return self._handle.recipe()

    def load(self, *, gpu: int | None = None, dependent_launch: bool = True) -> Kernel:
        """By default on the thread's current GPU. A miss raises NotFoundError, with the reason."""
        return Kernel(self._handle, gpu, dependent_launch)

    def __bool__(self) -> bool:
        return self.found

    def __repr__(self) -> str:
        if not self.found:
            return f"<hone.Answer: {self.message}>"
        time = "unmeasured" if self.latency_us is None else f"{self.latency_us:.4g} us"
        return f"<hone.Answer: {self.template} {self.config}, {time}>"

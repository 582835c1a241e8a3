"""Hone as an execution provider of ONNX Runtime.

ort.register_execution_provider_library("hone", hone.onnxruntime.library_path())
session = ort.InferenceSession("model.onnx", providers=["HoneExecutionProvider"])
"""

import ctypes
import os
from typing import cast

from . import _native
from .errors import UnavailableError


def library_path() -> str:
    """The file that ONNX Runtime loads the provider from."""
    try:
        entry = ctypes.CDLL(_native.__file__).CreateEpFactories
    except AttributeError:
        raise UnavailableError(
            "Hone was built without ONNX Runtime's headers; install micromamba and build again"
        ) from None
    place = (ctypes.c_char_p * 4)()  # A Dl_info, which starts with the file's name.
    ctypes.CDLL(None).dladdr(entry, place)
    return os.path.abspath(os.fsdecode(cast(bytes, place[0])))

"""What Hone asks of a tensor's library. No GPU is needed: NumPy's memory stands in for it."""

import importlib.util
import sys
import unittest
from types import SimpleNamespace
from unittest import mock

import hone
from hone import _dlpack, _native, _streams

try:
    import numpy as np
except ImportError:
    np = None


class GpuTensor:
    def __init__(self):
        self.array = np.zeros((2, 3), np.float32)

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, *, stream):
        self.stream = stream
        return self.array.__dlpack__()


class TorchTensor(GpuTensor):
    pass


def torch_on(stream):
    cuda = SimpleNamespace(current_stream=lambda gpu: SimpleNamespace(cuda_stream=stream))
    return mock.patch.dict(sys.modules, torch=SimpleNamespace(Tensor=TorchTensor, cuda=cuda))


@unittest.skipIf(np is None, "it needs NumPy")
class Protocol(unittest.TestCase):
    def streams(self, tensor, given):
        """The one that is launched on, and the one that the tensor is told of."""
        native = mock.Mock()
        hone.Layer(native, 0, []).launch(input=tensor, stream=given)
        return native.launch.call_args.args[-1], tensor.stream

    def test_a_tensor_is_told_the_stream_that_will_use_it(self):
        with mock.patch.object(_streams, "_is_being_captured", return_value=False):
            for given, expected in (
                (None, (0, 1)),
                (0, (0, 1)),
                (1, (1, 1)),
                (2, (2, 2)),
                (0x7000, (0x7000, 0x7000)),
                (SimpleNamespace(ptr=0x7000), (0x7000, 0x7000)),
            ):
                self.assertEqual(self.streams(GpuTensor(), given), expected)
            with torch_on(0x5000):
                self.assertEqual(self.streams(TorchTensor(), None), (0x5000, -1))
                self.assertEqual(self.streams(TorchTensor(), 0x7000), (0x7000, 0x7000))
                self.assertEqual(self.streams(TorchTensor(), 0), (0, 1))
                self.assertEqual(self.streams(TorchTensor(), 2), (2, 1))
        self.assertRaises(hone.BadInputError, self.streams, GpuTensor(), -1)

    def test_a_capture_waits_only_for_streams_that_are_in_it(self):
        with mock.patch.object(_streams, "_is_being_captured", {0x6000, 0x7000}.__contains__):
            self.assertEqual(self.streams(GpuTensor(), 0x7000), (0x7000, -1))
            for current, told in ((0x5000, -1), (0x6000, 0x7000)):
                with torch_on(current):
                    self.assertEqual(self.streams(TorchTensor(), 0x7000), (0x7000, told))

    def test_only_plain_tensors_of_pytorch_on_the_right_device_are_taken_the_quick_way(self):
        if importlib.util.find_spec("torch") is None:
            self.skipTest("it needs PyTorch")
        import torch

        if not hasattr(torch.Tensor, "__dlpack_c_exchange_api__"):
            self.skipTest("this PyTorch has no table of DLPack functions")
        x = torch.zeros(4, 6)
        [row, turned], stream = _native.exchange(None, {"row": x[1]}, {"turned": x.T})
        self.assertEqual((row.address_as("float32", (6,)), stream), (x[1].data_ptr(), 0))
        with self.assertRaisesRegex(hone.BadInputError, "turned must be contiguous"):
            turned.address_as("float32", (6, 4))
        self.assertIsNone(_native.exchange(0, {"x": x}))
        others = x.numpy(), x.clone().requires_grad_(), x.to_sparse(), torch.nn.Parameter(x, False)
        for other in others:
            self.assertIsNone(_native.exchange(None, {"x": x, "other": other}))

    def test_an_empty_tensor_is_contiguous_whatever_its_strides(self):
        shape = (1, 4, 0, 8)
        for empty in (np.zeros(shape, np.float32), np.zeros((1, 4, 9, 8), np.float32)[:, :, :0]):
            tensor = _dlpack.borrow("past", empty, _streams.Stream(None), written=False)
            tensor.address_as("float32", shape)
            with self.assertRaisesRegex(hone.BadInputError, "must be float32"):
                tensor.address_as("float32", (1, 4, 1, 8))

    def test_a_tensor_that_is_shared_only_as_a_copy_may_be_read_and_not_written(self):
        array = np.ones(3, np.uint8)

        def export(max_version, copy):
            if copy is False:
                raise BufferError("it would be a copy")
            return array.__dlpack__()

        copied = SimpleNamespace(__dlpack__=export, __dlpack_device__=array.__dlpack_device__)
        on = _streams.Stream(None)
        read = _dlpack.borrow("mask", copied, on, written=False)
        self.assertEqual(read.address_as("uint8", (3,)), array.ctypes.data)
        with self.assertRaisesRegex(hone.BadInputError, "mask cannot be shared: it would be a"):
            _dlpack.borrow("mask", copied, on, written=True)

// Kernels and layers. Streams come as addresses.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "client/python/native/tensor.h"

namespace hone::python {
namespace {

using Kernel = Handle<hone_kernel, hone_kernel_free>;
using Layer = Handle<hone_layer, hone_layer_free>;

auto arguments(const nb::list& tensors) {
  return listed<hone_tensor>(
      tensors, [](nb::handle each) { return nb::cast<const Tensor&>(each).as_argument(); });
}

}  // namespace

void bind_launches(nb::module_& module) {
  module.def("is_being_captured", [](uintptr_t stream) {
    bool captured = false;
    without_gil([&] { captured = hone_python_is_being_captured(pointer(stream)) != 0; });
    return captured;
  });
  nb::class_<Tensor>(module, "Tensor")
      .def(nb::init<nb::str, nb::handle, bool>())
      .def("address_as",
           [](const Tensor& tensor, const char* type, const std::vector<int64_t>& shape) {
             return reinterpret_cast<uintptr_t>(tensor.address_as(type, shape));
           });
  module.def("exchange", exchange, nb::arg().none(), nb::arg("dictionaries"));
  nb::class_<Layer>(module, "Layer")
      .def("launch", [](const Layer& layer, const nb::list& tensors, uintptr_t stream) {
        call(hone_layer_launch, layer.get(), arguments(tensors).data(), tensors.size(),
             pointer(stream));
      });
  nb::class_<Kernel>(module, "Kernel")
      .def(nb::new_([](const Answer& answer, std::optional<int32_t> gpu, bool dependent) {
        const hone_load_options options{sizeof options, gpu ? &*gpu : nullptr, !dependent};
        return Kernel::from(hone_kernel_load, answer.get(), &options);
      }))
      .def("gpu", [](const Kernel& kernel) { return gpu_or_none(hone_kernel_gpu(kernel.get())); })
      .def("launch",
           [](const Kernel& kernel, const nb::list& tensors, uintptr_t stream) {
             const auto arrays = listed<hone_array>(
                 tensors, [](nb::handle each) { return nb::cast<const Tensor&>(each).as_array(); });
             call(hone_kernel_launch, kernel.get(), arrays.data(), tensors.size(), pointer(stream));
           })
      .def("pack", [](const Kernel& kernel, const nb::list& tensors, uintptr_t stream) {
        return Layer::from(hone_kernel_pack, kernel.get(), arguments(tensors).data(),
                           tensors.size(), pointer(stream));
      });
  bind_engines(module);
}

}  // namespace hone::python

// PyTorch's tensors, through DLPack's table of C functions.
#include "client/python/native/tensor.h"

namespace hone::python {
namespace {

/// Version 1 of the table. A function gives 0, or else sets Python's error.
struct ExchangeTable {
  uint32_t major, minor;
  const void* earlier_table;
  std::array<const void*, 3> owning_functions;
  int (*view_of)(PyObject* tensor, nb::dlpack::dltensor* view);
  int (*current_stream)(int32_t device_type, int32_t device, void** stream);
};

/// Null for any type but torch.Tensor itself: a view does not say whether it may be written, and a
/// subclass may not hold its own data.
const ExchangeTable* table_for(nb::handle type) {
  static nb::handle known;
  static const ExchangeTable* table = nullptr;
  if (type.is(known)) return table;
  if (known.is_valid()) return nullptr;
  const nb::handle torch = PyDict_GetItemString(PyImport_GetModuleDict(), "torch");
  if (!torch.is_valid() || !type.is(nb::getattr(torch, "Tensor", nb::none()))) return nullptr;
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  constexpr const char* kName = "dlpack_exchange_api";
  if (PyCapsule_IsValid(capsule.ptr(), kName) == 0) return nullptr;
  const auto* found = static_cast<const ExchangeTable*>(PyCapsule_GetPointer(capsule.ptr(), kName));
  if (found->major != 1 || found->view_of == nullptr) return nullptr;
  known = type.inc_ref();
  return table = found;
}

bool needs_gradient(nb::handle tensor) {
  static const nb::handle name = PyUnicode_InternFromString("requires_grad");
  return nb::getattr(tensor, name).is(Py_True);
}

/// PyTorch has yet to apply its sign, of which DLPack says nothing.
bool is_negated(nb::handle tensor) {
  static const nb::handle name = PyUnicode_InternFromString("is_neg");
  return tensor.attr(name)().is(Py_True);
}

/// The slow way then says what is wrong.
nb::object declined() {
  PyErr_Clear();
  return nb::none();
}

}  // namespace

nb::object exchange(nb::handle gpu, const nb::args& dictionaries) {
  const int32_t kind = gpu.is_none() ? nb::device::cpu::value : nb::device::cuda::value;
  const int32_t ordinal = gpu.is_none() ? 0 : nb::cast<int32_t>(gpu);
  const ExchangeTable* table = nullptr;
  nb::list tensors;
  for (const nb::handle dictionary : dictionaries) {
    if (!nb::isinstance<nb::dict>(dictionary)) return declined();
    for (const auto [name, tensor] : nb::borrow<nb::dict>(dictionary)) {
      table = table_for(tensor.type());
      nb::dlpack::dltensor view;
      if (table == nullptr || needs_gradient(tensor) || is_negated(tensor) ||
          table->view_of(tensor.ptr(), &view) != 0 || view.device.device_type != kind ||
          (!gpu.is_none() && view.device.device_id != ordinal)) {
        return declined();
      }
      tensors.append(Tensor(nb::cast<nb::str>(name), tensor, view));
    }
  }
  void* stream = nullptr;
  if (table == nullptr || (!gpu.is_none() && table->current_stream(kind, ordinal, &stream) != 0)) {
    return declined();
  }
  return nb::make_tuple(tensors, reinterpret_cast<uintptr_t>(stream));
}

}  // namespace hone::python

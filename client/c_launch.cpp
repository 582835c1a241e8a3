// The C functions that load, pack and launch.
#include "client/c_boundary.h"
#include "client/loaded_kernel.h"
#include "workload/wire.h"

struct hone_kernel {
  std::shared_ptr<const hone::LoadedKernel> loaded;
  hone::GpuOwner owner{loaded->gpu()};
};

struct hone_layer {
  hone::PackedLayer packed;
  hone::GpuOwner owner;
};

namespace hone {
namespace {

std::span<const hone_tensor> tensor_list(const hone_tensor* tensors, size_t count) {
  if (count == 0) return {};
  return {&required(tensors, "the list of tensors"), count};
}

std::shared_ptr<const LoadedKernel> load_answer(const hone_answer& answer,
                                                const hone_load_options& options) {
  const hone_answer_info& info = answer.info;
  if (info.found == 0) fail(ErrorKind::kNotFound, "there is no kernel to load: {}", info.message);
  if (!answer.signature) bad_input("the answer was asked for without its recipe");
  return std::make_shared<const LoadedKernel>(
      parse_artifact(answer.recipe), answer.workload.signature(),
      KernelOrigin{info.device, info.toolchain, answer.open_vendor},
      options.gpu != nullptr ? std::optional(*options.gpu) : std::nullopt,
      options.no_dependent_launch == 0);
}

}  // namespace
}  // namespace hone

hone_status hone_kernel_load(const hone_answer* answer, const hone_load_options* options,
                             hone_kernel** kernel) {
  return hone::as_status([&] {
    hone_kernel*& result = hone::required(kernel, "kernel");
    result = new hone_kernel{
        hone::load_answer(hone::required(answer, "answer"), hone::read_options(options))};
  });
}

int32_t hone_kernel_gpu(const hone_kernel* kernel) {
  return kernel == nullptr ? -1 : kernel->loaded->gpu();
}

void hone_kernel_free(hone_kernel* kernel) {
  if (kernel != nullptr && kernel->owner.is_this_process()) hone::release(kernel);
}

hone_status hone_kernel_pack(const hone_kernel* kernel, const hone_tensor* constants, size_t count,
                             void* stream, hone_layer** layer) {
  return hone::as_status([&] {
    hone_layer*& result = hone::required(layer, "layer");
    hone::required(kernel, "kernel").owner.check();
    result = new hone_layer{{kernel->loaded, hone::tensor_list(constants, count), stream},
                            kernel->owner};
  });
}

hone_status hone_layer_launch(const hone_layer* layer, const hone_tensor* arguments, size_t count,
                              void* stream) {
  return hone::as_status([&] {
    hone::required(layer, "layer").owner.check();
    layer->packed.launch(hone::tensor_list(arguments, count), stream);
  });
}

hone_status hone_kernel_launch(const hone_kernel* kernel, const hone_array* arrays, size_t count,
                               void* stream) {
  return hone::as_status([&] {
    hone::required(kernel, "kernel").owner.check();
    kernel->loaded->launch({&hone::required(arrays, "arrays"), count}, stream);
  });
}

void hone_layer_free(hone_layer* layer) {
  if (layer != nullptr && layer->owner.is_this_process()) hone::release(layer);
}

/// For the Python package alone, so no header has it.
extern "C" int32_t hone_python_is_being_captured(void* stream) {
  bool captured = false;
  hone::as_status([&] { captured = hone::is_being_captured(stream); });
  return captured ? 1 : 0;
}

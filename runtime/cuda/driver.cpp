#include "runtime/cuda/driver.h"

#include "common/error.h"
#include "runtime/libraries.h"

namespace hone {
namespace {

std::string describe_cuda_error(const CudaDriver& driver, CUresult result) {
  const char* name = nullptr;
  const char* meaning = nullptr;
  driver.cuGetErrorName(result, &name);
  driver.cuGetErrorString(result, &meaning);
  if (name == nullptr || meaning == nullptr) {
    return fmt::format("CUDA error {}", static_cast<int>(result));
  }
  return fmt::format("{} ({})", meaning, name);
}

CudaDriver open_cuda_driver() {
  const SharedLibrary& library = require_library(Library::kDriver);
  CudaDriver driver;
#define HONE_FIND_CALL(function) driver.function = HONE_SYMBOL(library, function);
  HONE_DRIVER_CALLS(HONE_FIND_CALL)
#undef HONE_FIND_CALL
  // The header asks for a version that drivers before 12.8 lack. The first takes the same
  // arguments.
  driver.cuEventElapsedTime =
      reinterpret_cast<decltype(driver.cuEventElapsedTime)>(library.require("cuEventElapsedTime"));
  driver.stream_capture_info = reinterpret_cast<decltype(driver.stream_capture_info)>(
      library.require("cuStreamGetCaptureInfo_v2"));

  if (const CUresult result = driver.cuInit(0); result != CUDA_SUCCESS) {
    fail(ErrorKind::kUnavailable, "the CUDA driver did not start: {}",
         describe_cuda_error(driver, result));
  }
  driver.cuDriverGetVersion(&driver.version);
  return driver;
}

}  // namespace

const CudaDriver& cuda() {
  static const CudaDriver driver = open_cuda_driver();
  return driver;
}

void check_cuda(CUresult result, std::string_view what) {
  if (result == CUDA_SUCCESS) return;
  const bool lacking = result == CUDA_ERROR_OUT_OF_MEMORY || result == CUDA_ERROR_NO_DEVICE ||
                       result == CUDA_ERROR_DEVICE_UNAVAILABLE ||
                       result == CUDA_ERROR_ECC_UNCORRECTABLE;
  fail(lacking ? ErrorKind::kUnavailable : ErrorKind::kFailed, "{}: {}", what,
       describe_cuda_error(cuda(), result));
}

std::string sticky_cuda_error() {
  const CUresult result = cuda().cuStreamQuery(CU_STREAM_PER_THREAD);
  if (result == CUDA_SUCCESS || result == CUDA_ERROR_NOT_READY) return {};
  return describe_cuda_error(cuda(), result);
}

int device_attribute(CUdevice device, CUdevice_attribute attribute) {
  int value = 0;
  HONE_CUDA(cuDeviceGetAttribute, &value, attribute, device);
  return value;
}

}  // namespace hone

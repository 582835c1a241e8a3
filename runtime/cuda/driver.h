// The CUDA driver, opened at run time.
#pragma once

#include <cuda.h>

#include <string>
#include <string_view>

namespace hone {

// clang-format off
#define HONE_DRIVER_CALLS(X)                                                                       \
  X(cuInit) X(cuDriverGetVersion) X(cuGetErrorName) X(cuGetErrorString)                            \
  X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) X(cuDeviceGetUuid) X(cuDeviceTotalMem)     \
  X(cuDeviceGetAttribute) X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease)                 \
  X(cuCtxSetCurrent) X(cuCtxGetCurrent) X(cuCtxGetDevice) X(cuPointerGetAttribute)                 \
  X(cuMemAlloc) X(cuMemFree) X(cuMemsetD8Async) X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync)          \
  X(cuMemGetAllocationGranularity) X(cuMemAddressReserve) X(cuMemAddressFree) X(cuMemCreate)       \
  X(cuMemRelease) X(cuMemMap) X(cuMemUnmap) X(cuMemSetAccess)                                      \
  X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) X(cuFuncGetAttribute)               \
  X(cuFuncSetAttribute) X(cuLaunchKernelEx) X(cuTensorMapEncodeTiled) X(cuTensorMapEncodeIm2col)   \
  X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamSynchronize) X(cuStreamQuery)                     \
  X(cuStreamBeginCapture) X(cuStreamEndCapture)                                                    \
  X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventQuery)                              \
  X(cuGraphInstantiateWithFlags) X(cuGraphUpload) X(cuGraphLaunch) X(cuGraphDestroy)               \
  X(cuGraphExecDestroy) X(cuMemcpyAsync) X(cuModuleGetGlobal) X(cuStreamIsCapturing) X(cuPointerGetAttributes)          \
  X(cuGraphKernelNodeGetParams) X(cuGraphExecKernelNodeSetParams)
// clang-format on

struct CudaDriver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is the name that is declared.
#define HONE_DECLARE_CALL(function) decltype(&::function) function = nullptr;
  HONE_DRIVER_CALLS(HONE_DECLARE_CALL)
  HONE_DECLARE_CALL(cuEventElapsedTime)
#undef HONE_DECLARE_CALL
  /// Its second version, which every driver has, whatever the header asks for.
  CUresult (*stream_capture_info)(CUstream, CUstreamCaptureStatus*, cuuint64_t* id, CUgraph*,
                                  const CUgraphNode** last_nodes, size_t* count) = nullptr;
  int version = 0;
};

/// Initialised, with no context. Throws kUnavailable if there is no driver or no GPU.
const CudaDriver& cuda();

/// Throws unless `result` is success: kUnavailable if memory or the device is lacking, which says
/// nothing about a kernel, and otherwise kFailed.
void check_cuda(CUresult result, std::string_view what);

/// The error that has spoilt the current context for good, or an empty string.
std::string sticky_cuda_error();

int device_attribute(CUdevice device, CUdevice_attribute attribute);

}  // namespace hone

/// Makes a driver call and checks its result.
#define HONE_CUDA(function, ...) ::hone::check_cuda(::hone::cuda().function(__VA_ARGS__), #function)

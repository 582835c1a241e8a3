#include "runtime/cuda/resources.h"

#include "common/arithmetic.h"
#include "common/error.h"

namespace hone {

CudaOwner<CUstream> make_stream() {
  CUstream stream = nullptr;
  HONE_CUDA(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  return CudaOwner<CUstream>(stream);
}

CudaOwner<CUevent> make_event() {
  CUevent event = nullptr;
  HONE_CUDA(cuEventCreate, &event, CU_EVENT_DEFAULT);
  return CudaOwner<CUevent>(event);
}

CudaOwner<CUmodule> load_module(const std::string& binary) {
  CUmodule module = nullptr;
  HONE_CUDA(cuModuleLoadData, &module, binary.c_str());
  return CudaOwner<CUmodule>(module);
}

CUfunction find_function(CUmodule module, const std::string& entry) {
  CUfunction function = nullptr;
  check_cuda(cuda().cuModuleGetFunction(&function, module, entry.c_str()),
             fmt::format("finding the kernel \"{}\"", entry));
  return function;
}

CudaOwner<CUgraph> capture(CUstream stream, const std::function<void()>& enqueue) {
  CUgraph graph = nullptr;
  HONE_CUDA(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  try {
    enqueue();
  } catch (...) {
    if (cuda().cuStreamEndCapture(stream, &graph) == CUDA_SUCCESS) CudaRelease{}(graph);
    throw;
  }
  HONE_CUDA(cuStreamEndCapture, stream, &graph);
  return CudaOwner<CUgraph>(graph);
}

CudaOwner<CUgraphExec> instantiate(CUgraph graph, CUstream stream) {
  CUgraphExec executable = nullptr;
  HONE_CUDA(cuGraphInstantiateWithFlags, &executable, graph, 0);
  CudaOwner<CUgraphExec> result(executable);
  HONE_CUDA(cuGraphUpload, executable, stream);
  return result;
}

CudaOwner<CUgraphExec> capture_graph(CUstream stream, const std::function<void()>& enqueue) {
  return instantiate(capture(stream, enqueue).get(), stream);
}

bool is_capturing(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return cuda().cuStreamIsCapturing(stream, &status) == CUDA_SUCCESS &&
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

CudaContext::CudaContext(int ordinal) {
  HONE_CUDA(cuDeviceGet, &device_, ordinal);
  HONE_CUDA(cuDevicePrimaryCtxRetain, &context_, device_);
  make_current();
}

CudaContext::~CudaContext() { cuda().cuDevicePrimaryCtxRelease(device_); }

void CudaContext::make_current() const { HONE_CUDA(cuCtxSetCurrent, context_); }

DeviceMemory::DeviceMemory(int64_t bytes) {
  check_cuda(cuda().cuMemAlloc(&address_, static_cast<size_t>(bytes)),
             fmt::format("allocating {} bytes on the GPU", bytes));
}

DeviceMemory::~DeviceMemory() { cuda().cuMemFree(address_); }

FencedDeviceMemory::FencedDeviceMemory(CUdevice device, int64_t bytes) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = device;
  size_t page = 0;
  HONE_CUDA(cuMemGetAllocationGranularity, &page, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  const auto size = static_cast<size_t>(round_up(bytes, static_cast<int64_t>(page)));

  HONE_CUDA(cuMemAddressReserve, &base_, size + page, 0, 0, 0);
  reserved_bytes_ = size + page;
  try {
    CUmemGenericAllocationHandle pages = 0;
    HONE_CUDA(cuMemCreate, &pages, size, &properties, 0);
    const CUresult mapped = cuda().cuMemMap(base_, size, 0, pages, 0);
    cuda().cuMemRelease(pages);  // The mapping keeps them.
    check_cuda(mapped, "cuMemMap");
    mapped_bytes_ = size;
    const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    HONE_CUDA(cuMemSetAccess, base_, size, &access, 1);
  } catch (...) {
    release();
    throw;
  }
}

void FencedDeviceMemory::release() {
  if (mapped_bytes_ != 0) cuda().cuMemUnmap(base_, mapped_bytes_);
  cuda().cuMemAddressFree(base_, reserved_bytes_);
}

}  // namespace hone

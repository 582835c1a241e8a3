// What the tasks' host code shares. Each function returns null, or a message.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include "arguments.h"

namespace hone_export {

inline const char* failure(cudaError_t error) {
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

struct LaunchShape {
  dim3 grid, block, cluster;
  int shared_bytes;
  bool dependent_launch;

  unsigned cluster_blocks() const { return cluster.x * cluster.y * cluster.z; }
};

inline LaunchShape with_grid(LaunchShape shape, unsigned dim3::*axis, long long blocks) {
  shape.grid.*axis = static_cast<unsigned>(blocks);
  return shape;
}

/// Asks, on the current device, for what a kernel needs beyond the defaults.
template <class Kernel>
const char* prepare(Kernel* kernel, const LaunchShape& shape) {
  const void* function = reinterpret_cast<const void*>(kernel);
  cudaFuncAttributes attributes;
  HONE_TRY(failure(cudaFuncGetAttributes(&attributes, function)));
  if (shape.shared_bytes > attributes.maxDynamicSharedSizeBytes) {
    HONE_TRY(failure(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                          shape.shared_bytes)));
  }
  if (shape.cluster_blocks() <= 8) return nullptr;
  return failure(cudaFuncSetAttribute(function, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
}

template <class Kernel, class... Arguments>
const char* launch(Kernel* kernel, const LaunchShape& shape, void* stream,
                   const Arguments&... arguments) {
  cudaLaunchAttribute attributes[2] = {};
  cudaLaunchConfig_t config = {};
  config.gridDim = shape.grid;
  config.blockDim = shape.block;
  config.dynamicSmemBytes = shape.shared_bytes;
  config.stream = static_cast<cudaStream_t>(stream);
  config.attrs = attributes;
  if (shape.cluster_blocks() != 1) {
    cudaLaunchAttribute& cluster = attributes[config.numAttrs++];
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim.x = shape.cluster.x;
    cluster.val.clusterDim.y = shape.cluster.y;
    cluster.val.clusterDim.z = shape.cluster.z;
  }
  if (shape.dependent_launch) {
    cudaLaunchAttribute& dependent = attributes[config.numAttrs++];
    dependent.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    dependent.val.programmaticStreamSerializationAllowed = 1;
  }
  void* values[] = {const_cast<void*>(static_cast<const void*>(&arguments))...};
  return failure(cudaLaunchKernelExC(&config, reinterpret_cast<const void*>(kernel), values));
}

inline const char* clear(void* address, size_t bytes, void* stream) {
  return failure(cudaMemsetAsync(address, 0, bytes, static_cast<cudaStream_t>(stream)));
}

inline const char* finish(void* stream) {
  return failure(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)));
}

/// Innermost axis first.
struct MapShape {
  size_t offset_bytes;
  int data_type, element_bytes;
  cuuint32_t rank;
  cuuint64_t extents[5], stride_bytes[5];
  cuuint32_t element_strides[5], box[5];
  CUtensorMapSwizzle swizzle;
  bool im2col;
  int lower_corner[3], upper_corner[3];
};

/// Finding it through the runtime spares linking the driver's library.
template <class Function>
Function* driver_function(const char* name) {
  void* found = nullptr;
#if CUDART_VERSION >= 12050
  cudaGetDriverEntryPointByVersion(name, &found, 12000, cudaEnableDefault, nullptr);
#else
  cudaGetDriverEntryPoint(name, &found, cudaEnableDefault, nullptr);
#endif
  return reinterpret_cast<Function*>(found);
}

inline const char* encode(CUtensorMap& map, const void* buffer, const MapShape& shape) {
  static const auto tiled =
      driver_function<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
  static const auto im2col =
      driver_function<decltype(cuTensorMapEncodeIm2col)>("cuTensorMapEncodeIm2col");
  if (tiled == nullptr || im2col == nullptr) return "the driver cannot encode a tensor map";
  void* address = static_cast<char*>(const_cast<void*>(buffer)) + shape.offset_bytes;
  const auto type = static_cast<CUtensorMapDataType>(shape.data_type);
  const CUresult result =
      shape.im2col
          ? im2col(&map, type, shape.rank, address, shape.extents, shape.stride_bytes,
                   shape.lower_corner, shape.upper_corner, shape.box[0], shape.box[1],
                   shape.element_strides, CU_TENSOR_MAP_INTERLEAVE_NONE, shape.swizzle,
                   CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE)
          : tiled(&map, type, shape.rank, address, shape.extents, shape.stride_bytes, shape.box,
                  shape.element_strides, CU_TENSOR_MAP_INTERLEAVE_NONE, shape.swizzle,
                  CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (result != CUDA_SUCCESS) return "the driver refused a tensor map";

  // Drivers up to 13.1 set a bit that can make the copy engine fault on a small tensor.
  cuuint64_t bytes = shape.extents[0] * shape.element_bytes;
  for (cuuint32_t i = 1; i < shape.rank; ++i) {
    bytes += (shape.extents[i] - 1) * shape.stride_bytes[i - 1];
  }
  int driver = 0;
  HONE_TRY(failure(cudaDriverGetVersion(&driver)));
  if (driver <= 13010 && bytes < 128 * 1024) map.opaque[1] &= ~(cuuint64_t{1} << 21);
  return nullptr;
}

}  // namespace hone_export

#include "runtime/program.h"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "common/error.h"
#include "runtime/cuda/arguments.h"
#include "runtime/cuda/resources.h"

namespace hone {
namespace {

constexpr int64_t kPortableClusterBlocks = 8;

int64_t cluster_blocks(const Kernel& kernel) {
  return kernel.cluster[0] * kernel.cluster[1] * kernel.cluster[2];
}

/// Refuses what the driver's 32 bits would quietly cut.
unsigned launch_extent(int64_t value) {
  if (value < 0 || value > std::numeric_limits<int>::max()) {
    bad_input("{} is too large or too small for a launch", value);
  }
  return static_cast<unsigned>(value);
}

int function_attribute(CUfunction function, CUfunction_attribute attribute) {
  int value = 0;
  HONE_CUDA(cuFuncGetAttribute, &value, attribute, function);
  return value;
}

bool device_has_dependent_launch() {
  CUdevice device = 0;
  HONE_CUDA(cuCtxGetDevice, &device);
  return device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) >= 9;
}

/// A multiprocessor divides its memory into L1 cache and shared memory only while it is empty, so
/// the next kernel can start beside this one only if that asked for enough for both. Otherwise the
/// next one's blocks pile up where this one ends first. These lose little by asking for all: TMA
/// goes round the cache, and threads that all run at once have little to keep in it.
bool leaves_room_for_others(const Kernel& kernel) {
  constexpr int64_t kFewThreads = 1 << 17;
  const auto is_map = [](const Argument& each) { return std::holds_alternative<TensorMap>(each); };
  return kernel.dependent_launch && (kernel.grid[0] * kernel.block[0] <= kFewThreads ||
                                     std::ranges::any_of(kernel.arguments, is_map));
}

class CudaProgram : public LoadedProgram {
 public:
  CudaProgram(const Recipe& recipe, bool dependent_launch)
      : module_(load_module(recipe.binary)),
        dependent_launch_(dependent_launch && device_has_dependent_launch()) {
    for (const Kernel& kernel : recipe.pack) add(kernel);
    for (const Kernel& kernel : recipe.launch) add(kernel);
  }

  void run(const Kernel& kernel, const DeviceAddresses& addresses, void* stream) const override {
    for (const SymbolCopy& copy : kernel.symbols) {
      HONE_CUDA(cuMemcpyAsync, symbols_.at(copy.symbol),
                addresses.at(static_cast<size_t>(copy.buffer)), static_cast<size_t>(copy.bytes),
                static_cast<CUstream>(stream));
    }
    KernelArguments arguments(kernel, addresses);
    std::vector<CUlaunchAttribute> attributes = launch_attributes(kernel);
    const CUlaunchConfig config{.gridDimX = launch_extent(kernel.grid[0]),
                                .gridDimY = launch_extent(kernel.grid[1]),
                                .gridDimZ = launch_extent(kernel.grid[2]),
                                .blockDimX = launch_extent(kernel.block[0]),
                                .blockDimY = launch_extent(kernel.block[1]),
                                .blockDimZ = launch_extent(kernel.block[2]),
                                .sharedMemBytes = launch_extent(kernel.shared_bytes),
                                .hStream = static_cast<CUstream>(stream),
                                .attrs = attributes.data(),
                                .numAttrs = static_cast<unsigned>(attributes.size())};
    HONE_CUDA(cuLaunchKernelEx, &config, functions_.at(kernel.entry), arguments.pointers(),
              nullptr);
  }

  KernelResources resources(const Kernel& kernel) const override {
    CUfunction function = functions_.at(kernel.entry);
    return {function_attribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS),
            function_attribute(function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
            function_attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)};
  }

 private:
  void add(const Kernel& kernel) {
    CUfunction function = find_function(module_.get(), kernel.entry);
    functions_[kernel.entry] = function;
    for (const SymbolCopy& copy : kernel.symbols) {
      size_t bytes = 0;
      check_cuda(cuda().cuModuleGetGlobal(&symbols_[copy.symbol], &bytes, module_.get(),
                                          copy.symbol.c_str()),
                 "finding the __constant__ array " + copy.symbol);
      if (std::cmp_less(bytes, copy.bytes))
        bad_input("{} has {} bytes, and its argument {}", copy.symbol, bytes, copy.bytes);
    }
    if (dependent_launch_ && leaves_room_for_others(kernel)) {
      HONE_CUDA(cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                CU_SHAREDMEM_CARVEOUT_MAX_SHARED);
    }
    constexpr auto kSharedLimit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    if (kernel.shared_bytes > function_attribute(function, kSharedLimit)) {
      const auto bytes = static_cast<int>(launch_extent(kernel.shared_bytes));
      check_cuda(cuda().cuFuncSetAttribute(function, kSharedLimit, bytes),
                 fmt::format("asking for {} bytes of shared memory", bytes));
    }
    if (cluster_blocks(kernel) > kPortableClusterBlocks) {
      HONE_CUDA(cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
                1);
    }
  }

  std::vector<CUlaunchAttribute> launch_attributes(const Kernel& kernel) const {
    std::vector<CUlaunchAttribute> attributes;
    if (cluster_blocks(kernel) != 1) {
      CUlaunchAttribute& cluster = attributes.emplace_back();
      cluster.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
      cluster.value.clusterDim.x = launch_extent(kernel.cluster[0]);
      cluster.value.clusterDim.y = launch_extent(kernel.cluster[1]);
      cluster.value.clusterDim.z = launch_extent(kernel.cluster[2]);
    }
    if (kernel.dependent_launch && dependent_launch_) {
      CUlaunchAttribute& dependent = attributes.emplace_back();
      dependent.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
      dependent.value.programmaticStreamSerializationAllowed = 1;
    }
    return attributes;
  }

  CudaOwner<CUmodule> module_;
  bool dependent_launch_;
  std::map<std::string, CUfunction> functions_;
  std::map<std::string, CUdeviceptr> symbols_;
};

}  // namespace

std::unique_ptr<LoadedProgram> load_cuda_program(const Recipe& recipe, bool dependent_launch) {
  if (recipe.least_driver > cuda().version) {
    fail(ErrorKind::kFailed, "the recipe needs driver version {}, and this one is {}",
         recipe.least_driver, cuda().version);
  }
  return std::make_unique<CudaProgram>(recipe, dependent_launch);
}

}  // namespace hone

// device_buffers MODEL DATABASE FOLDER
// Runs a float model of one input twice through the C++ class, on a stream of its own: from in0 to
// out0 in buffers that it allocates, and from in1 to out1 in the engine's. The files are raw.
#include <cuda_runtime.h>
#include <hone/engine.h>

#include <fstream>
#include <iterator>

namespace {

void check(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

size_t bytes_of(const hone_port& port) {
  size_t bytes = sizeof(float);
  for (size_t axis = 0; axis < port.rank; ++axis) bytes *= port.shape[axis];
  return bytes;
}

void upload(const std::string& path, void* to, cudaStream_t stream) {
  std::ifstream file(path, std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  check(cudaMemcpyAsync(to, bytes.data(), bytes.size(), cudaMemcpyHostToDevice, stream));
}

void download(const void* from, size_t size, const std::string& path) {
  std::string bytes(size, 0);
  check(cudaMemcpy(bytes.data(), from, size, cudaMemcpyDeviceToHost));
  std::ofstream(path, std::ios::binary) << bytes;
}

}  // namespace

int main(int, char** arguments) {
  const hone_client_options records{sizeof records, nullptr, arguments[2]};
  const hone::client::Engine engine(arguments[1], {0, &records, "cuda"});
  const hone_port &input = engine.info().inputs[0], &output = engine.info().outputs[0];
  const std::string folder = arguments[3];
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  void *x = nullptr, *y = nullptr;
  check(cudaMalloc(&x, bytes_of(input)));
  check(cudaMalloc(&y, bytes_of(output)));

  upload(folder + "/in0", x, stream);
  engine.launch({x}, {y}, stream);
  upload(folder + "/in1", input.data, stream);
  engine.launch({}, {}, stream);
  engine.finish(stream);
  download(y, bytes_of(output), folder + "/out0");
  download(output.data, bytes_of(output), folder + "/out1");
}

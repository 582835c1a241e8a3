#include "tunectl/flags/tensorflow_model.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "common/error.h"
#include "common/text.h"
#include "graph/sources/file.h"
#include "graph/sources/format.h"

namespace hone {

std::string_view converter_file(std::string_view path);

bool TensorFlowModel::is_at(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::exists(path / "saved_model.pb", error)) return true;
  return std::filesystem::is_regular_file(path, error) && is_tensorflow(SourceFile(path).start());
}

TensorFlowModel::TensorFlowModel(const std::filesystem::path& path,
                                 std::span<const std::string> inputs)
    : onnx_file_(folder_.path() / (path.has_filename() ? path.filename() : "model")) {
  const std::filesystem::path script = folder_.path() / ".convert.py";
  const std::filesystem::path log = folder_.path() / ".log";
  std::ofstream(script) << converter_file("flags/from_tensorflow.py");
  const char* python = std::getenv("HONE_PYTHON");
  std::vector<std::string> command{python != nullptr ? python : "python3", script, path,
                                   onnx_file_};
  command.insert(command.end(), inputs.begin(), inputs.end());

  // TensorFlow prints much, and would take the GPU's memory. The script's last line is the cause.
  const Descriptor output(open(log.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  const SpawnOptions options{
      .descriptors = {{output.get(), STDOUT_FILENO}, {output.get(), STDERR_FILENO}},
      .variables = {"CUDA_VISIBLE_DEVICES="}};
  const int status = ChildProcess(command, options).wait();
  if (status == 0) return;
  const std::string printed(trim(file_contents(log).value_or("")));
  bad_input("cannot convert \"{}\" from TensorFlow: {}", clean_text(path.string(), 400),
            WIFEXITED(status) ? clean_text(printed.substr(printed.rfind('\n') + 1), 1000)
                              : command[0] + " " + describe_status(status));
}

}  // namespace hone

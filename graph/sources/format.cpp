#include "graph/sources/format.h"

#include <algorithm>
#include <regex>

#include "common/error.h"
#include "common/text.h"
#include "graph/sources/lines.h"
#include "graph/sources/lists.h"

namespace hone {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kFromTorch =
    "load it in PyTorch and run torch.onnx.export(model, (example_input,), \"model.onnx\")";
constexpr std::string_view kFromKeras =
    "convert it with python -m tf2onnx.convert --keras FILE --output model.onnx";
constexpr std::string_view kFromGraphDef =
    "convert it with python -m tf2onnx.convert --graphdef FILE --inputs INPUT:0 --outputs OUTPUT:0 "
    "--output model.onnx";
constexpr std::string_view kFromSaved =
    "convert it with python -m tf2onnx.convert --saved-model FOLDER --output model.onnx";

struct FileMark {
  size_t offset;
  std::string_view bytes, what, advice;
};

constexpr FileMark kFileMarks[] = {
    {30, "metadata.json", "a Keras archive", kFromKeras},
    {0, "PK\3\4", "a zip archive, such as a PyTorch checkpoint", kFromTorch},
    {0, "\x89HDF", "a TensorFlow Keras .h5 file", kFromKeras},
    {4, "TFL3", "a TensorFlow Lite model",
     "convert it with python -m tf2onnx.convert --tflite FILE --output model.onnx"},
    {0, "\x08\x01\x12", "a TensorFlow SavedModel .pb", kFromSaved},
    {8, "{\"", "a safetensors checkpoint, with no graph", kFromTorch},
    {0, "\x80\2", "a pickle, such as a PyTorch checkpoint", kFromTorch},
    {0, "\x80\3", "a pickle, such as a PyTorch checkpoint", kFromTorch},
    {0, "\x80\4", "a pickle, such as a PyTorch checkpoint", kFromTorch},
    {0, "\x80\5", "a pickle, such as a PyTorch checkpoint", kFromTorch},
    {0, "\n", "a TensorFlow graph .pb", kFromGraphDef},
    {0, "GGUF", "a GGUF checkpoint, with no graph", kFromTorch},
    {4, "ORTM", "in ONNX Runtime's own format", "name the .onnx file that it was made from"},
    {0, "\x89HONE", "a saved engine", "name its model, or use `tunectl inspect` or `tunectl run`"},
    {0, "\x1f\x8b", "compressed with gzip", "unpack it first"},
    {0, "\0\0\0\0\2\0\0\0"sv, "Darknet's weights", "name the .cfg file"},
    {0, "\0\0\0\0\1\0\0\0"sv, "Darknet's weights", "name the .cfg file"},
};

const FileMark* mark_of(std::string_view start) {
  for (const FileMark& mark : kFileMarks) {
    if (start.substr(std::min(start.size(), mark.offset)).starts_with(mark.bytes)) return &mark;
  }
  return nullptr;
}

/// How far down a title, a banner or damaged lines may push the first line that tells.
constexpr int kMostLinesBeforeContent = 100;

}  // namespace

bool is_text(std::string_view start) {
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) return true;
  // A crash can leave zeros, or a damaged record, at the head of a log.
  const std::string_view head = start.substr(0, 4096);
  if (!head.starts_with('\x08') && head.find("\n{\"input\": [") != std::string::npos) return true;
  return std::ranges::none_of(start.substr(0, 160), [](unsigned char byte) {
    return byte < 0x20 && std::isspace(byte) == 0 && byte != 0x1a;
  });
}

bool is_tensorflow(std::string_view start) {
  const FileMark* mark = is_text(start) ? nullptr : mark_of(start);
  return mark != nullptr && (mark->advice == kFromKeras || mark->advice == kFromGraphDef ||
                             mark->advice == kFromSaved);
}

void refuse_foreign_binary(std::string_view start) {
  if (const FileMark* mark = mark_of(start)) {
    bad_input("the file is {}, not an ONNX model; {}", mark->what, mark->advice);
  }
}

void refuse_meta_schedule(std::string_view line) {
  // A workload's number and a trace, or a hash and a module in base 64.
  static const std::regex kStart(R"(\[ *(\d+ *, *\[ *\[ *\[|"\d+" *, *"[A-Za-z0-9+/]))");
  const std::string start(line.substr(0, 60));
  if (!std::regex_search(start, kStart, std::regex_constants::match_continuous)) return;
  bad_input(
      "this is a MetaSchedule database, and Hone reads only AutoTVM's logs; name the model that it "
      "was tuned for");
}

TextFormat text_format(std::string_view text, const Operators& operators) {
  std::optional<Line> first;
  int count = 0;
  for (LineReader lines(text); const std::optional<Line> line = lines.next();) {
    const std::string start = lower_case(line->text.substr(0, 400));
    if (start.starts_with("version https://git-lfs")) {
      bad_input("the file is a Git LFS pointer, not the model; fetch it with git lfs pull");
    }
    if (start.starts_with("<!doctype") || start.starts_with("<html")) {
      bad_input("the file is a web page, not a model; download the raw file");
    }
    refuse_meta_schedule(line->text);
    if (start.starts_with("node {")) bad_input("the file is a TensorFlow graph; {}", kFromGraphDef);
    if (start.starts_with('{') && (line->text.find("\"result\"") != std::string::npos ||
                                   line->text.find("\"r\"") != std::string::npos ||
                                   start.find("\"input\"") != std::string::npos ||
                                   start.find("\"i\"") != std::string::npos)) {
      return TextFormat::kAutoTvm;
    }
    if (start.starts_with('[') && start.find(']') != std::string::npos &&
        trim(start.substr(1)).find_first_of("abcdefghijklmnopqrstuvwxyz") == 0) {
      return TextFormat::kDarknet;
    }
    if (start.starts_with(kFusionPrefix)) return TextFormat::kWorkloads;
    for (const OperatorType& type : operators.types) {
      if (start.starts_with(type.name) && start.find('=') != std::string::npos)
        return TextFormat::kWorkloads;
    }
    if (is_deepbench_header(line->text)) return TextFormat::kDeepBench;
    if (!first) first = line;
    if (++count == kMostLinesBeforeContent) break;
  }
  if (!first) bad_input("the file is empty, or holds only comments");
  bad_input(
      "the file is no ONNX model, Darknet cfg, list of workloads, DeepBench CSV with a header, or "
      "AutoTVM log; line {} is \"{}\"",
      first->number, clean_text(first->text, 80));
}

}  // namespace hone

#include "engine/executor/saved_file.h"

#include <array>
#include <fstream>
#include <memory>

#include "common/error.h"
#include "common/hash.h"
#include "common/text.h"

namespace hone::engine {
namespace {

constexpr std::string_view kMark = "\x89HONE\r\n\x1a";
constexpr int64_t kSealBytes = 64;
using CheckedSize = std::array<int64_t, 2>;  // Every host that CUDA runs on is little-endian.

std::string next_seal(const std::string& seal, std::string_view section) {
  return content_hash(seal + content_hash(section));
}

class SectionReader {
 public:
  struct Place {
    int64_t position = 0;
    std::string seal;
  };

  explicit SectionReader(const std::filesystem::path& path)
      : name_(clean_text(path.string(), 1024)), file_(path, std::ios::binary) {
    std::error_code error;
    size_ = static_cast<int64_t>(std::filesystem::file_size(path, error));
    if (error || !file_) {
      bad_input("cannot read {}: {}", name_, error ? error.message() : "it does not open");
    }
    if (!kMark.starts_with(take(std::min(size_, std::ssize(kMark))))) {
      bad_input("{} is not a saved engine, or its start is damaged", name_);
    }
  }

  const std::string& name() const { return name_; }
  const Place& place() const { return place_; }
  void go_to(const Place& place) {
    place_ = place;
    file_.seekg(place.position);
  }

  int64_t next_size() {
    CheckedSize size{};
    take(sizeof size).copy(reinterpret_cast<char*>(size.data()), sizeof size);
    if (size[0] != ~size[1]) refuse_damage();
    return size[0];
  }

  std::string next_section(int64_t size) {
    std::string bytes = take(size);
    place_.seal = next_seal(place_.seal, bytes);
    if (take(kSealBytes) != place_.seal) refuse_damage();
    return bytes;
  }

  /// So that a wrong length is found before anything is loaded.
  void check_rest_holds(const std::vector<int64_t>& sections) const {
    int64_t left = size_ - place_.position;
    for (const int64_t bytes : sections) {
      check_fits(bytes, left - kSealBytes);
      left -= bytes + kSealBytes;
    }
    if (left != 0) bad_input("{} is damaged: {} bytes follow its end", name_, left);
  }

  [[noreturn]] void refuse_damage() const {
    bad_input("{} is damaged; copy or build it again", name_);
  }

 private:
  void check_fits(int64_t count, int64_t left) const {
    if (count < 0) refuse_damage();
    if (count > left)
      bad_input("{} is cut short, at {} bytes; copy or build it again", name_, size_);
  }

  std::string take(int64_t count) {
    check_fits(count, size_ - place_.position);
    std::string bytes(count, '\0');
    if (!file_.read(bytes.data(), count)) bad_input("cannot read {} to its end", name_);
    place_.position += count;
    return bytes;
  }

  std::string name_;
  std::ifstream file_;
  int64_t size_ = 0;
  Place place_;
};

}  // namespace

const OutputKind kSavedEngine{"a saved engine",
                              [](std::string_view start) { return start.starts_with(kMark); }};

bool is_saved_engine(const std::filesystem::path& path) {
  if (path.extension() == ".hone") return true;
  std::error_code ignored;
  if (!is_regular_file(path, ignored)) return false;  // A look would eat the start of a pipe.
  std::string start(kMark.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == kMark;
}

void write_executable(const Executable& executable, const ByteSink& file) {
  std::string seal;
  const auto write_section = [&](std::string_view bytes) {
    file(bytes);
    file(seal = next_seal(seal, bytes));
  };
  const std::string description = executable.description.SerializeAsString();
  const CheckedSize size{std::ssize(description), ~std::ssize(description)};
  file(kMark);
  file({reinterpret_cast<const char*>(size.data()), sizeof size});
  write_section(description);
  executable.constants(write_section);
}

Executable read_executable(const std::filesystem::path& path) {
  const auto reader = std::make_shared<SectionReader>(path);
  v1::Executable description;
  if (!description.ParseFromString(reader->next_section(reader->next_size()))) {
    reader->refuse_damage();
  }
  if (description.version() > kExecutableVersion) {
    bad_input("{} is an engine of version {}, and this Hone reads up to {}; upgrade it",
              reader->name(), description.version(), kExecutableVersion);
  }
  if (description.programs().empty()) reader->refuse_damage();
  std::vector<int64_t> sizes;
  for (const v1::Executable::Block& block : description.blocks()) {
    if (block.kind() == v1::Executable::Block::KIND_CONSTANT) sizes.push_back(block.bytes());
  }
  reader->check_rest_holds(sizes);
  return {std::move(description),
          [reader, sizes, start = reader->place()](const ConstantSink& sink) {
            reader->go_to(start);
            for (const int64_t size : sizes) sink(reader->next_section(size));
          }};
}

}  // namespace hone::engine

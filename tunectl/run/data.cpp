#include "tunectl/run/data.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/error.h"
#include "common/suggestion.h"
#include "common/text.h"
#include "engine/npy.h"
#include "graph/limits.h"

namespace hone {

NamedArrays read_data_flags(const std::vector<std::string>& flags) {
  NamedArrays data;
  for (const std::string& flag : flags) {
    const size_t sign = flag.find('=');
    if (sign == std::string::npos) {
      bad_input("--data \"{}\" must look like NAME=FILE.npy", clean_text(flag, 200));
    }
    if (!data.emplace(short_name(flag.substr(0, sign)), engine::read_npy(flag.substr(sign + 1)))
             .second) {
      bad_input("--data gives \"{}\" twice", clean_text(flag.substr(0, sign), 200));
    }
  }
  return data;
}

void check_data_names(const std::vector<std::string>& names, const NamedArrays& data) {
  for (const auto& [name, array] : data) {
    if (std::ranges::count(names, name) != 0) continue;
    bad_input("the model has no input \"{}\"{}; its inputs are \"{}\"", clean_text(name, 200),
              did_you_mean(name, names),
              clean_text(fmt::to_string(fmt::join(names, "\", \"")), 600));
  }
}

std::vector<engine::Array> take_inputs(const std::vector<InputForm>& forms, bool any_extents,
                                       NamedArrays& data) {
  if (data.empty()) return {};
  std::vector<engine::Array> inputs;
  for (const auto& [name, type, shape] : forms) {
    auto given = data.extract(name);
    if (!given) bad_input("the input \"{0}\" has no data; pass --data {0}=FILE.npy", name);
    const Integers& own = given.mapped().shape;
    engine::check_like(given.mapped(), type,
                       any_extents && own.size() == shape.size() ? own : shape, name);
    inputs.push_back(std::move(given.mapped()));
  }
  return inputs;
}

std::vector<std::string> output_files(const std::vector<std::string>& names,
                                      const RunFlags& flags) {
  if (flags.folder.empty()) return {};
  constexpr size_t kMostStemBytes = 200;
  const std::filesystem::path folder = flags.folder;
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) bad_input("cannot make the folder {}: {}", flags.folder, error.message());
  std::vector<std::string> files;
  for (const std::string& name : names) {
    std::string stem = clean_text(name, kMostStemBytes);
    std::ranges::replace(stem, '/', '_');
    std::string file = folder / (stem + ".npy");
    for (int copy = 2; std::ranges::count(files, file) != 0; ++copy) {
      file = folder / fmt::format("{}-{}.npy", stem, copy);
    }
    engine::check_npy_output(file);
    for (const std::string& flag : flags.data) {
      if (!std::filesystem::equivalent(file, flag.substr(flag.find('=') + 1), error)) continue;
      bad_input("{} is an input, and an output would replace it; give -o another folder", file);
    }
    files.push_back(std::move(file));
  }
  return files;
}

}  // namespace hone

#include "kernel_file/toml_file.h"

#include <algorithm>

#include "authored/limits.h"
#include "common/text.h"
#include "kernel_file/code_files.h"
#include "kernel_file/python_list.h"
#include "kernel_file/toml_argument.h"

namespace hone::authored {
namespace {

const std::vector<std::string>& kernel_keys() {
  static const std::vector<std::string> keys{
      "name",  "source", "entry",        "reference", "implements", "applies",      "workloads",
      "grid",  "block",  "shared_bytes", "rules",     "sizes",      "knobs",        "arguments",
      "flops", "bytes",  "tolerance",    "include",   "flags",      "deterministic"};
  return keys;
}

toml::table parse_toml(std::string_view text, const Definition& definition) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    const size_t number = error.source().begin.line;
    const std::vector<std::string_view> lines = split(text, "\n");
    const std::string_view line = number - 1 < lines.size() ? lines[number - 1] : "";
    const auto has = [&](std::string_view part) { return line.find(part) != std::string::npos; };
    const char* advice = has("“") || has("”") || has("‘") ? "; use straight quotes"
                         : has("\\")                      ? "; write paths with /"
                         : has("=") && !has("\"") && !has("'")
                             ? "; text and expressions need quotes"
                             : "";
    bad_input("{}:{}: this is not TOML{} ({}):\n  {}", definition.file(), number, advice,
              clean_text(error.description(), 200), clean_text(line, 200));
  }
}

class TomlReader {
 public:
  TomlReader(const toml::table& root, std::filesystem::path folder, Definition& definition)
      : top_(definition, root, "the file"), folder_(std::move(folder)), kernel_(definition) {}

  void run() {
    top_.allow_only(kernel_keys());
    read_sizes_and_knobs();
    if (const toml::node* node = top_.find("implements"))
      *kernel_.mutable_implements() = top_.string(*node);
    for (const toml::node* item : TomlTable::items(top_.find("arguments"))) {
      read_toml_argument(top_, *item, kernel_keys(), folder_, kernel_);
    }
    *kernel_.mutable_name() = top_.string(top_.require("name"));
    const toml::node* entry = top_.find("entry");
    *kernel_.mutable_entry() = entry != nullptr ? top_.string(*entry) : kernel_.name();
    for (const auto& [key, list] : {std::pair{"grid", kernel_.mutable_grid()},
                                    {"block", kernel_.mutable_block()},
                                    {"rules", kernel_.mutable_rules()},
                                    {"applies", kernel_.mutable_applies()},
                                    {"workloads", kernel_.mutable_workloads()},
                                    {"flags", kernel_.mutable_flags()}}) {
      for (const toml::node* item : TomlTable::items(top_.find(key)))
        *list->Add() = top_.expression(*item);
    }
    if (const toml::node* node = top_.find("shared_bytes"))
      *kernel_.mutable_shared_bytes() = top_.expression(*node);
    if (const toml::node* node = top_.find("flops"))
      *kernel_.mutable_flops() = top_.expression(*node);
    if (const toml::node* node = top_.find("bytes"))
      *kernel_.mutable_bytes_moved() = top_.expression(*node);
    if (const toml::node* node = top_.find("deterministic"))
      kernel_.set_deterministic(top_.boolean(*node));
    if (const toml::node* node = top_.find("tolerance");
        node != nullptr && kernel_.has_implements()) {
      refuse_at(kernel_, TomlTable::at(*node), "with `implements`, the operator's own bounds hold");
    }
    read_sources();
  }

 private:
  std::vector<std::pair<Text, const toml::node*>> entries_of(const char* key) const {
    const toml::node* node = top_.find(key);
    if (node == nullptr) return {};
    auto entries = TomlTable(kernel_, *node, fmt::format("[{}]", key)).entries();
    for (const auto& [name, value] : entries) {
      const std::vector<const toml::node*> items = TomlTable::items(value);
      const bool is_text = !items.empty() && items.front()->is_string();
      if (!is_text || std::ranges::count(kernel_keys(), name.text()) == 0) continue;
      refuse_at(kernel_, name, "`{}` is read as part of [{}] here; move it above the first [table]",
                name.text(), key);
    }
    return entries;
  }

  void read_sizes_and_knobs() {
    for (const auto& [name, value] : entries_of("sizes")) {
      Definition::Size& size = *kernel_.add_sizes();
      *size.mutable_name() = name;
      size.set_value(top_.integer(*value));
    }
    // Their order is in the workload's key, and would otherwise change it to no purpose.
    std::ranges::sort(*kernel_.mutable_sizes(), {},
                      [](const auto& size) { return size.name().text(); });
    for (const auto& [name, list] : entries_of("knobs")) {
      std::vector<int64_t> values;
      if (const auto* python = list->as_string()) {
        top_.blame(*list, [&] { values = read_python_list(python->get()); });
      } else {
        for (const toml::node* item : TomlTable::items(list)) values.push_back(top_.integer(*item));
      }
      add_knob(kernel_, name, std::move(values));
    }
  }

  void read_sources() {
    std::vector<std::filesystem::path> includes;
    for (const toml::node* item : TomlTable::items(top_.find("include"))) {
      const Text folder = top_.string(*item);
      if (std::error_code ignored; !is_directory(folder_ / folder.text(), ignored)) {
        refuse_at(kernel_, folder, "there is no folder \"{}\"", clean_text(folder.text(), 200));
      }
      includes.emplace_back(folder.text());
    }
    const toml::node& source = top_.require("source");
    const std::filesystem::path name = top_.string(source).text();
    top_.blame(source, [&] {
      const std::string kind = lower_case(name.extension().string());
      kernel_.set_for_cpu(kind == ".cpp" || kind == ".cc" || kind == ".cxx" || kind == ".c");
      if (!kernel_.for_cpu() && kind != ".cu" && kind != ".cuh") {
        bad_input("the source's name must end in .cu, for a GPU, or in .cpp, for the CPU");
      }
      kernel_.set_source(
          with_c_linkage(read_code(folder_, name, includes), kernel_.entry().text()));
    });
    const toml::node* reference = top_.find("reference");
    if (reference == nullptr || !kernel_.reference().empty()) return;
    const std::string file = top_.string(*reference).text();
    top_.blame(*reference, [&] { kernel_.set_reference(read_code(folder_, file, includes)); });
  }

  TomlTable top_;
  std::filesystem::path folder_;
  Definition& kernel_;
};

}  // namespace

void read_toml_file(std::string_view text, const std::filesystem::path& folder,
                    Definition& definition) {
  const toml::table root = parse_toml(text, definition);
  TomlReader(root, folder, definition).run();
}

}  // namespace hone::authored

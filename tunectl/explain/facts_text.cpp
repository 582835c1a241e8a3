#include "tunectl/explain/facts_text.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "common/text.h"
#include "tunectl/print/task_cells.h"
#include "workload/config.h"

namespace hone {
namespace {

using nlohmann::ordered_json;

/// A fact as people read it: text without its quotes, anything else as JSON has it.
std::string fact(const ordered_json& facts, const char* name) {
  const ordered_json& value = facts.at(name);
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string labelled(std::string_view label, std::string_view text) {
  return fmt::format("  {:<12}{}\n", label,
                     fmt::join(split(trim(text), "\n"), fmt::format("\n{:14}", "")));
}

std::string extents_text(const ordered_json& extents) {
  return fmt::format("{}", fmt::join(extents.get<std::vector<int64_t>>(), "x"));
}

std::string speed_text(const ordered_json& trial) {
  const double latency_us = trial.at("latency_us");
  const double least_us = trial.at("roofline_us");
  std::string text =
      labelled("Time", fmt::format("{} us, {} TFLOP/s; error {:.1e}", latency_cell(latency_us),
                                   tflops_cell(trial.at("flops"), latency_us),
                                   trial.at("error").get<double>()));
  if (!(least_us > 0)) return text;
  return text + labelled("Roofline", fmt::format("{} us; this takes {:.2f} times as long",
                                                 latency_cell(least_us), latency_us / least_us));
}

std::string templates_text(const ordered_json& templates) {
  std::string text = "\nTemplates\n";
  for (const ordered_json& family : templates) {
    if (!family.at("applies")) {
      text += fmt::format("  {} does not apply: {}\n", fact(family, "template"),
                          fact(family, "reason"));
      continue;
    }
    text += fmt::format("  {} applies: {} legal configs, {} tried\n", fact(family, "template"),
                        fact(family, "legal_configs"), fact(family, "trials"));
    if (family.contains("sampled")) {
      text += fmt::format("    The counts are of {} drawn from {} configs\n",
                          fact(family["sampled"], "configs"), fact(family["sampled"], "of"));
    }
    for (const ordered_json& limit : family.at("ruled_out")) {
      text += fmt::format("    {} ruled out, such as: {}\n", fact(limit, "configs"),
                          fact(limit, "message"));
    }
  }
  return text;
}

std::string failures_text(const ordered_json& failures) {
  std::string text = failures.empty() ? "" : "\nFailures\n";
  for (const ordered_json& cause : failures) {
    text += fmt::format("  {} {} of {}, such as trial {}:\n    {}\n", fact(cause, "trials"),
                        fact(cause, "outcome"), fact(cause, "template"), fact(cause, "record"),
                        fmt::join(split(trim(fact(cause, "message")), "\n"), "\n    "));
  }
  return text;
}

std::string miss_text(const ordered_json& nearest) {
  std::string text = nearest.empty() ? "\nNo record, of this task or any other.\n"
                                     : "\nNo record. The nearest that are stored:\n";
  const auto value = [](const std::string& given) { return given.empty() ? "the default" : given; };
  for (const ordered_json& record : nearest) {
    text += fmt::format("  {} ({} us)\n", fact(record, "workload"),
                        latency_cell(record.at("latency_us")));
    for (const ordered_json& field : record.at("differs")) {
      text += fmt::format("    {} is {}, not {}\n", fact(field, "field"),
                          value(fact(field, "stored")), value(fact(field, "wanted")));
    }
  }
  return text;
}

}  // namespace

std::string trial_facts_text(const ordered_json& trial) {
  std::string text = labelled(
      "Template", fact(trial, "template") + (trial.at("stale") ? ", which has changed since" : ""));
  text += labelled("Knobs", to_text(trial.at("config").get<Config>()));
  if (!trial.at("latency_us").is_null()) text += speed_text(trial);
  if (!fact(trial, "message").empty()) text += labelled("Message", fact(trial, "message"));
  if (trial.at("registers") > 0) {
    text +=
        labelled("Registers", fmt::format("{} a thread, and {} bytes of local memory",
                                          fact(trial, "registers"), fact(trial, "local_bytes")));
  }
  for (const ordered_json& kernel : trial.at("kernels")) {
    text += labelled("Launch",
                     fmt::format("grid {}, block {}, cluster {}, {} bytes of shared memory",
                                 extents_text(kernel.at("grid")), extents_text(kernel.at("block")),
                                 extents_text(kernel.at("cluster")), fact(kernel, "shared_bytes")));
  }
  if (trial.at("workspace_bytes") > 0) {
    text += labelled("Workspace", fact(trial, "workspace_bytes") + " bytes");
  }
  return text + labelled("Toolchain", fact(trial, "toolchain"));
}

std::string task_facts_text(const ordered_json& task) {
  std::string text = fact(task, "workload") + "\n";
  if (task.contains("best")) {
    text += fmt::format("\nBest: trial {}\n{}", fact(task.at("best"), "record"),
                        trial_facts_text(task.at("best")));
  } else if (task.contains("message")) {
    text += fmt::format("\nNo best: {}\n", fact(task, "message"));
  } else {
    text += miss_text(task.at("nearest"));
  }
  if (task.contains("vendor")) {
    const ordered_json& vendor = task.at("vendor");
    text += labelled(
        "Vendor",
        fmt::format("{} us: {} {}, trial {}", latency_cell(vendor.at("latency_us")),
                    fact(vendor, "template"), fact(vendor, "role"), fact(vendor, "record")));
  }
  if (task.contains("converged")) text += labelled("Search", fact(task, "converged"));
  return text + templates_text(task.at("templates")) + failures_text(task.at("failures"));
}

}  // namespace hone

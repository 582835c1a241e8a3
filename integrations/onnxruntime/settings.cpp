#include "integrations/onnxruntime/settings.h"

#include "common/error.h"
#include "common/text.h"

namespace hone::ort {

Settings::Settings(const OrtSessionOptions& session, LocalDevice device)
    : target(std::move(device)) {
  if (!is_on_gpu()) model.import.precision = Precision::kFp32;
  OrtKeyValuePairs* entries = nullptr;
  Ort::ThrowOnError(Ort::GetApi().GetSessionOptionsConfigEntries(&session, &entries));
  // ONNX Runtime keeps a provider's options among the session's, under this.
  const std::string prefix = fmt::format("ep.{}.", lower_case(kProviderName));
  for (const auto& [key, value] : Ort::KeyValuePairs(entries).GetKeyValuePairs()) {
    if (!key.starts_with(prefix)) continue;
    const std::string name = key.substr(prefix.size());
    if (name == "precision") {
      model.import.precision = parse_precision(value);
    } else if (name == "server") {
      records.server = value;
    } else if (name == "database") {
      records.database = value;
    } else if (name == "no_vendor" && (value == "0" || value == "1")) {
      no_vendor = value == "1";
    } else {
      bad_input("{} takes precision, server, database and no_vendor (0 or 1), not {}={}",
                kProviderName, clean_text(name, 100), clean_text(value, 100));
    }
  }
  if (!is_on_gpu() && model.import.precision != Precision::kFp32) {
    bad_input("{} has no GPU here, and the CPU computes in fp32 only", kProviderName);
  }
  const client::Client check_of_the_address(records);
}

}  // namespace hone::ort

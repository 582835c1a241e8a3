// ONNX Runtime's interface, and how errors and messages cross it.
#pragma once

// The program that loads the provider hands it the interface; nothing links ONNX Runtime.
#define ORT_API_MANUAL_INIT
#include <onnxruntime_cxx_api.h>

#include <string>

namespace hone::ort {

inline constexpr const char* kProviderName = "HoneExecutionProvider";

/// Runs `work`, and gives whatever it throws as a status that the caller owns.
template <class Work>
OrtStatus* as_ort_status(const Work& work) noexcept {
  try {
    work();
    return nullptr;
  } catch (const std::exception& error) {
    return Ort::GetApi().CreateStatus(ORT_EP_FAIL, error.what());
  }
}

inline void log(const Ort::Logger& logger, OrtLoggingLevel level, const std::string& message) {
  logger.LogMessage(level, "hone", 0, kProviderName, message.c_str());
}

}  // namespace hone::ort

#pragma once

#include "common/error.h"

namespace hone::server {

/// A refusal because the server has as many of something as it takes. Nothing has changed, and the
/// same request may succeed later.
class Overload : public Error {
 public:
  Overload(size_t most, std::string_view things)
      : Error(ErrorKind::kUnavailable,
              fmt::format("the server has {} {}, its limit; try later", most, things)) {}
};

}  // namespace hone::server

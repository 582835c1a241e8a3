#include "schedule_db/compression.h"

#include <zstd.h>

#include "common/error.h"

namespace hone {

std::string compress_artifact(std::string_view bytes) {
  std::string compressed(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size = ZSTD_compress(compressed.data(), compressed.size(), bytes.data(),
                                    bytes.size(), ZSTD_CLEVEL_DEFAULT);
  if (ZSTD_isError(size) != 0) {
    fail(ErrorKind::kFailed, "cannot compress an artifact: {}", ZSTD_getErrorName(size));
  }
  compressed.resize(size);
  return compressed;
}

std::optional<std::string> expand_artifact(std::string_view compressed) {
  // Its codes for a damaged frame are past the limit too.
  const uint64_t size = ZSTD_getFrameContentSize(compressed.data(), compressed.size());
  constexpr size_t kMaxStoredBytes = size_t{64} << 20;  // A kernel's definition may be this large.
  if (size > kMaxStoredBytes) return std::nullopt;
  std::string bytes(size, '\0');
  if (ZSTD_decompress(bytes.data(), size, compressed.data(), compressed.size()) != size) {
    return std::nullopt;
  }
  return bytes;
}

}  // namespace hone

#include "engine/executor/loans.h"

#include <algorithm>

#include "common/error.h"

namespace hone::engine {
namespace {

/// After so many, a new set takes the oldest's number.
constexpr size_t kMostLoans = 256;
constexpr uintptr_t kLoanAlignmentBytes = 16;

bool is_fit_to_lend(const void* address) {
  return address != nullptr && reinterpret_cast<uintptr_t>(address) % kLoanAlignmentBytes == 0;
}

}  // namespace

Loans::Loans(const v1::Executable& description) {
  for (int i = 0; i < description.blocks_size(); ++i) {
    if (description.blocks(i).kind() == v1::Executable::Block::KIND_LENT) lent_blocks_.push_back(i);
  }
}

void Loans::check() const {
  if (is_lacking()) bad_input("the engine borrows its weights, and none have been lent");
}

bool Loans::take(std::span<void* const> addresses, Blocks& blocks) {
  if (addresses.size() != lent_blocks_.size() || !std::ranges::all_of(addresses, is_fit_to_lend)) {
    bad_input("the engine borrows {} weights, each aligned to {} bytes", lent_blocks_.size(),
              kLoanAlignmentBytes);
  }
  const auto found = std::ranges::find_if(
      sets_, [&](const std::vector<void*>& set) { return std::ranges::equal(set, addresses); });
  const bool is_new = found == sets_.end();
  number_ = is_new ? sets_seen_++ % kMostLoans : static_cast<size_t>(found - sets_.begin());
  if (number_ == sets_.size()) sets_.emplace_back();
  sets_[number_].assign(addresses.begin(), addresses.end());
  for (size_t i = 0; i < addresses.size(); ++i) blocks.borrow(lent_blocks_[i], addresses[i]);
  return is_new;
}

}  // namespace hone::engine

// The sizes of a ranged workload. Each comes as binary digits, the lowest first: an address for 1,
// and null for 0.
static thread_local long long free_sizes[FREE_SIZES];

static void read_sizes(void* const* addresses) {
  for (int i = 0; i < FREE_SIZES; ++i) {
    free_sizes[i] = 0;
    for (int digit = FIRST_DIGITS[i + 1] - 1; digit >= FIRST_DIGITS[i]; --digit) {
      free_sizes[i] = 2 * free_sizes[i] + (addresses[digit] != nullptr);
    }
  }
}

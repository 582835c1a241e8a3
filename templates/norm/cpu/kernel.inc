// Norms and softmax for one CPU core. Sums are in double, in LANES parts that do not wait for each
// other.
static float widened(f32 value) { return value; }
static float widened(f16 value) { return from_f16(value.bits); }
static float widened(bf16 value) { return from_bf16(value.bits); }
static void narrow(float value, f32& to) { to = value; }
static void narrow(float value, f16& to) { to.bits = to_f16(value); }
static void narrow(float value, bf16& to) { to.bits = to_bf16(value); }

struct Operands {
  const Input* input;
  Output* output;
  const float *bias, *scale;
  const Input* addend;
  Input* sum;
  i64 samples;

  float term(i64 offset) const {
    return ADDS ? widened(input[offset]) + widened(addend[offset]) : widened(input[offset]);
  }
};

/// Of `term` over the group that starts at `start`.
template <class Term>
static double sum_over(const Operands& operands, i64 start, Term term) {
  constexpr i64 WHOLE = GROUP_CHANNELS / LANES * LANES;
  double parts[LANES] = {}, total = 0;
  for (i64 line = start; line < start + PIXELS * CHANNELS; line += CHANNELS) {
    for (i64 first = 0; first < WHOLE; first += LANES) {
      for (i64 i = 0; i < LANES; ++i) parts[i] += term(operands.term(line + first + i));
    }
    for (i64 i = WHOLE; i < GROUP_CHANNELS; ++i) total += term(operands.term(line + i));
  }
  for (const double part : parts) total += part;
  return total;
}

static void normalise(const Operands& operands, i64 start, i64 first_channel) {
  constexpr double COUNT = PIXELS * GROUP_CHANNELS;
  double centre = 0;
  if (SOFTMAX) {
    centre = -__builtin_inf();
    for (i64 i = 0; i < CHANNELS; ++i) {
      const float x = operands.term(start + i);
      centre = x > centre ? x : centre;
    }
  } else if (CENTRES) {
    centre = sum_over(operands, start, [](float x) { return x; }) / COUNT;
  }
  const auto centred = [&](float x) { return SOFTMAX ? __builtin_expf(x - centre) : x - centre; };
  const double total = sum_over(
      operands, start, [&](float x) { return SOFTMAX ? centred(x) : centred(x) * centred(x); });
  const double factor = 1 / (SOFTMAX ? total : __builtin_sqrt(total / COUNT + EPSILON));
  for (i64 line = start; line < start + PIXELS * CHANNELS; line += CHANNELS) {
    for (i64 i = 0; i < GROUP_CHANNELS; ++i) {
      const float x = operands.term(line + i);
      narrow(apply_steps(centred(x) * factor, operands, first_channel + i, 0),
             operands.output[line + i]);
      if (KEEPS_SUM) narrow(x, operands.sum[line + i]);
    }
  }
}

extern "C" void hone_norm(void* const* addresses) {
  Operands operands;
  __builtin_memcpy(&operands, addresses, sizeof operands);
  for (i64 sample = 0; sample < operands.samples; ++sample) {
    for (i64 channel = 0; channel < CHANNELS; channel += GROUP_CHANNELS) {
      normalise(operands, sample * PIXELS * CHANNELS + channel, channel);
    }
  }
}

// The steps of an epilogue, as a kernel's parameters list them.
enum StepKind {
  BIAS,
  SCALE,
  RESIDUAL,
  AT_LEAST,
  AT_MOST,
  LEAKY_RELU,
  TANH,
  SIGMOID,
  SILU,
  HARD_SWISH,
  GELU,
  GELU_TANH,
  MISH,
  GATE,
  END
};
struct Step {
  StepKind kind;
  float value;
};

// Where a row of each operand starts, and which keys a query sees.
#define ATTENTION_PARAMETERS                                                    \
  const char *queries, const char *keys, const char *values, const float *mask, \
      char *output HONE_SIZES

constexpr int ELEMENT_BYTES = sizeof(Input);

HONE_INLINE i64 query_offset_bytes(int batch, int head, int query) {
  return (batch * Q_BATCH_STRIDE + head * Q_HEAD_STRIDE + query * Q_TOKEN_STRIDE) * ELEMENT_BYTES;
}
HONE_INLINE i64 key_offset_bytes(int batch, int kv_head, int key) {
  return (batch * K_BATCH_STRIDE + kv_head * K_HEAD_STRIDE + key * K_TOKEN_STRIDE) * ELEMENT_BYTES;
}
HONE_INLINE i64 value_offset_bytes(int batch, int kv_head, int key) {
  return (batch * V_BATCH_STRIDE + kv_head * V_HEAD_STRIDE + key * V_TOKEN_STRIDE) * ELEMENT_BYTES;
}
HONE_INLINE i64 output_offset_bytes(int batch, int head, int query) {
  return (batch * O_BATCH_STRIDE + head * O_HEAD_STRIDE + query * O_TOKEN_STRIDE) * ELEMENT_BYTES;
}

/// A row that only fills up a tile gets one that exists.
HONE_INLINE const float* mask_row(const float* mask, int batch, int head, int query) {
  return mask + batch * M_BATCH_STRIDE + least(head, HEADS - 1) * M_HEAD_STRIDE +
         least(query, QUERIES - 1) * M_TOKEN_STRIDE;
}

/// Perhaps 0 or less. Under a causal mask the last query sees them all.
HONE_INLINE int visible_keys(int query) {
  return CAUSAL ? least(KEYS, query + 1 + KEYS - QUERIES) : KEYS;
}

/// Lane 4 * g + t is in quad g, at place t.
HONE_INLINE int quad() { return threadIdx.x % 32 / 4; }
HONE_INLINE int place() { return threadIdx.x % 4; }

// Hone's C interface: ask for a kernel, pack its weights, and launch it. docs/clients.md is the
// guide, and hone/client.h wraps this for C++.
//
// Errors. A call that returns anything but HONE_OK has made nothing, and hone_last_error says why.
// Threads. Any thread may use any object, and several may at once, but for freeing it.
// Forks. A child may use and free what it inherits, and make more. But gRPC and CUDA do not survive
// a fork: if the parent has called a server or used a GPU, the child's calls that need the same
// give HONE_UNAVAILABLE. fork() waits up to a second for other threads' calls; if one is still
// under way, all of the child's calls give that. Lifetimes. Objects may be freed in any order, and
// freeing NULL does nothing. Options. Zero them and set `size`, as in `hone_query_options o =
// {sizeof o};`. A zero field, or a NULL for the whole, asks for the default. Later versions add
// fields only at the end of a struct, and never to hone_tensor.
#ifndef HONE_C_API_H
#define HONE_C_API_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum hone_status {
  HONE_OK = 0,
  HONE_FAILED = 1,       // The work could not be done: a kernel did not load or launch, say.
  HONE_BAD_INPUT = 2,    // An argument is wrong, or the caller lacks the right.
  HONE_NOT_FOUND = 3,    // There is no such record or job.
  HONE_UNAVAILABLE = 4,  // The server, a device, a library or memory is lacking.
} hone_status;

const char* hone_version(void);
/// Of this thread's latest call that failed, and valid until its next.
const char* hone_last_error(void);
/// Frees text that a call gave through a `char**`.
void hone_text_free(char* text);
/// The canonical form of a workload's text.
hone_status hone_workload_canonical(const char* workload, char** canonical);

// Arguments

/// docs/workloads.md gives the meaning of each.
typedef enum hone_buffer {
  HONE_INPUT = 1,
  HONE_WEIGHTS = 2,
  HONE_OUTPUT = 3,
  HONE_BIAS = 4,
  HONE_SCALE = 5,
  HONE_RESIDUAL = 6,
  HONE_SUM_SCALE = 7,
  HONE_WEIGHTS_ZERO = 8,
  HONE_QUANTISATION = 9,
  HONE_PACKED = 10,
  HONE_WORKSPACE = 11,
  HONE_QUERY = 12,
  HONE_KEY = 13,
  HONE_VALUE = 14,
  HONE_MASK = 15,
  HONE_SUM = 16,
} hone_buffer;

typedef enum hone_type {
  HONE_BYTES = 0,  // A parameter of this type takes any contiguous tensor that is large enough.
  HONE_F32 = 1,
  HONE_F16 = 2,
  HONE_BF16 = 3,
  HONE_I8 = 4,
  HONE_U8 = 5,
  HONE_I32 = 6,
  HONE_U32 = 7,  // Only an authored kernel takes these three.
  HONE_I64 = 8,
  HONE_F64 = 9,
} hone_type;

#define HONE_MAX_RANK 4

/// Memory on the kernel's device. Its shape is the parameter's, give or take leading axes of 1. A
/// tensor that is stored channels last may also list its channels second, as PyTorch does.
typedef struct hone_tensor {
  hone_buffer buffer;
  void* data;
  hone_type type;
  int32_t rank;
  int64_t shape[HONE_MAX_RANK];
  int64_t strides[HONE_MAX_RANK];  // In elements. All zeros mean contiguous.
} hone_tensor;

/// What a kernel needs of one argument.
typedef struct hone_parameter {
  const char* name;    // Such as "weights".
  hone_tensor tensor;  // With no data.
  int64_t bytes;       // From its first element to its last.
  int32_t alignment_bytes;
  int32_t at_pack;  // Whether hone_kernel_pack takes it; otherwise hone_layer_launch does.
} hone_parameter;

// Asking

typedef struct hone_client hone_client;
typedef struct hone_answer hone_answer;

/// With neither a server nor a database: HONE_SERVER, else the user's own database.
typedef struct hone_client_options {
  size_t size;
  const char* server;    // "HOST:PORT" or "unix:PATH".
  const char* database;  // A file, which is only read.
  const char* token;     // Default: from HONE_TOKEN_FILE or HONE_TOKEN. It travels only over TLS.
  const char* ca_file;   // Default: HONE_CA_FILE, else the system's certificates.
} hone_client_options;

hone_status hone_client_open(const hone_client_options* options, hone_client** client);
void hone_client_free(hone_client* client);

typedef struct hone_query_options {
  size_t size;
  /// "cpu", "cuda", "cuda:N", a device's name, or an architecture such as "sm_86". Default: the one
  /// model of GPU at hand, else the CPU.
  const char* device;
  int32_t cold_cache;
  int32_t generated_only;
  int32_t deterministic_only;
  int32_t fresh_only;
  int32_t allow_fallback;
  int32_t tune_on_miss;     // Needs a server.
  int32_t without_recipe;   // The answer is for reading, and cannot be loaded.
  int32_t any_environment;  // Do not match this machine's driver and libraries, if it has a GPU.
  const int64_t* max_workspace_bytes;
} hone_query_options;

/// Gives an answer for each workload, a miss included.
hone_status hone_query(hone_client* client, const char* const* workloads, size_t count,
                       const hone_query_options* options, hone_answer** answers);
/// A record by its id, whether or not it is still best. An invalid one is a miss.
hone_status hone_fetch(hone_client* client, int64_t record, hone_answer** answer);
/// Tells the server that a record did not load or launch. A worker tries it again, and if it fails
/// there too it is never served again.
hone_status hone_report_failure(hone_client* client, int64_t record, const char* message);

/// No text is NULL. On a miss, only `message` and `job` say anything.
typedef struct hone_answer_info {
  int32_t found;
  int32_t unmeasured;   // It is the fallback, which has no id, time or error.
  const char* message;  // Why no measured record is served.
  int64_t job;          // That tunes this workload, after a miss with `tune_on_miss`.
  int64_t record;
  const char* device;
  const char* workload;
  const char* template_name;  // "cudnn" and "cublaslt" are the vendor's.
  const char* config;
  double latency_us;
  double spread;
  double error;
  const char* arithmetic;
  const char* toolchain;
  const char* artifact_hash;
  int64_t created_unix_ms;
  int64_t workspace_bytes;
  int32_t deterministic;
  int32_t stale;
  int32_t imported;
  int32_t pinned;
  // The rest need the recipe.
  int32_t private_workspace;  // It keeps state between calls, so nothing else may use it.
  int32_t residual_may_be_output;
  const void* recipe;  // A serialised hone.v1.Recipe; see docs/recipes.md.
  size_t recipe_bytes;
  /// Empty, or the ranged workload whose record answers for this one. Its time is that at the top.
  const char* range;
} hone_answer_info;

/// What these two give lives as long as the answer.
const hone_answer_info* hone_answer_describe(const hone_answer* answer);
/// NULL if the kernel has no such argument, or the answer has no recipe.
const hone_parameter* hone_answer_parameter(const hone_answer* answer, hone_buffer buffer);
void hone_answer_free(hone_answer* answer);

// Launching. `stream` is a cudaStream_t, and is ignored on the CPU.

typedef struct hone_kernel hone_kernel;
typedef struct hone_layer hone_layer;

typedef struct hone_load_options {
  size_t size;
  /// The GPU's ordinal. Default: that of the thread's current CUDA context, else the first GPU of
  /// the answer's architecture.
  const int32_t* gpu;
  int32_t no_dependent_launch;
  int32_t reserved;  // Zero. It leaves no padding for a later field to hide in.
} hone_load_options;

/// Compiles the recipe if it has no binary, and loads it.
hone_status hone_kernel_load(const hone_answer* answer, const hone_load_options* options,
                             hone_kernel** kernel);
/// Its GPU's ordinal, or -1 for the CPU.
int32_t hone_kernel_gpu(const hone_kernel* kernel);
void hone_kernel_free(hone_kernel* kernel);

/// Binds a kernel to one layer's constants, packs them, and waits for the stream, so it cannot be
/// captured. The constants must then stay as they are while the layer lives. The packed buffer and
/// the workspace are allocated unless they are given.
hone_status hone_kernel_pack(const hone_kernel* kernel, const hone_tensor* constants, size_t count,
                             void* stream, hone_layer** layer);
/// Queues one call, and can be captured in a CUDA graph, which must not outlive the layer. If the
/// layer has a workspace, its calls take turns, on any threads and streams. It is for the caller to
/// keep apart the replays of graphs, and layers that were given one workspace. A wrong argument is
/// refused by its name, and nothing is launched.
hone_status hone_layer_launch(const hone_layer* layer, const hone_tensor* arguments, size_t count,
                              void* stream);
void hone_layer_free(hone_layer* layer);

// Kernels that users write; see docs/kernels.md. They name their own arguments.

/// Memory on the kernel's device, aligned to 16 bytes.
typedef struct hone_array {
  const char* name;
  void* data;
  hone_type type;
  int32_t rank;
  const int64_t* shape;
  const int64_t* strides;  // In elements. NULL means contiguous.
} hone_array;

typedef struct hone_array_parameter {
  hone_array array;  // With no data.
  int32_t is_read;
  int32_t is_written;
} hone_array_parameter;

/// The workload of a kernel file, to ask for. `sizes` is such as "rows=8,columns=64", or NULL.
hone_status hone_kernel_file_workload(const char* path, const char* sizes, char** workload);
/// NULL past the last, or if the answer has no recipe. It lives as long as the answer.
const hone_array_parameter* hone_answer_array(const hone_answer* answer, size_t index);
/// Queues one call of a kernel that has nothing to pack, on all its arrays, in any order. It can be
/// captured in a CUDA graph. A wrong array is refused by its name, and nothing is launched.
hone_status hone_kernel_launch(const hone_kernel* kernel, const hone_array* arrays, size_t count,
                               void* stream);

// Tuning, on a server. Messages are the JSON forms of those in hone/v1/job.proto.

/// `spec` is a JobSpec, and `source` a model or kernel file, or NULL if the spec lists workloads.
hone_status hone_submit(hone_client* client, const char* spec, const char* source, int64_t* job);
/// Gives a JobStatus.
hone_status hone_job_status(hone_client* client, int64_t job, char** status);
hone_status hone_job_cancel(hone_client* client, int64_t job);
/// Gives a DeviceList of hone/v1/tuning_service.proto. It needs no server.
hone_status hone_devices(hone_client* client, char** devices);

#ifdef __cplusplus
}
#endif

#endif

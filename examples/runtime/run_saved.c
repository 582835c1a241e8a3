// run_saved FILE.hone runs one pass of a saved engine, and links only libhone_runtime. It reads
// each input's bytes from standard input, and writes each output's to standard output.
#include <hone/engine.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(int succeeded, const char* message) {
  if (succeeded) return;
  fprintf(stderr, "run_saved: %s\n", message != NULL ? message : hone_last_error());
  exit(EXIT_FAILURE);
}

static void* allocate(size_t bytes) {
  void* memory = malloc(bytes + 1);
  check(memory != NULL, "there is no memory left");
  return memory;
}

/// A type's name ends with its bits, but for "bool".
static size_t bytes_of(const hone_port* port, const int64_t* shape) {
  const char* bits = strpbrk(port->type, "123456789");
  size_t bytes = bits != NULL ? strtoul(bits, NULL, 10) / 8 : 1;
  for (size_t axis = 0; axis < port->rank; ++axis) bytes *= (size_t)shape[axis];
  return bytes;
}

int main(int argc, char** argv) {
  check(argc == 2, "give one file, from `tunectl build`");
  hone_engine* engine = NULL;
  check(hone_engine_load(argv[1], NULL, &engine) == HONE_OK, NULL);
  const hone_engine_info* info = hone_engine_describe(engine);

  void** inputs = allocate(info->input_count * sizeof *inputs);
  for (size_t i = 0; i < info->input_count; ++i) {
    const size_t bytes = bytes_of(&info->inputs[i], info->inputs[i].shape);
    inputs[i] = allocate(bytes);
    check(fread(inputs[i], 1, bytes, stdin) == bytes, "the inputs are cut short");
  }
  void** outputs = allocate(info->output_count * sizeof *outputs);
  for (size_t i = 0; i < info->output_count; ++i) {
    outputs[i] = allocate(bytes_of(&info->outputs[i], info->outputs[i].shape));
  }

  // The memory is the host's, so an engine for a GPU copies it.
  check(hone_engine_launch(engine, (const void* const*)inputs, outputs, NULL) == HONE_OK, NULL);
  check(hone_engine_finish(engine, NULL) == HONE_OK, NULL);

  for (size_t i = 0; i < info->output_count; ++i) {
    int64_t* shape = allocate(info->outputs[i].rank * sizeof *shape);
    check(hone_engine_output_shape(engine, i, shape) == HONE_OK, NULL);
    const size_t bytes = bytes_of(&info->outputs[i], shape);
    check(fwrite(outputs[i], 1, bytes, stdout) == bytes, "an output could not be written");
    free(shape);
    free(outputs[i]);
  }
  for (size_t i = 0; i < info->input_count; ++i) free(inputs[i]);
  free(inputs);
  free(outputs);
  hone_engine_free(engine);
  return EXIT_SUCCESS;
}

// Runs a model on ONNX Runtime with Hone's provider: run PROVIDER_LIBRARY MODEL
// The model has one float input of a fixed shape, which is filled with ones, and a float output.
#include <onnxruntime_c_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const OrtApi* ort;

static void check(OrtStatus* status) {
  if (status == NULL) return;
  fprintf(stderr, "%s\n", ort->GetErrorMessage(status));
  exit(1);
}

static OrtSession* open_session(OrtEnv* environment, const char* model) {
  const OrtEpDevice* const* devices;
  size_t count, first = 0;
  check(ort->GetEpDevices(environment, &devices, &count));
  while (first < count && strcmp(ort->EpDevice_EpName(devices[first]), "HoneExecutionProvider"))
    ++first;
  if (first == count) check(ort->CreateStatus(ORT_FAIL, "Hone offers no device"));

  OrtSessionOptions* options;
  OrtSession* session;
  check(ort->CreateSessionOptions(&options));
  check(ort->SessionOptionsAppendExecutionProvider_V2(options, environment, &devices[first], 1,
                                                      NULL, NULL, 0));
  // Leave this out to let ONNX Runtime run the nodes that Hone cannot.
  check(ort->AddSessionConfigEntry(options, "session.disable_cpu_ep_fallback", "1"));
  check(ort->CreateSession(environment, model, options, &session));
  ort->ReleaseSessionOptions(options);
  return session;
}

static OrtValue* ones_for(const OrtSession* session, OrtAllocator* allocator) {
  OrtTypeInfo* type;
  const OrtTensorTypeAndShapeInfo* form;
  int64_t shape[8];
  size_t rank, count;
  check(ort->SessionGetInputTypeInfo(session, 0, &type));
  check(ort->CastTypeInfoToTensorInfo(type, &form));
  check(ort->GetDimensionsCount(form, &rank));
  if (rank > 8) check(ort->CreateStatus(ORT_FAIL, "the input has more than 8 axes"));
  check(ort->GetDimensions(form, shape, rank));

  OrtValue* value;
  float* data;
  check(ort->CreateTensorAsOrtValue(allocator, shape, rank, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,
                                    &value));
  check(ort->GetTensorShapeElementCount(form, &count));
  check(ort->GetTensorMutableData(value, (void**)&data));
  for (size_t i = 0; i < count; ++i) data[i] = 1;
  ort->ReleaseTypeInfo(type);
  return value;
}

int main(int count, char** arguments) {
  if (count != 3) return fprintf(stderr, "usage: run PROVIDER_LIBRARY MODEL\n"), 2;
  ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
  OrtEnv* environment;
  check(ort->CreateEnv(ORT_LOGGING_LEVEL_WARNING, "run", &environment));
  check(ort->RegisterExecutionProviderLibrary(environment, "hone", arguments[1]));
  OrtSession* session = open_session(environment, arguments[2]);

  OrtAllocator* allocator;
  char *input_name, *output_name;
  check(ort->GetAllocatorWithDefaultOptions(&allocator));
  check(ort->SessionGetInputName(session, 0, allocator, &input_name));
  check(ort->SessionGetOutputName(session, 0, allocator, &output_name));
  OrtValue *input = ones_for(session, allocator), *output = NULL;
  check(ort->Run(session, NULL, (const char* const*)&input_name, (const OrtValue* const*)&input, 1,
                 (const char* const*)&output_name, 1, &output));
  float* result;
  check(ort->GetTensorMutableData(output, (void**)&result));
  printf("%s starts with %g\n", output_name, result[0]);

  check(ort->AllocatorFree(allocator, input_name));
  check(ort->AllocatorFree(allocator, output_name));
  ort->ReleaseValue(input);
  ort->ReleaseValue(output);
  ort->ReleaseSession(session);
  check(ort->UnregisterExecutionProviderLibrary(environment, "hone"));
  ort->ReleaseEnv(environment);
  return 0;
}

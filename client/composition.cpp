// The C functions that give the library its catalogue, as a main function does a program's.
#include "builtin/catalogue.h"
#include "client/c_boundary.h"
#include "kernel_file/kernel_file.h"

hone_status hone_workload_canonical(const char* workload, char** canonical) {
  return hone::as_status([&] {
    char*& result = hone::required(canonical, "canonical");
    result = hone::copy_for_caller(hone::canonical_text(workload, hone::builtin_catalogue()));
  });
}

hone_status hone_kernel_file_workload(const char* path, const char* sizes, char** workload) {
  return hone::as_status([&] {
    char*& result = hone::required(workload, "workload");
    hone::authored::KernelFileOptions options;
    if (!hone::text_or_empty(sizes).empty()) options.sizes = {sizes};
    const auto kernel = hone::authored::read_kernel_file(&hone::required(path, "path"), options,
                                                         hone::builtin_catalogue().operators);
    if (kernel->implements())
      hone::bad_input("{} implements {}; ask for one of that operator's workloads", kernel->name(),
                      kernel->subject());
    result = hone::copy_for_caller(to_text(kernel->workloads().front()));
  });
}

hone_status hone_client_open(const hone_client_options* options, hone_client** client) {
  return hone::as_status([&] {
    hone_client*& result = hone::required(client, "client");
    result = new hone_client(hone::StoreAddress(hone::read_client_options(options)),
                             hone::builtin_catalogue());
  });
}

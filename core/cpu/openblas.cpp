#include "core/cpu/openblas.h"

#include "core/base/error.h"

#include <dlfcn.h>

#include <cstdlib>

namespace stridescope::cpu {
namespace {

template <class Function>
void resolve(void* library, const char* name, Function& function) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    if (!function)
        throw DeviceError("the installed OpenBLAS has no function {}", name);
}

OpenBlas load() {
    // Otherwise it starts a thread for each core as it loads, which small products never need.
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    void* library = dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        throw DeviceError("matrix products need OpenBLAS, which did not load: {}", dlerror())
            .withHint("install the package libopenblas0");
    OpenBlas blas{};
    resolve(library, "cblas_sgemm", blas.sgemm);
    resolve(library, "cblas_dgemm", blas.dgemm);
    resolve(library, "openblas_set_num_threads", blas.setThreadCount);
    return blas;
}

} // namespace

const OpenBlas& OpenBlas::get() {
    static const OpenBlas blas = load();
    return blas;
}

} // namespace stridescope::cpu

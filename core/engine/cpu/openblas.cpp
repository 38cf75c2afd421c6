#include "core/engine/cpu/openblas.h"

#include "core/base/error.h"

#include "core/engine/cpu/instruction_set.h"

#include <dlfcn.h>

#include <cstdlib>

namespace stridescope::engine::cpu {
namespace {

template <class Function>
void resolve(void* library, const char* name, Function& function) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    if (!function)
        throw DeviceError("the installed OpenBLAS has no function {}", name);
}

OpenBlas load() {
    // Our own threads share out a product.
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    // It goes by the model's number, and takes a processor newer than itself for an old one, at half the speed or less.
    if (widestInstructionSet() == InstructionSet::Avx512)
        setenv("OPENBLAS_CORETYPE", "SkylakeX", 0);
    else if (widestInstructionSet() == InstructionSet::Avx2)
        setenv("OPENBLAS_CORETYPE", __builtin_cpu_is("amd") ? "Zen" : "Haswell", 0);
    void* library = dlopen(STRIDESCOPE_BLAS_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        throw DeviceError("matrix products need OpenBLAS, which did not load: {}", dlerror())
            .withHint("install the package libopenblas0");
    OpenBlas blas{};
    resolve(library, "cblas_sgemm", blas.sgemm);
    resolve(library, "cblas_dgemm", blas.dgemm);
    resolve(library, "openblas_get_corename", blas.kernelName);
    return blas;
}

} // namespace

const OpenBlas& OpenBlas::get() {
    static const OpenBlas blas = load();
    return blas;
}

} // namespace stridescope::engine::cpu

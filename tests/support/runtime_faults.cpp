// Preloaded over the stand-in runtime, so that the suite own_backend can see what the CUDA worker does with an old
// driver, and when it empties its memory pool.

#include <dlfcn.h>

#include <cstdlib>
#include <fstream>

extern "C" int cudaFuncGetAttributes(void* attributes, const void* kernel) {
    constexpr int unsupportedPtxVersion = 222;
    if (std::getenv("TEST_OLD_DRIVER"))
        return unsupportedPtxVersion;
    return reinterpret_cast<decltype(&cudaFuncGetAttributes)>(dlsym(RTLD_NEXT, __func__))(attributes, kernel);
}

extern "C" int cudaMemPoolTrimTo(void* pool, size_t keptBytes) {
    if (const char* path = std::getenv("TEST_TRIM_LOG"))
        std::ofstream(path) << keptBytes;
    return reinterpret_cast<decltype(&cudaMemPoolTrimTo)>(dlsym(RTLD_NEXT, __func__))(pool, keptBytes);
}

#include "tests/fuzz/readers.h"

#include <cstdint>
#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
    static const char* const reader = std::getenv("STRIDESCOPE_FUZZ_READER");
    stridescope::test::feedReader(reader ? reader : "script", {reinterpret_cast<const char*>(bytes), size});
    return 0;
}

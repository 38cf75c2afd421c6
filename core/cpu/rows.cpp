#include "core/cpu/rows.h"

#include "core/base/element.h"

#include <sched.h>

#include <exception>

namespace stridescope::cpu {
namespace {

constexpr int64_t leastWorkPerThread = 1 << 16;

template <class To, class From>
void castElements(void* to, int64_t toStride, const void* from, int64_t fromStride, int64_t length) {
    // A bool's byte can hold anything after view(dtype), which C++ does not allow of a bool.
    using Stored = std::conditional_t<std::is_same_v<From, bool>, uint8_t, From>;
    auto* out = static_cast<To*>(to);
    const auto* in = static_cast<const Stored*>(from);
    if (toStride == 1 && fromStride == 1) {
        for (int64_t i = 0; i < length; ++i)
            out[i] = convertElement<To>(static_cast<From>(in[i]));
        return;
    }
    for (int64_t i = 0; i < length; ++i)
        out[i * toStride] = convertElement<To>(static_cast<From>(in[i * fromStride]));
}

} // namespace

CastRow castRow(DType to, DType from) {
    return visitElementType(to, [from]<class To>(To) {
        return visitElementType(from, []<class From>(From) -> CastRow { return castElements<To, From>; });
    });
}

int threadCount() {
    static const int count = [] {
        cpu_set_t allowed;
        return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    }();
    return count;
}

void parallelFor(int64_t count, int64_t cost, const std::function<void(int64_t, int64_t)>& body) {
    const int64_t itemsPerThread = std::max<int64_t>(leastWorkPerThread / std::max<int64_t>(cost, 1), 1);
    const auto parts = static_cast<int>(std::min<int64_t>(threadCount(), count / itemsPerThread));
    if (parts <= 1) {
        body(0, count);
        return;
    }
    const int64_t share = (count + parts - 1) / parts;
    std::exception_ptr failure;
#pragma omp parallel for num_threads(parts) schedule(static)
    for (int part = 0; part < parts; ++part) {
        try {
            body(part * share, std::min(count, (part + 1) * share));
        } catch (...) {
#pragma omp critical
            failure = std::current_exception();
        }
    }
    if (failure)
        std::rethrow_exception(failure);
}

} // namespace stridescope::cpu

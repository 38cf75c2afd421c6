#include "core/cpu/cpu_device.h"
#include "core/cpu/rows.h"
#include "core/plan/functor_math.h"

namespace stridescope {
namespace {

using namespace cpu;

template <class T>
struct Accumulator {
    Reducer reducer;
    T value = reducer == Reducer::Prod ? 1 : 0;
    int64_t position = 0;
    int64_t seen = 0;

    void take(const T* block, int64_t length) {
        if (reducer == Reducer::Sum) {
            for (int64_t i = 0; i < length; ++i)
                value += block[i];
        } else if (reducer == Reducer::Prod) {
            for (int64_t i = 0; i < length; ++i)
                value *= block[i];
        } else {
            for (int64_t i = 0; i < length && !functors::isNan(value); ++i) {
                const bool isBetter = reducer == Reducer::Max ? block[i] > value : block[i] < value;
                if (isBetter || seen + i == 0 || functors::isNan(block[i])) {
                    value = block[i];
                    position = seen + i;
                }
            }
        }
        seen += length;
    }
};

/// One thread computes each output from start to end, so results do not depend on the number of threads.
template <class T>
void reduceAs(const ReducePlan& plan, DType accumulate) {
    const CastRow widen = castRow(accumulate, plan.input.dtype);
    const CastRow narrow = castRow(plan.output.dtype, accumulate);
    const int64_t stride = plan.reduced.strides[0][0];
    const int64_t count = plan.reduced.count();
    parallelFor(plan.kept.count(), count, [&](int64_t begin, int64_t end) {
        std::array<T, blockLength> block;
        forEachElement(plan.kept, begin, end, [&](const Offsets& outer) {
            Accumulator<T> accumulator{plan.reducer};
            forEachRow(plan.reduced, 0, count, [&](const Offsets& inner, int64_t length) {
                for (int64_t done = 0; done < length; done += blockLength) {
                    const int64_t taken = std::min(blockLength, length - done);
                    widen(block.data(), 1, elementAt(plan.input, outer[1] + inner[0] + done * stride), stride, taken);
                    accumulator.take(block.data(), taken);
                }
            });
            narrow(elementAt(plan.output, outer[0]), 1, &accumulator.value, 1, 1);
            if (plan.position)
                *reinterpret_cast<int64_t*>(elementAt(*plan.position, outer[0])) = accumulator.position;
        });
    });
}

} // namespace

void CpuDevice::run(const ReducePlan& plan, CallObserver* observer) {
    if (observer)
        observer->calls(describe(plan));
    if (isFloating(plan.input.dtype))
        reduceAs<double>(plan, DType::Float64);
    else
        reduceAs<int64_t>(plan, DType::Int64);
}

} // namespace stridescope

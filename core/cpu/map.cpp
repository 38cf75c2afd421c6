#include "core/cpu/cpu_device.h"
#include "core/cpu/map_rows.h"
#include "core/cpu/rows.h"

namespace stridescope {
namespace {

using namespace cpu;

bool isUniform(const Dims& strides) {
    return std::all_of(strides.begin(), strides.end(), [](int64_t stride) { return stride == 0; });
}

void copyRange(const MapPlan& plan, int64_t begin, int64_t end) {
    const Operand& to = plan.operands[0];
    Operand from = plan.operands[1];
    alignas(double) std::array<std::byte, sizeof(double)> constant{};
    if (from.constant) {
        from.constant->store(to.dtype, constant.data());
        from = {constant.data(), to.dtype};
    }
    const CastRow cast = castRow(to.dtype, from.dtype);
    forEachRow(plan.loop, begin, end, [&](const Offsets& offsets, int64_t length) {
        cast(elementAt(to, offsets[0]), plan.loop.strides[0][0], elementAt(from, offsets[1]), plan.loop.strides[1][0],
             length);
    });
}

/// Feeds a typed row kernel from operands of any dtype, by way of buffers for those that need converting.
class RowFeeder {
public:
    RowFeeder(const MapPlan& plan, const MapRow& row, DType compute) : m_plan(plan), m_row(row) {
        for (size_t i = 0; i < plan.operands.size(); ++i) {
            const Operand& operand = plan.operands[i];
            const DType wanted = i == 0 && row.givesBool ? DType::Bool : compute;
            m_addresses[i] = m_buffers[i].data();
            m_strides[i] = plan.loop.strides[i][0];
            if (operand.constant) {
                operand.constant->store(compute, reinterpret_cast<std::byte*>(m_buffers[i].data()));
                m_strides[i] = 0;
            } else if (operand.dtype != wanted) {
                m_casts[i] = i == 0 ? castRow(operand.dtype, wanted) : castRow(wanted, operand.dtype);
                m_strides[i] = 1;
                m_block = plan.isOrdered ? 1 : blockLength;
            }
        }
    }

    void feed(const Offsets& offsets, int64_t length) {
        for (int64_t done = 0; done < length; done += m_block) {
            const int64_t count = std::min(m_block, length - done);
            const auto stride = [&](size_t i) { return m_plan.loop.strides[i][0]; };
            const auto first = [&](size_t i) { return elementAt(m_plan.operands[i], offsets[i] + done * stride(i)); };
            for (size_t i = 0; i < m_plan.operands.size(); ++i) {
                if (m_casts[i] && i > 0)
                    m_casts[i](m_addresses[i], 1, first(i), stride(i), count);
                else if (!m_casts[i] && !m_plan.operands[i].constant)
                    m_addresses[i] = first(i);
            }
            m_row.run(m_addresses.data(), m_strides.data(), count);
            if (m_casts[0])
                m_casts[0](first(0), stride(0), m_addresses[0], 1, count);
        }
    }

private:
    const MapPlan& m_plan;
    MapRow m_row;
    int64_t m_block = INT64_MAX / 2;
    std::array<void*, maxOperands> m_addresses{};
    std::array<int64_t, maxOperands> m_strides{};
    std::array<CastRow, maxOperands> m_casts{};
    std::array<std::array<double, blockLength>, maxOperands> m_buffers;
};

} // namespace

void CpuDevice::run(const MapPlan& plan, CallObserver* observer) {
    // One value serves the whole loop, so it is widened once. An empty tensor can look uniform too, with no value.
    const bool readsOneValue = isReducedFloat(plan.dtype) && scalesBySecondInput(plan.functor) &&
                               !plan.operands[2].constant && isUniform(plan.loop.strides[2]) &&
                               (plan.loop.count() > 0 || !m_guards.has(Guard::EmptyScalar));
    if (observer) {
        BackendCall call = describe(plan);
        if (readsOneValue)
            call.arguments.emplace_back("scalar_at", std::string(plan.operands[2].address ? "first_element" : "null"));
        observer->calls(call);
    }
    if (readsOneValue) {
        MapPlan scaled = plan;
        scaled.operands[2].constant = Scalar::load(plan.operands[2].dtype, plan.operands[2].address);
        run(scaled, nullptr);
        return;
    }
    requireDefined(plan.functor, plan.dtype);
    const DType compute = computeType(plan.dtype);
    const MapRow row = mapRow(plan.functor, compute);
    const auto runRange = [&](int64_t begin, int64_t end) {
        if (plan.functor == Functor::Copy) {
            copyRange(plan, begin, end);
            return;
        }
        RowFeeder feeder(plan, row, compute);
        forEachRow(plan.loop, begin, end,
                   [&](const Offsets& offsets, int64_t length) { feeder.feed(offsets, length); });
    };
    if (plan.isOrdered)
        runRange(0, plan.loop.count());
    else
        parallelFor(plan.loop.count(), 1, runRange);
}

} // namespace stridescope

#include "core/engine/cpu/cpu_device.h"
#include "core/engine/cpu/tiles.h"
#include "core/engine/cpu/tiling.h"
#include "core/plan/guard_use.h"

#include <utility>

namespace stridescope::engine {
namespace {

using namespace cpu;

constexpr int64_t mostCachedBytes = 12 << 20;

bool isUniform(const Dims& strides) {
    return std::all_of(strides.begin(), strides.end(), [](int64_t stride) { return stride == 0; });
}

bool needsStaging(const MapPlan& plan) {
    for (size_t i = 0; i < plan.operands.size(); ++i) {
        const bool isConverted = plan.functor != Functor::Copy && plan.operands[i].dtype != computeType(plan.dtype);
        if (isConverted || plan.loop.strides[i][0] != 1)
            return true;
    }
    return plan.loop.sizes[0] < shortRow;
}

class Mapping {
public:
    explicit Mapping(const MapPlan& plan)
        : m_plan(plan), m_count(plan.loop.count()), m_tiling(plan.loop, needsStaging(plan)),
          m_compute(plan.functor == Functor::Copy ? plan.operands[0].dtype : computeType(plan.dtype)) {
        const bool usesVectorMaths = m_count >= leastElementsForVectorMaths;
        if (plan.functor != Functor::Copy)
            m_row = visitComputeType(
                plan.dtype, [&]<class T>(T) { return tunedLoops().of<T>().mapRow(plan.functor, usesVectorMaths); });
        for (size_t i = 0; i < plan.operands.size(); ++i) {
            Operand& operand = m_operands[i] = plan.operands[i];
            if (operand.constant) {
                operand = {reinterpret_cast<std::byte*>(&m_constants[i]), m_compute, operand.constant};
                operand.constant->store(m_compute, operand.address);
            }
        }
    }

    void run() const {
        if (isRunInPlace())
            return m_plan.isOrdered
                       ? computeInPlace(0, m_count)
                       : parallelFor(m_count, 1, [this](int64_t begin, int64_t end) { computeInPlace(begin, end); });
        if (m_plan.isOrdered)
            return m_row.run ? computeInOrder() : copyInOrder();
        parallelFor(m_tiling.count(), m_tiling.columns * m_tiling.rows, [this](int64_t begin, int64_t end) {
            m_row.run ? computeTiles(begin, end) : copyTiles(begin, end);
        });
    }

private:
    DType rowType(size_t operand) const { return operand == 0 && m_row.givesBool ? DType::Bool : m_compute; }

    Tile tileOf(size_t operand, const Tiling::Piece& piece) const {
        return {elementAt(m_operands[operand], piece.offsets[operand]), m_operands[operand].dtype,
                m_plan.loop.strides[operand][0], m_tiling.rowStride(operand)};
    }

    /// Stepped operands are bound by memory, which is quickest when all of them stream at once. A second operand with
    /// one value for each row need not be spread out first.
    bool isRunInPlace() const {
        bool isStepped = false;
        for (size_t i = 0; i < m_plan.operands.size(); ++i) {
            if (m_operands[i].dtype != rowType(i))
                return false;
            isStepped |= std::abs(m_plan.loop.strides[i][0]) > 1;
        }
        const bool isTiny = m_count < shortRow;
        const auto& strides = m_plan.loop.strides;
        const bool hasValuePerRow = strides.size() == 3 && strides[0][0] == 1 && strides[1][0] == 1 &&
                                    strides[2][0] == 0 && !m_operands[2].constant && isFloating(m_compute) &&
                                    m_tiling.columns >= leastElementsForVectorMaths;
        return m_row.runStrided &&
               (m_plan.isOrdered || isTiny ||
                ((isStepped || hasValuePerRow) && !m_tiling.isTransposing && m_tiling.columns >= shortRow));
    }

    void computeInPlace(int64_t begin, int64_t end) const {
        Offsets strides{};
        for (size_t i = 0; i < m_plan.operands.size(); ++i)
            strides[i] = m_plan.loop.strides[i][0];
        forEachRow(m_plan.loop, begin, end, [&](const Offsets& offsets, int64_t length) {
            std::array<void*, maxOperands> addresses{};
            for (size_t i = 0; i < m_plan.operands.size(); ++i)
                addresses[i] = elementAt(m_operands[i], offsets[i]);
            m_row.runStrided(addresses.data(), strides.data(), length);
        });
    }

    void copyInOrder() const {
        const CastRow cast = castRow(m_operands[0].dtype, m_operands[1].dtype);
        const LoopNest& loop = m_plan.loop;
        forEachRow(loop, 0, loop.count(), [&](const Offsets& offsets, int64_t length) {
            cast(elementAt(m_operands[0], offsets[0]), loop.strides[0][0], elementAt(m_operands[1], offsets[1]),
                 loop.strides[1][0], length);
        });
    }

    void computeInOrder() const {
        std::array<double, maxOperands> cells{};
        std::array<void*, maxOperands> addresses{};
        std::array<CastRow, maxOperands> casts{};
        for (size_t i = 0; i < m_plan.operands.size(); ++i) {
            addresses[i] = &cells[i];
            casts[i] = i == 0 ? castRow(m_operands[0].dtype, rowType(0)) : castRow(m_compute, m_operands[i].dtype);
        }
        forEachElement(m_plan.loop, 0, m_plan.loop.count(), [&](const Offsets& offsets) {
            for (size_t i = 1; i < m_plan.operands.size(); ++i)
                casts[i](addresses[i], 1, elementAt(m_operands[i], offsets[i]), 1, 1);
            m_row.run(addresses.data(), 1);
            casts[0](elementAt(m_operands[0], offsets[0]), 1, addresses[0], 1, 1);
        });
    }

    void copyTiles(int64_t begin, int64_t end) const {
        if (m_operands[0].address == m_operands[1].address && m_operands[0].dtype == m_operands[1].dtype &&
            m_plan.loop.strides[0] == m_plan.loop.strides[1])
            return;
        // A transpose touches a new cache line with every few bytes that it writes. That is cheap only while the cache
        // holds the output, and its rows do not evict each other.
        const int64_t size = itemSize(m_operands[0].dtype);
        const bool isStaged =
            m_tiling.isTransposing && (m_count * size > mostCachedBytes || m_tiling.rowStride(0) * size % 512 == 0);
        for (int64_t number = begin; number < end; ++number) {
            const Tiling::Piece piece = m_tiling.piece(number);
            Tile from = tileOf(1, piece);
            if ((isStaged && piece.columns >= shortRow) || m_operands[0].address == m_operands[1].address) {
                const Tile staged = scratchTile(1, from.dtype, piece.columns, piece.rows);
                copyTile(staged, std::exchange(from, staged), piece.columns, piece.rows);
            }
            copyTile(tileOf(0, piece), from, piece.columns, piece.rows);
        }
    }

    void computeTiles(int64_t begin, int64_t end) const {
        const size_t count = m_plan.operands.size();
        std::array<Tile, maxOperands> tiles;
        for (size_t i = 1; i < count; ++i) {
            if (const int64_t length =
                    m_tiling.columns < shortRow ? m_tiling.columns * m_tiling.rows : m_tiling.columns;
                m_operands[i].constant)
                tiles[i] = {withPackedRows(i, {m_operands[i].address, m_compute, 0}, m_compute, length, 1).address,
                            m_compute};
        }
        for (int64_t number = begin; number < end; ++number) {
            const Tiling::Piece piece = m_tiling.piece(number);
            const bool isOneRow = m_tiling.columns < shortRow;
            for (size_t i = 0; i < count; ++i) {
                if (m_operands[i].constant)
                    continue;
                const Tile own = tiles[i] = tileOf(i, piece);
                if (hasPackedRows(own, rowType(i), piece.columns) &&
                    (!isOneRow || piece.rows == 1 || own.rowStride == piece.columns))
                    continue;
                tiles[i] = scratchTile(i, rowType(i), piece.columns, piece.rows);
                if (i > 0)
                    copyTile(tiles[i], own, piece.columns, piece.rows);
            }
            for (int64_t row = 0; row < (isOneRow ? 1 : piece.rows); ++row) {
                std::array<void*, maxOperands> addresses;
                for (size_t i = 0; i < count; ++i)
                    addresses[i] = tiles[i].address + row * tiles[i].rowStride * itemSize(tiles[i].dtype);
                m_row.run(addresses.data(), isOneRow ? piece.columns * piece.rows : piece.columns);
            }
            if (const Tile output = tileOf(0, piece); output.address != tiles[0].address)
                copyTile(output, tiles[0], piece.columns, piece.rows);
        }
    }

    const MapPlan& m_plan;
    int64_t m_count;
    Tiling m_tiling;
    DType m_compute;
    MapRow m_row; ///< None for a copy.
    std::array<Operand, maxOperands> m_operands;
    std::array<double, maxOperands> m_constants{};
};

} // namespace

void CpuDevice::run(const MapPlan& plan, CallObserver* observer) {
    // One value serves the whole loop, so it is widened once. An empty tensor can look uniform too, with no value.
    const bool readsOneValue = isReducedFloat(plan.dtype) && scalesBySecondInput(plan.functor) &&
                               !plan.operands[2].constant && isUniform(plan.loop.strides[2]) &&
                               (plan.loop.count() > 0 || !isGuarded(m_guards, Guard::EmptyScalar));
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
    if (plan.loop.count() > 0)
        Mapping(plan).run();
}

} // namespace stridescope::engine

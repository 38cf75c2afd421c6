#pragma once

#include "gpu/kernels/team.cuh"

namespace SS_KERNELS {

/// Some packs of a team's row, in each operand.
template <class T, int Width, int Packs>
struct RowPiece {
    using Values = Lanes<T, Width * Packs>;

    const RowArguments& given;
    const Located<int64_t, 3, 1>& row;
    int64_t first;
    int step;

    SS_INLINE Live live() const {
        Live packs = 0;
#pragma unroll
        for (int pack = 0; pack < Packs; ++pack)
            packs |= Live{row.live != 0 && first + pack * step < given.length} << pack;
        return packs;
    }

    SS_INLINE Lanes<int64_t, Packs> offsets(int operand) const {
        Lanes<int64_t, Packs> all;
#pragma unroll
        for (int pack = 0; pack < Packs; ++pack)
            all.at[pack] = row.offsets[operand].at[0] + (first + pack * step) * given.steps[operand];
        return all;
    }

    SS_INLINE Values load(int operand) const {
        return loadLanes<T, Width>(given.operands[operand], offsets(operand), live());
    }
    SS_INLINE void store(const Values& values) const {
        storeLanes<Width>(given.operands[0], offsets(0), live(), values);
    }

    template <class Visit>
    SS_INLINE void forEachLiveLane(const Visit& visit) const {
        const Live packs = live();
#pragma unroll
        for (int lane = 0; lane < Width * Packs; ++lane) {
            if (isLive(packs, lane / Width))
                visit(lane);
        }
    }
};

} // namespace SS_KERNELS

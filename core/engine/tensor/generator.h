#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

namespace stridescope::engine {

/// The draws that PyTorch's CPU generator is built from. All devices share one, so that their results can be compared.
/// It is the Mersenne twister of `std::mt19937`, which gives one word at a time and so takes four times as long.
class Generator {
public:
    static constexpr size_t stateWords = 624;

    explicit Generator(uint64_t seed = 0) { reseed(seed); }

    void reseed(uint64_t seed);

    uint32_t bits32() {
        if (m_next == stateWords)
            refill();
        ++m_drawCount;
        return m_words[m_next++];
    }
    uint64_t bits64() {
        const uint64_t high = bits32();
        return high << 32 | bits32();
    }
    /// In [0, 1), from 24 and 53 bits.
    float uniformFloat() { return static_cast<float>(bits32() & 0xFFFFFFU) * 0x1p-24F; }
    double uniformDouble() { return static_cast<double>(static_cast<int64_t>(bits64() & doubleMask)) * 0x1p-53; }
    /// Box-Muller. The second value of each pair waits for the next call.
    double normal();
    /// Sets each to whether the next `uniformDouble` is below `chance`.
    void tossCoins(std::span<bool> coins, double chance);

    /// How many words have been drawn, over all seeds.
    int64_t drawCount() const { return m_drawCount; }

private:
    static constexpr uint64_t doubleMask = (uint64_t{1} << 53) - 1;

    void refill();

    std::array<uint32_t, stateWords> m_state;
    std::array<uint32_t, stateWords> m_words; ///< Tempered, and ready to be handed out.
    size_t m_next = stateWords;
    std::optional<uint32_t> m_pendingSeed; ///< Many runs draw nothing, and a sweep reseeds for each case.
    std::optional<double> m_spareNormal;
    int64_t m_drawCount = 0;
};

} // namespace stridescope::engine

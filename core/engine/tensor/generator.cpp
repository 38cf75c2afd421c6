#include "core/engine/tensor/generator.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace stridescope::engine {
namespace {

[[gnu::target_clones("avx2", "default")]] void twistAndTemper(uint32_t* __restrict state, uint32_t* __restrict words) {
    constexpr size_t count = Generator::stateWords;
    constexpr size_t reach = 397;
    const auto twist = [state](size_t i, size_t next, size_t far) {
        const uint32_t joined = (state[i] & 0x80000000U) | (state[next] & 0x7FFFFFFFU);
        state[i] = state[far] ^ (joined >> 1) ^ (-(joined & 1U) & 0x9908B0DFU);
    };
    // In three parts, so that no index wraps and the loops can use vectors.
    for (size_t i = 0; i < count - reach; ++i)
        twist(i, i + 1, i + reach);
    for (size_t i = count - reach; i < count - 1; ++i)
        twist(i, i + 1, i + reach - count);
    twist(count - 1, 0, reach - 1);
    for (size_t i = 0; i < count; ++i) {
        uint32_t word = state[i] ^ (state[i] >> 11);
        word ^= (word << 7) & 0x9D2C5680U;
        word ^= (word << 15) & 0xEFC60000U;
        words[i] = word ^ (word >> 18);
    }
}

/// Whether the 53 bits of each pair of words are below `limit`.
[[gnu::target_clones("avx2", "default")]] void compareDraws(bool* __restrict out, const uint32_t* __restrict words,
                                                            size_t count, uint64_t limit) {
    constexpr uint32_t highMask = (1U << 21) - 1;
    const auto highLimit = static_cast<uint32_t>(limit >> 32);
    const auto lowLimit = static_cast<uint32_t>(limit);
    for (size_t i = 0; i < count; ++i)
        out[i] = (words[2 * i] & highMask) < highLimit + (words[2 * i + 1] < lowLimit ? 1 : 0);
}

} // namespace

void Generator::reseed(uint64_t seed) {
    m_pendingSeed = static_cast<uint32_t>(seed);
    m_next = stateWords;
    m_spareNormal.reset();
}

void Generator::refill() {
    if (m_pendingSeed) {
        m_state[0] = *std::exchange(m_pendingSeed, std::nullopt);
        for (uint32_t i = 1; i < stateWords; ++i)
            m_state[i] = 1812433253U * (m_state[i - 1] ^ (m_state[i - 1] >> 30)) + i;
    }
    twistAndTemper(m_state.data(), m_words.data());
    m_next = 0;
}

void Generator::tossCoins(std::span<bool> coins, double chance) {
    const auto limit = static_cast<uint64_t>(std::ceil(chance * 0x1p53));
    while (!coins.empty()) {
        coins[0] = uniformDouble() < chance; // this one may span two fills
        const size_t count = std::min(coins.size() - 1, (stateWords - m_next) / 2);
        compareDraws(coins.data() + 1, m_words.data() + m_next, count, limit);
        m_next += 2 * count;
        m_drawCount += static_cast<int64_t>(2 * count);
        coins = coins.subspan(count + 1);
    }
}

double Generator::normal() {
    if (m_spareNormal)
        return *std::exchange(m_spareNormal, std::nullopt);
    const double angle = 2 * M_PI * uniformDouble();
    const double radius = std::sqrt(-2 * std::log1p(-uniformDouble()));
    m_spareNormal = radius * std::sin(angle);
    return radius * std::cos(angle);
}

} // namespace stridescope::engine

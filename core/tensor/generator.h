#pragma once

#include <cstdint>
#include <optional>
#include <random>

namespace stridescope {

/// The draws that PyTorch's CPU generator is built from. All devices share one, so that their results can be compared.
class Generator {
public:
    explicit Generator(uint64_t seed = 0) { reseed(seed); }

    void reseed(uint64_t seed);

    uint32_t bits32();
    uint64_t bits64();
    /// In [0, 1), from 24 and 53 bits.
    float uniformFloat();
    double uniformDouble();
    /// Box-Muller. The second value of each pair waits for the next call.
    double normal();

    /// How many words have been drawn, over all seeds.
    int64_t drawCount() const { return m_drawCount; }

private:
    std::mt19937 m_engine; // NOLINT(cert-msc32-c,cert-msc51-cpp): reseeded in the constructor
    std::optional<double> m_spareNormal;
    int64_t m_drawCount = 0;
};

} // namespace stridescope

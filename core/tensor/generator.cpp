#include "core/tensor/generator.h"

#include <cmath>
#include <utility>

namespace stridescope {

void Generator::reseed(uint64_t seed) {
    m_engine.seed(static_cast<uint32_t>(seed));
    m_spareNormal.reset();
}

uint32_t Generator::bits32() {
    ++m_drawCount;
    return static_cast<uint32_t>(m_engine());
}

uint64_t Generator::bits64() {
    const uint64_t high = bits32();
    return high << 32 | bits32();
}

float Generator::uniformFloat() {
    return static_cast<float>(bits32() & 0xFFFFFFU) * 0x1p-24F;
}

double Generator::uniformDouble() {
    return static_cast<double>(bits64() & ((uint64_t{1} << 53) - 1)) * 0x1p-53;
}

double Generator::normal() {
    if (m_spareNormal)
        return *std::exchange(m_spareNormal, std::nullopt);
    const double angle = 2 * M_PI * uniformDouble();
    const double radius = std::sqrt(-2 * std::log1p(-uniformDouble()));
    m_spareNormal = radius * std::sin(angle);
    return radius * std::cos(angle);
}

} // namespace stridescope

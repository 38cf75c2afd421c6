#include "core/base/dtype.h"

#include <algorithm>
#include <cmath>

namespace stridescope {
namespace {

struct DTypeFacts {
    std::string_view name;
    int64_t itemSize;
};

constexpr std::array<DTypeFacts, allDTypes.size()> facts{{{"bool", 1},
                                                          {"uint8", 1},
                                                          {"int8", 1},
                                                          {"int16", 2},
                                                          {"int32", 4},
                                                          {"int64", 8},
                                                          {"float16", 2},
                                                          {"bfloat16", 2},
                                                          {"float32", 4},
                                                          {"float64", 8}}};

} // namespace

std::string_view dtypeName(DType dtype) {
    return facts[static_cast<size_t>(dtype)].name;
}

std::optional<DType> dtypeNamed(std::string_view name) {
    for (const DType dtype : allDTypes) {
        if (dtypeName(dtype) == name)
            return dtype;
    }
    return std::nullopt;
}

int64_t itemSize(DType dtype) {
    return facts[static_cast<size_t>(dtype)].itemSize;
}

DTypeCategory categoryOf(DType dtype) {
    if (dtype == DType::Bool)
        return DTypeCategory::Bool;
    return isFloating(dtype) ? DTypeCategory::Floating : DTypeCategory::Integer;
}

double spacingAt(double value, DType dtype) {
    struct Format {
        int fractionBits;
        int leastExponent;
    };
    const Format format = dtype == DType::Float16    ? Format{10, -14}
                          : dtype == DType::BFloat16 ? Format{7, -126}
                          : dtype == DType::Float32  ? Format{23, -126}
                                                     : Format{52, -1022};
    const int exponent = value == 0 || !std::isfinite(value) ? format.leastExponent : std::ilogb(value);
    return std::ldexp(1.0, std::max(exponent, format.leastExponent) - format.fractionBits);
}

DType promoteTypes(DType a, DType b) {
    const auto [low, high] = std::minmax(a, b);
    if (low == DType::UInt8 && high == DType::Int8)
        return DType::Int16;
    if (low == DType::Float16 && high == DType::BFloat16)
        return DType::Float32;
    return high;
}

} // namespace stridescope

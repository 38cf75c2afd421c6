#include "core/record/audit.h"

#include "core/layout/facts.h"

#include <algorithm>

namespace stridescope::record {

bool RepeatedCall::isConsistent() const {
    const Layout result{sizes, Dims(sizes.size())};
    const auto isInside = [&](int64_t position) { return position >= 0 && position < result.numel(); };
    const auto fits = [&](const Values& values) { return values.size() == std::ssize(positions); };
    const auto isFilled = [](const AuditedOperand& operand) {
        return !operand.values || (operand.values->dtype == operand.dtype && isAddressable(operand.layout) &&
                                   operand.values->size() == operand.layout.numel());
    };
    const bool hasSizes = std::ranges::all_of(sizes, [](int64_t size) { return size >= 0; });
    return hasSizes && (positions.empty() || isAddressable(result)) && std::ranges::all_of(positions, isInside) &&
           fits(actual) && fits(expected) && std::ranges::all_of(disturbed, fits) &&
           std::ranges::all_of(operands, isFilled);
}

} // namespace stridescope::record

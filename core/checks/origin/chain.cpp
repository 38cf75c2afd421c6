#include "core/checks/origin/chain.h"

namespace stridescope::origin {

std::optional<Dims> Link::index() const {
    return positions.count() == 1 ? std::optional(unravel(positions.lowest(), tensor.layout.sizes)) : std::nullopt;
}

std::string_view linkKindName(Link::Kind kind) {
    return std::array{"op", "store", "load", "input"}[kind];
}

std::string_view flawName(Link::Flaw flaw) {
    return std::array{"", "gap", "outside", "misaligned", "unwritten", "race", "nan"}[flaw];
}

} // namespace stridescope::origin

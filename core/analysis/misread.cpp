#include "core/analysis/misread.h"

#include <fmt/core.h>

namespace stridescope {

std::string Misread::sentence() const {
    const std::string action =
        fmt::format("{} {} {}", isInBackward ? "backward" : "forward", isWrite ? "wrote" : "read", name);
    if (own.offset == used.offset)
        return fmt::format("{} with strides {}; it has {}", action, tupleText(used.strides), tupleText(own.strides));
    if (own.strides == used.strides)
        return fmt::format("{} from offset {}; it starts at {}", action, used.offset, own.offset);
    return fmt::format("{} with strides {} from offset {}; it has {} from {}", action, tupleText(used.strides),
                       used.offset, tupleText(own.strides), own.offset);
}

} // namespace stridescope

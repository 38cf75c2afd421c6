#pragma once

#include "core/base/scalar.h"
#include "core/formats/bytes.h"

#include <vector>

namespace stridescope::formats {

/// What a pickle describes, with nothing imported or called. Nodes name each other by position, and may form cycles.
struct Pickle {
    struct Node {
        enum Kind : uint8_t {
            None,
            Number,
            Text,
            Tuple,
            List,
            Set,

            Dict,       ///< Keys and values take turns.
            Global,     ///< Only its name.
            Call,       ///< The callee and its arguments, and then any keys and values that were set on the result.
            Persistent, ///< Stands for what its one item identifies.
        };

        Kind kind = None;
        Scalar number;
        std::string text;
        std::vector<int> items;
    };

    std::vector<Node> nodes;
    int root = 0;
};

/// Leaves `cursor` behind it. Throws an error of the class UnpicklingError.
Pickle readPickle(Cursor& cursor);

} // namespace stridescope::formats

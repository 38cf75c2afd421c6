#pragma once

#include "core/checks/origin/chain.h"

/// The words in which the terminal and the window show a chain, as a tree.
namespace stridescope::origin {

struct LinkRow {
    std::string subject; ///< "y[1] = 2380", or "s[8] … s[39]".
    std::string detail;  ///< "stored at line 6 by threads 8 to 39".
    bool standsOut = false;
    /// A load's input is told in its own row, and is no child.
    std::vector<int> children;
};

LinkRow rowOf(const Chain& chain, int id);

/// A tree with one line for each link, and then the notes.
std::string chainText(const Chain& chain);

} // namespace stridescope::origin

#pragma once

#include <QString>

#include <vector>

namespace stridescope {

struct Example {
    QString id;
    QString path;
    QString title;
    QString summary; ///< The first sentence of its opening comment.
    bool isBug;      ///< One of the PyTorch bugs that a guard replays.
};

std::vector<Example> examples();

} // namespace stridescope

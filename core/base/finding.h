#pragma once

#include <string>

namespace stridescope {

enum class Severity { Note, Warning, Error };

/// Something worth telling the user that does not stop the script.
struct Finding {
    std::string kind;
    Severity severity = Severity::Note;
    std::string message;
    int line = 0;
    int step = -1; ///< Of the trace, if one was running.

    bool operator==(const Finding&) const = default;
};

} // namespace stridescope

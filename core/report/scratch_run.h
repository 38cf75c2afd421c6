#pragma once

#include "core/base/temporary_folder.h"

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace stridescope::report {

/// A temporary folder in which an exported program is tried. It goes on destruction.
class ScratchRun {
public:
    struct Ending {
        bool hasStarted = false;
        int status = -1;           ///< Of its exit; -1 if it was killed.
        std::string lastErrorLine; ///< The last line of its errors, or why it has not started.
    };

    ScratchRun();

    std::string pathOf(const std::string& name) const { return m_folder ? m_folder->pathOf(name) : name; }
    /// Returns its path.
    std::string write(const std::string& name, const std::string& text) const;
    Ending execute(std::vector<std::string> arguments) const;

private:
    std::optional<TemporaryFolder> m_folder; ///< Empty if there is none to be had.
};

} // namespace stridescope::report

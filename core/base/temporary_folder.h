#pragma once

#include <filesystem>

namespace stridescope::inline base {

/// A new folder among the temporary files. It is removed with all that it holds.
class TemporaryFolder {
public:
    /// Throws a `UsageError` if it cannot be made.
    TemporaryFolder();
    ~TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;

    const std::filesystem::path& path() const { return m_path; }
    std::string pathOf(const std::string& name) const { return (m_path / name).string(); }

private:
    std::filesystem::path m_path;
};

} // namespace stridescope::inline base

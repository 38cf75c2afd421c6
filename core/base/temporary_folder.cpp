#include "core/base/temporary_folder.h"

#include "core/base/error.h"

#include <cstdlib>
#include <cstring>

namespace stridescope::inline base {

TemporaryFolder::TemporaryFolder() {
    std::error_code ignored;
    std::string pattern = (std::filesystem::temp_directory_path(ignored) / "stridescope-XXXXXX").string();
    if (!mkdtemp(pattern.data()))
        throw UsageError("cannot make the folder {}: {}", pattern, std::strerror(errno));
    m_path = std::filesystem::absolute(pattern, ignored);
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(m_path, ignored);
}

} // namespace stridescope::inline base

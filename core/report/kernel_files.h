#pragma once

#include "core/record/request.h"

#include <filesystem>
#include <map>

/// Reads a kernel's file and the user's own headers for an export. Unsaved text comes before what is on the disk.
namespace stridescope::report {

/// Nothing if it cannot be read, or is not text.
std::optional<std::string> sourceText(const std::filesystem::path& file, const record::Origin& origin);

/// The texts, by path, of the headers that a file includes, directly or not, from beside it or from `folders`. An
/// `#include` counts even if an `#if` skips it, and one that names a macro is not followed. Nothing if they come to
/// more than a mebibyte.
std::optional<std::map<std::filesystem::path, std::string>> headersOf(const std::filesystem::path& file,
                                                                      const std::vector<std::filesystem::path>& folders,
                                                                      const record::Origin& origin);

} // namespace stridescope::report

#pragma once

#include <string_view>

namespace stridescope::test {

/// Gives any bytes to one of the project's parsers: "script", "paste", "data", "protocol", "saved" or "ptx". A refusal
/// is no fault, so this returns whether they were accepted, and only a bug makes it throw or crash.
bool feedReader(std::string_view reader, std::string_view bytes);

} // namespace stridescope::test

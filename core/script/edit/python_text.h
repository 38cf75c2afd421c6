#pragma once

#include "core/script/edit/fresh_names.h"
#include "core/script/edit/literals.h"
#include "core/script/edit/tensor_path.h"
#include "core/script/syntax/tree.h"

/// Copying parts of one script into another. It includes the other small tools that a writer of Python needs.
namespace stridescope::edit {

/// With its decorators.
std::string statementText(const syntax::Module& module, const syntax::Node& statement);

/// One level deeper, with one newline at the end.
std::string indented(std::string_view text);

} // namespace stridescope::edit

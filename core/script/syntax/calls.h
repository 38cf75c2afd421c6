#pragma once

#include "core/script/syntax/tree.h"

/// Reading calls and literals out of a tree, for the tools that edit scripts.
namespace stridescope::syntax {

/// The `x` of `x.method(...)`; null if the node is no such call.
const Node* receiverOf(const Node& node, std::string_view method);

/// A call's argument by position, counted from 0, or by keyword; null if it has none.
const Node* argumentOf(const Node& call, size_t position, std::string_view keyword);
inline constexpr size_t keywordOnly = SIZE_MAX;

std::optional<int64_t> integerLiteral(const Node* node);
std::optional<std::vector<int64_t>> integerListLiteral(const Node* node);

/// The name in `name = value`; empty for any other statement.
std::string assignedName(const Node& statement);

/// Of a function or a class.
bool isDefinition(const Node& statement);
bool hasDecorator(const Node& statement);
bool isImport(const Node& statement);

/// Whether `.method()` could follow its text without brackets around it.
bool isPrimary(const Node& node);

} // namespace stridescope::syntax

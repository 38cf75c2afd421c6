#include "core/script/syntax/calls.h"

namespace stridescope::syntax {

const Node* receiverOf(const Node& node, std::string_view method) {
    return node.kind == Kind::Call && node[0].is(Kind::Attribute, method) ? node[0].children[0] : nullptr;
}

const Node* argumentOf(const Node& call, size_t position, std::string_view keyword) {
    for (size_t i = 1; i < call.children.size(); ++i) {
        if (call[i].is(Kind::Keyword, keyword))
            return call[i].children[0];
        if (i - 1 == position && call[i].kind != Kind::Keyword && call[i].kind != Kind::Starred &&
            call[i].kind != Kind::DoubleStarred)
            return call.children[i];
    }
    return nullptr;
}

std::optional<int64_t> integerLiteral(const Node* node) {
    if (node && node->is(Kind::Unary, "-")) {
        const std::optional<int64_t> magnitude = integerLiteral(node->children[0]);
        return magnitude ? std::optional(-*magnitude) : std::nullopt;
    }
    return node && node->number && !node->number->isFloating() ? std::optional(node->number->toInt()) : std::nullopt;
}

std::optional<std::vector<int64_t>> integerListLiteral(const Node* node) {
    if (!node || (node->kind != Kind::Tuple && node->kind != Kind::List))
        return std::nullopt;
    std::vector<int64_t> values;
    for (const Node* item : node->children) {
        const std::optional<int64_t> value = integerLiteral(item);
        if (!value)
            return std::nullopt;
        values.push_back(*value);
    }
    return values;
}

std::string assignedName(const Node& statement) {
    return statement.kind == Kind::Assign && statement.children.size() == 2 && statement[0].kind == Kind::Name
               ? statement[0].text
               : "";
}

bool isDefinition(const Node& statement) {
    return statement.kind == Kind::FunctionDef || statement.kind == Kind::ClassDef;
}

bool hasDecorator(const Node& statement) {
    return isDefinition(statement) && statement.children.size() > 2;
}

bool isImport(const Node& statement) {
    return statement.kind == Kind::Import || statement.kind == Kind::ImportFrom;
}

bool isPrimary(const Node& node) {
    return node.kind == Kind::Name || node.kind == Kind::Call || node.kind == Kind::Attribute ||
           node.kind == Kind::Subscript;
}

} // namespace stridescope::syntax

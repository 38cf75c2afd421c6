#include "core/engine/autograd/op.h"

#include "core/base/text.h"

namespace stridescope::engine {

void OpTable::add(std::vector<OpDef> family) {
    for (OpDef& definition : family) {
        const Op& op = m_ops.emplace_back(std::move(definition));
        for (const std::string_view name : op.signature.names)
            m_byName[name].push_back(&op);
    }
}

Overloads OpTable::named(std::string_view name, unsigned form) const {
    const auto found = m_byName.find(name);
    if (found == m_byName.end())
        return {};
    Overloads overloads = found->second;
    eraseIf(overloads, [form](const Op* op) { return (op->def.forms & form) != form; });
    return overloads;
}

BoundOp bindOverload(const Overloads& overloads, const GivenArgs& given) {
    std::string mismatch;
    for (const Op* op : overloads) {
        if (std::optional<Args> args = op->signature.bind(given, mismatch))
            return {*op, std::move(*args)};
    }
    std::vector<std::string> signatures;
    signatures.reserve(overloads.size());
    for (const Op* op : overloads) {
        const std::string_view text = op->def.signature;
        signatures.push_back(
            fmt::format("{}{}", op->name(), text.substr(text.find('('), text.find(')') - text.find('(') + 1)));
    }
    throw TypeError("{}: {}", overloads[0]->name(),
                    overloads.size() == 1 ? mismatch : "these arguments fit none of its forms")
        .withHint("expected " + join(signatures, " or "));
}

} // namespace stridescope::engine

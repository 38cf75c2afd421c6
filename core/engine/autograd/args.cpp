#include "core/engine/autograd/args.h"

#include "core/base/text.h"
#include "core/engine/autograd/signature.h"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace stridescope::engine {

Arg::Arg(const Tensor& tensor) {
    if (tensor)
        m_value = tensor;
}

const Tensor& Arg::tensor() const {
    static const Tensor undefined;
    return isNone() ? undefined : std::get<Tensor>(m_value);
}

std::string Arg::text() const {
    if (const auto* tensor = getIf<Tensor>())
        return tensor->isNumber() ? tensor->data().number->text() : tensor->text();
    if (const auto* list = getIf<Tensors>()) {
        std::vector<std::string> items;
        for (const Tensor& item : *list)
            items.push_back(Arg(item).text());
        return "[" + join(items, ", ") + "]";
    }
    if (getIf<Scalar>())
        return scalar().text();
    if (getIf<Dims>())
        return tupleText(dims());
    if (getIf<std::string>())
        return "'" + string() + "'";
    if (const auto* dtype = getIf<DType>())
        return std::string(dtypeName(*dtype));
    if (const auto* format = getIf<MemoryFormat>())
        return std::string(formatName(*format));
    if (const auto* place = getIf<Place>())
        return place->text();
    return "None";
}

std::string_view Arg::typeName() const {
    if (getIf<Scalar>())
        return std::array{"a bool", "an int", "a float"}[static_cast<size_t>(scalar().category())];
    return std::array{"None",  "a tensor", "a list of tensors", "",        "a list of ints",
                      "a str", "a dtype",  "a memory format",   "a device"}[m_value.index()];
}

const Arg* Args::find(std::string_view name) const {
    const int position = m_signature->positionOf(name);
    return position < 0 ? nullptr : &m_values[position];
}

Arg* Args::find(std::string_view name) {
    return const_cast<Arg*>(std::as_const(*this).find(name));
}

const Arg& Args::operator[](std::string_view name) const {
    if (const Arg* arg = find(name))
        return *arg;
    throw std::logic_error(fmt::format("{} has no parameter {}", m_signature->name(), name));
}

Tensors Args::tensors() const {
    Tensors all;
    forEachTensor([&](const Tensor& tensor) { all.push_back(tensor); });
    return all;
}

} // namespace stridescope::engine

#pragma once

#include "core/engine/tensor/tensor.h"

#include <variant>

namespace stridescope::engine {

struct Signature;

/// One argument of an op. Binding has checked it against its parameter, so the accessors do not.
class Arg {
public:
    Arg() = default;
    Arg(const Tensor& tensor);
    Arg(Tensors tensors) : m_value(std::move(tensors)) {}
    Arg(const Scalar& scalar) : m_value(scalar) {}
    Arg(bool flag) : m_value(Scalar(flag)) {}
    Arg(int number) : m_value(Scalar(number)) {}
    Arg(int64_t number) : m_value(Scalar(number)) {}
    Arg(double number) : m_value(Scalar(number)) {}
    Arg(Dims dims) : m_value(std::move(dims)) {}
    Arg(std::string text) : m_value(std::move(text)) {}
    Arg(const char* text) : m_value(std::string(text)) {}
    Arg(DType dtype) : m_value(dtype) {}
    Arg(MemoryFormat format) : m_value(format) {}
    Arg(Place place) : m_value(place) {}

    bool isNone() const { return m_value.index() == 0; }
    template <class T>
    const T* getIf() const {
        return std::get_if<T>(&m_value);
    }
    template <class T>
    T valueOr(T fallback) const {
        return getIf<T>() ? *getIf<T>() : fallback;
    }

    /// Undefined for None.
    const Tensor& tensor() const;
    const Tensors& tensors() const { return std::get<Tensors>(m_value); }
    const Scalar& scalar() const { return std::get<Scalar>(m_value); }
    int64_t integer() const { return scalar().toInt(); }
    double real() const { return scalar().toDouble(); }
    bool flag() const { return !isNone() && scalar().toBool(); }
    const Dims& dims() const { return std::get<Dims>(m_value); }
    const std::string& string() const { return std::get<std::string>(m_value); }
    bool is(std::string_view text) const { return getIf<std::string>() && string() == text; }

    /// As it would be typed; a tensor shows its name and sizes.
    std::string text() const;
    std::string_view typeName() const;

private:
    std::variant<std::monostate, Tensor, Tensors, Scalar, Dims, std::string, DType, MemoryFormat, Place> m_value;
};

using ArgList = SmallVector<Arg, 4>;

/// One argument for each parameter of a signature.
class Args {
public:
    Args(const Signature& signature, std::vector<Arg> values) : m_signature(&signature), m_values(std::move(values)) {}

    const Arg& operator[](std::string_view name) const;
    const Arg& at(size_t position) const { return m_values[position]; }
    Arg& at(size_t position) { return m_values[position]; }
    Arg* find(std::string_view name);
    const Arg* find(std::string_view name) const;
    size_t size() const { return m_values.size(); }

    /// The first argument, which is a tensor for all ops but factories.
    const Tensor& input() const { return m_values[0].tensor(); }
    const Tensor& tensor(std::string_view name) const { return (*this)[name].tensor(); }
    /// Every tensor given, in order, with lists flattened.
    Tensors tensors() const;
    /// Calls `visit` with each of those, and copies none.
    template <class Visit>
    void forEachTensor(const Visit& visit) const {
        for (const Arg& arg : m_values) {
            if (const auto* tensor = arg.getIf<Tensor>())
                visit(*tensor);
            const auto* list = arg.getIf<Tensors>();
            for (size_t i = 0; list && i < list->size(); ++i) {
                if ((*list)[i])
                    visit((*list)[i]);
            }
        }
    }

    /// The same arguments with each tensor replaced by what `change` makes of it.
    template <class Change>
    Args withTensors(const Change& change) const {
        Args changed = *this;
        for (Arg& arg : changed.m_values) {
            if (const auto* tensor = arg.getIf<Tensor>()) {
                arg = change(*tensor);
            } else if (const auto* list = arg.getIf<Tensors>()) {
                Tensors items;
                for (const Tensor& item : *list)
                    items.push_back(item ? change(item) : item);
                arg = std::move(items);
            }
        }
        return changed;
    }

private:
    const Signature* m_signature;
    std::vector<Arg> m_values;
};

} // namespace stridescope::engine

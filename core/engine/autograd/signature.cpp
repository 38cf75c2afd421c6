#include "core/engine/autograd/signature.h"

#include "core/base/text.h"
#include "core/engine/tensor/transfer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <stdexcept>

namespace stridescope::engine {
namespace {

struct TypeWords {
    std::string_view inSignature;
    std::string_view inMessage;
};

constexpr std::array<TypeWords, Parameter::Any + 1> typeWords{{
    {"Tensor", "a tensor"},
    {"Operand", "a tensor or a number"},
    {"Tensor[]", "a list of tensors"},
    {"Tensor?[]", "a list of tensors"},
    {"int", "an int"},
    {"int[]", "a list of ints"},
    {"int...", "a list of ints"},
    {"float", "a number"},
    {"Scalar", "a number"},
    {"bool", "a bool"},
    {"str", "a str"},
    {"dtype", "a dtype"},
    {"device", "a device"},
    {"format", "a memory format"},
    {"any", "anything"},
}};

Arg parseDefault(std::string_view text) {
    if (text == "None")
        return {};
    if (text == "True" || text == "False")
        return text == "True";
    if (text == "[]")
        return Dims{};
    if (text.front() == '\'')
        return std::string(text.substr(1, text.size() - 2));
    double value = 0;
    std::from_chars(text.begin(), text.end(), value);
    return text.find_first_of(".e") == std::string_view::npos ? Arg(static_cast<int64_t>(value)) : Arg(value);
}

/// A number, also when it comes as a tensor of one element.
std::optional<Scalar> numberIn(const Arg& arg, Parameter::Type type) {
    if (const auto* scalar = arg.getIf<Scalar>())
        return *scalar;
    const auto* tensor = arg.getIf<Tensor>();
    if (tensor && (type == Parameter::Int ? tensor->numel() == 1 : tensor->rank() == 0))
        return readItem(*tensor);
    return std::nullopt;
}

std::optional<int64_t> integerIn(const Arg& arg) {
    const std::optional<Scalar> number = numberIn(arg, Parameter::Int);
    return number && number->category() == DTypeCategory::Integer ? std::optional(number->toInt()) : std::nullopt;
}

std::optional<Arg> asIntList(std::span<const Arg> items) {
    Dims dims;
    for (const Arg& item : items) {
        const std::optional<int64_t> value = integerIn(item);
        if (!value)
            return std::nullopt;
        dims.push_back(*value);
    }
    return dims;
}

std::optional<Arg> asTensorList(std::span<const Arg> items) {
    Tensors tensors;
    for (const Arg& item : items) {
        if (!item.getIf<Tensor>())
            return std::nullopt;
        tensors.push_back(item.tensor());
    }
    return tensors;
}

bool fitsUnchanged(const Arg& arg, const Parameter& parameter) {
    if (arg.isNone())
        return parameter.acceptsNone;
    const auto* list = arg.getIf<Tensors>();
    const auto* scalar = arg.getIf<Scalar>();
    switch (parameter.type) {
    case Parameter::OperandType:
    case Parameter::TensorType: return arg.getIf<Tensor>();
    case Parameter::TensorList:
        return list && std::all_of(list->begin(), list->end(), [](const Tensor& item) { return bool(item); });
    case Parameter::SparseList: return list;
    case Parameter::Int: return scalar && scalar->category() == DTypeCategory::Integer;
    case Parameter::IntList:
    case Parameter::IntPack: return arg.getIf<Dims>();
    case Parameter::Float:
    case Parameter::ScalarType: return scalar;
    case Parameter::Bool: return scalar && !scalar->isFloating();
    case Parameter::String: return arg.getIf<std::string>();
    case Parameter::DTypeType: return arg.getIf<DType>();
    case Parameter::DeviceType: return arg.getIf<Place>();
    case Parameter::FormatType: return arg.getIf<MemoryFormat>();
    default: return true;
    }
}

/// For an argument that does not fit unchanged. Nothing if it cannot be made to fit.
std::optional<Arg> converted(const Arg& arg, const Parameter& parameter) {
    const auto* list = arg.getIf<Tensors>();
    switch (parameter.type) {
    case Parameter::OperandType:
        return arg.getIf<Scalar>() ? std::optional<Arg>(Tensor::number(arg.scalar())) : std::nullopt;
    case Parameter::TensorList:
    case Parameter::SparseList:
        return arg.getIf<Dims>() && arg.dims().empty() ? std::optional<Arg>(Tensors{}) : std::nullopt;
    case Parameter::Int: return integerIn(arg);
    case Parameter::IntList:
    case Parameter::IntPack: return list ? asIntList(ArgList(list->begin(), list->end())) : asIntList({&arg, 1});
    case Parameter::Float:
    case Parameter::ScalarType: return numberIn(arg, parameter.type);
    case Parameter::DeviceType:
        if (arg.getIf<std::string>())
            return Place::parse(arg.string());
        if (arg.getIf<Scalar>() && integerIn(arg))
            return Place{Place::Cuda, static_cast<int>(arg.integer())};
        return std::nullopt;
    default: return std::nullopt;
    }
}

Parameter parseParameter(std::string_view text, bool isKeywordOnly) {
    std::string_view type = text.substr(0, text.find(' '));
    const std::vector<std::string_view> nameAndDefault = split(text.substr(type.size() + 1), '=');
    Parameter parameter{.name = nameAndDefault[0], .acceptsNone = type.ends_with('?'), .isKeywordOnly = isKeywordOnly};
    type.remove_suffix(parameter.acceptsNone ? 1 : 0);
    const auto* words = std::find_if(typeWords.begin(), typeWords.end(),
                                     [&](const TypeWords& entry) { return entry.inSignature == type; });
    if (words == typeWords.end())
        throw std::logic_error(fmt::format("no parameter type is called {}", type));
    parameter.type = static_cast<Parameter::Type>(words - typeWords.begin());
    if (nameAndDefault.size() > 1) {
        parameter.fallback = parseDefault(nameAndDefault[1]);
        parameter.acceptsNone |= parameter.fallback->isNone();
    }
    return parameter;
}

/// PyTorch takes other spellings of a few keywords, most of them NumPy's.
std::string_view standardKeyword(std::string_view keyword) {
    if (keyword == "axis")
        return "dim";
    if (keyword == "axis0" || keyword == "axis1")
        return keyword == "axis0" ? "dim0" : "dim1";
    if (keyword == "split_size_or_sections")
        return "split_size";
    if (keyword == "keepdims")
        return "keepdim";
    return keyword == "x" || keyword == "a" || keyword == "self" ? "input" : keyword;
}

} // namespace

Signature::Signature(std::string_view text) {
    const size_t open = text.find('(');
    const size_t close = text.find(')');
    names = split(text.substr(0, open), '|');
    bool isKeywordOnly = false;
    for (const std::string_view piece : split(text.substr(open + 1, close - open - 1), ',')) {
        const std::string_view entry = trimmed(piece);
        if (entry == "*") {
            isKeywordOnly = true;
        } else if (entry == "options") {
            for (const char* option : {"dtype dtype=None", "device device=None", "bool requires_grad=False"})
                parameters.push_back(parseParameter(option, true));
        } else {
            parameters.push_back(parseParameter(entry, isKeywordOnly));
        }
    }
    returnsTuple = close + 1 < text.size();
    if (const size_t results = text.find('(', close); results != std::string_view::npos) {
        for (const std::string_view result : split(text.substr(results + 1, text.size() - results - 2), ','))
            resultNames.push_back(trimmed(result));
    }
}

int Signature::positionOf(std::string_view parameter) const {
    for (size_t i = 0; i < parameters.size(); ++i) {
        if (parameters[i].name == parameter)
            return static_cast<int>(i);
    }
    return -1;
}

std::optional<Args> Signature::bind(const GivenArgs& given, std::string& mismatch) const {
    const auto refuse = [&](std::string reason) {
        mismatch = std::move(reason);
        return std::nullopt;
    };
    SmallVector<const Arg*, 8> slots(parameters.size());
    std::optional<Arg> pack;
    for (size_t i = 0; i < given.positional.size() && !pack; ++i) {
        if (i >= parameters.size() || (parameters[i].isKeywordOnly && !given.isFromEngine))
            return refuse(fmt::format("it takes at most {} by position, but got {}",
                                      counted(static_cast<int64_t>(i), "argument"), given.positional.size()));
        if (parameters[i].type == Parameter::IntPack && !given.isFromEngine)
            pack = asIntList(given.positional.subspan(i));
        if (parameters[i].type == Parameter::TensorList &&
            (i + 1 == parameters.size() || parameters[i + 1].isKeywordOnly))
            pack = asTensorList(given.positional.subspan(i));
        slots[i] = pack ? &*pack : &given.positional[i];
    }
    for (const auto& [keyword, value] : given.keywords) {
        const int position = std::max(positionOf(keyword), positionOf(standardKeyword(keyword)));
        if (position < 0)
            return refuse(fmt::format("it has no argument called '{}'", keyword));
        if (slots[position])
            return refuse(fmt::format("argument '{}' is given twice", keyword));
        slots[position] = &value;
    }
    std::vector<Arg> values;
    values.reserve(parameters.size());
    for (size_t i = 0; i < parameters.size(); ++i) {
        const Parameter& parameter = parameters[i];
        if (!slots[i] && !parameter.fallback)
            return refuse(fmt::format("argument '{}' is missing", parameter.name));
        const Arg& written = slots[i] ? *slots[i] : *parameter.fallback;
        if (fitsUnchanged(written, parameter)) {
            values.push_back(written);
            continue;
        }
        std::optional<Arg> value = converted(written, parameter);
        if (!value)
            return refuse(fmt::format("argument '{}' must be {}, but it is {}", parameter.name,
                                      typeWords[parameter.type].inMessage, written.typeName()));
        values.push_back(std::move(*value));
    }
    return Args(*this, std::move(values));
}

} // namespace stridescope::engine

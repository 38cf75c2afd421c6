#pragma once

#include "core/engine/autograd/args.h"

#include <span>

namespace stridescope::engine {

struct Parameter {
    enum Type {
        TensorType,  ///< Tensor
        OperandType, ///< Operand: a tensor, or a number that becomes one
        TensorList,  ///< Tensor[]: as the last parameter, also given as separate arguments
        SparseList,  ///< Tensor?[]: items may be None
        Int,         ///< int
        IntList,     ///< int[]: one int counts as a list
        IntPack,     ///< int...: also given as separate arguments
        Float,       ///< float
        ScalarType,  ///< Scalar
        Bool,        ///< bool
        String,      ///< str
        DTypeType,   ///< dtype
        DeviceType,  ///< device
        FormatType,  ///< format
        Any,         ///< any
    };

    std::string_view name;
    Type type = Any;
    std::optional<Arg> fallback;
    bool acceptsNone = false;
    bool isKeywordOnly = false;

    bool holdsTensors() const { return type <= SparseList; }
};

/// Arguments as a caller wrote them.
struct GivenArgs {
    std::span<const Arg> positional;
    std::vector<std::pair<std::string, Arg>> keywords;
    bool isFromEngine = false; ///< C++ has no keywords, so it may give every argument by position.
};

/// Read from text such as "max(Tensor input, int dim, bool keepdim=False) -> (values, indices)". Other names for
/// the op follow the first after "|", a "?" after a type admits None, and `options` stands for a factory's dtype,
/// device and requires_grad.
struct Signature {
    explicit Signature(std::string_view text);

    std::string_view name() const { return names.front(); }
    int positionOf(std::string_view parameter) const;

    /// The arguments in parameter order, converted and with defaults; or nothing, and the reason in `mismatch`.
    std::optional<Args> bind(const GivenArgs& given, std::string& mismatch) const;

    std::vector<std::string_view> names;
    std::vector<Parameter> parameters;
    bool returnsTuple = false;
    std::vector<std::string_view> resultNames;
};

} // namespace stridescope::engine

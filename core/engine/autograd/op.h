#pragma once

#include "core/engine/autograd/signature.h"

#include <deque>
#include <functional>
#include <unordered_map>

namespace stridescope::engine {

class Saved;

/// Lets a rule with one result return just that.
template <class List>
struct OneOrMore : List {
    using List::List;
    OneOrMore(typename List::value_type one) { this->push_back(std::move(one)); }
    OneOrMore(List several) : List(std::move(several)) {}
};

struct TensorMeta {
    DType dtype;
    Layout layout;
};

using Results = OneOrMore<Tensors>;
using Metas = OneOrMore<SmallVector<TensorMeta, 2>>;

/// The ways in which a script can reach an op. One with no form serves only other ops.
enum Form : unsigned {
    Function = 1U << 0,   ///< torch.name(x)
    Method = 1U << 1,     ///< x.name()
    InPlace = 1U << 2,    ///< x.name_()
    Out = 1U << 3,        ///< torch.name(x, out=y)
    Functional = 1U << 4, ///< torch.nn.functional.name(x)
    Linalg = 1U << 5,     ///< torch.linalg.name(x)
    Property = 1U << 6,   ///< x.name
    Plain = Function | Method,
    Every = Plain | InPlace | Out,
};

enum Trait : unsigned {
    WritesDirectly = 1U << 0,      ///< Its kernel can write into an existing tensor of any layout, its input included.
    CastsOut = 1U << 1,            ///< `out=` may have another dtype, unless that drops a category.
    IgnoresInputValues = 1U << 2,  ///< Its first argument gives only sizes, dtype and device.
    WritesBroadcast = 1U << 3,     ///< PyTorch lets it write in place to a broadcast view.
    WidensHalves = 1U << 4,        ///< A composite that works in float32 on half types, and rounds once at the end.
    CrossesDevices = 1U << 5,      ///< Its tensors may be on different devices.
    Unwritten = 1U << 6,           ///< Its result holds no values yet.
    Random = 1U << 7,              ///< Its result depends on the generator, and on the order in which memory is filled.
    ReadsStorage = 1U << 8,        ///< Its result depends on where its input lies in memory, not only on its values.
    Elementwise = 1U << 9,         ///< Each element of its result depends on the same element of its inputs alone.
    ChecksOutFirst = 1U << 10,     ///< PyTorch refuses a broadcast `out=` even if it would be resized.
    SavesResultInPlace = 1U << 11, ///< PyTorch's in-place form keeps its result for backward, not a copy of its input.
    ReadsValueFirst = 1U << 12,    ///< It reads its one value before it writes, so that value may lie in its target.
    RefusesOwnTarget = 1U << 13,   ///< In place, PyTorch refuses even another operand that is exactly the target.
    /// PyTorch's derivative is one op on the saved operands, so under create_graph it requires grad if they do.
    HasBackwardOp = 1U << 14,
    Pointwise = Elementwise | WritesDirectly | CastsOut,
};

/// All that is known about one op. It is a kernel with a meta rule, a view, or a composite of other ops. A composite
/// with derivatives is one node of the graph, as the op is in PyTorch; without them, each of its parts is a node.
struct OpDef {
    using Derivative = std::function<Tensor(const Saved&, const Tensor& grad)>;

    std::string_view signature;
    unsigned forms = 0;
    unsigned traits = 0;
    /// Checks the arguments, and gives the dtypes and layouts of the results.
    std::function<Metas(const Args&)> meta;
    /// Writes every element of results that are already allocated.
    std::function<void(const Args&, const Tensors& results)> kernel;
    std::function<Layout(const Args&)> view;
    std::function<Results(const Args&)> composite;
    /// For each tensor parameter in order, its gradient from that of the first result; null if it has none. The
    /// engine sums away broadcast dimensions and restores the dtype.
    std::vector<Derivative> backward;
    /// What PyTorch's node keeps, where that is more than the derivatives that run would read. Backward fails if any of
    /// it was written to or freed. An entry is a parameter, "result", or "a for b": a is kept only if b requires grad.
    std::vector<std::string_view> saves;
    /// What PyTorch calls the result's `grad_fn`, where that is not the op's name followed by "Backward0".
    std::string_view node;
    /// Argument lists in Python, for the self-test, which defines T (any floats), P (positive floats), U (floats
    /// in (0, 1)), C (positive floats with no gradient), N (integers), B (bools) and I (indices below its first
    /// argument), each followed by sizes.
    std::vector<std::string_view> samples;
    std::vector<std::string_view> rejects;
};

struct Op {
    explicit Op(OpDef definition) : def(std::move(definition)), signature(def.signature) {}

    std::string_view name() const { return signature.name(); }
    bool has(Form form) const { return (def.forms & form) != 0; }
    bool has(Trait trait) const { return (def.traits & trait) != 0; }

    OpDef def;
    Signature signature;
};

using Overloads = SmallVector<const Op*, 4>;

/// Ops by name. Several may share one, and the first whose signature fits is called.
class OpTable {
public:
    void add(std::vector<OpDef> family);

    const std::deque<Op>& all() const { return m_ops; }
    /// Those with this name and form; form 0 matches all.
    Overloads named(std::string_view name, unsigned form = 0) const;

private:
    std::deque<Op> m_ops;
    std::unordered_map<std::string_view, Overloads> m_byName;
};

struct BoundOp {
    const Op& op;
    Args args;
};

/// Throws a `TypeError` if the arguments fit none of `overloads`.
BoundOp bindOverload(const Overloads& overloads, const GivenArgs& given);

} // namespace stridescope::engine

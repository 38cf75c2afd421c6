#include "core/base/text.h"
#include "core/engine/ops/vocabulary.h"

#include <algorithm>
#include <cctype>
#include <map>

namespace stridescope::engine::ops {
namespace {

/// A letter's code, or for the dimensions that "..." stands for, their position from the right as a negative number.
using Labels = Dims;

struct Term {
    Tensor tensor;
    Labels labels;
};

bool contains(const Labels& labels, int64_t label) {
    return std::find(labels.begin(), labels.end(), label) != labels.end();
}

int64_t positionOf(const Labels& labels, int64_t label) {
    return std::find(labels.begin(), labels.end(), label) - labels.begin();
}

int letterCount(std::string_view subscripts) {
    return static_cast<int>(std::count_if(subscripts.begin(), subscripts.end(), [](char c) { return c != '.'; }));
}

Labels parseSubscripts(std::string_view subscripts, int ellipsisRank) {
    const size_t dots = subscripts.find("...");
    Labels labels;
    for (size_t i = 0; i < subscripts.size(); ++i) {
        if (i == dots) {
            const Dims hidden = dimRange(-ellipsisRank, 0);
            labels.insert(labels.end(), hidden.begin(), hidden.end());
            i += 2;
        } else if (std::isalpha(static_cast<unsigned char>(subscripts[i]))) {
            labels.push_back(subscripts[i]);
        } else {
            throw RuntimeError("the subscripts '{}' may hold only letters and one '...'", subscripts);
        }
    }
    return labels;
}

/// A label that appears twice in one operand picks its diagonal.
Term withoutRepeats(Term term) {
    for (size_t later = 0; later < term.labels.size(); ++later) {
        const int64_t label = term.labels[later];
        const int64_t first = positionOf(term.labels, label);
        const auto second = static_cast<int64_t>(later);
        if (first == second)
            continue;
        if (term.tensor.size(first) != term.tensor.size(second))
            throw ShapeError("subscript {} is repeated for dimensions of {} that differ", static_cast<char>(label),
                             term.tensor.text());
        term.tensor = op("diagonal", term.tensor, 0, first, second);
        term.labels.erase(term.labels.begin() + second);
        term.labels.erase(term.labels.begin() + first);
        term.labels.push_back(label);
        return withoutRepeats(term);
    }
    return term;
}

Tensor arranged(const Term& term, const Labels& order) {
    Dims dims;
    for (const int64_t label : order)
        dims.push_back(positionOf(term.labels, label));
    return std::is_sorted(dims.begin(), dims.end()) ? term.tensor : op("permute", term.tensor, dims);
}

Term summedExcept(Term term, const Labels& kept) {
    Dims dims = dimRange(0, term.tensor.rank());
    eraseIf(dims, [&](int64_t dim) { return contains(kept, term.labels[dim]); });
    if (!dims.empty())
        term.tensor = op("sum", term.tensor, dims, false, term.tensor.dtype());
    eraseIf(term.labels, [&](int64_t label) { return !contains(kept, label); });
    return term;
}

Labels joined(std::initializer_list<Labels> groups) {
    Labels all;
    for (const Labels& group : groups)
        all.insert(all.end(), group.begin(), group.end());
    return all;
}

class Contraction {
public:
    Contraction(std::string equation, const Tensors& operands) {
        std::erase(equation, ' ');
        const size_t arrow = equation.find("->");
        const std::vector<std::string_view> inputs = split(std::string_view(equation).substr(0, arrow), ',');
        if (inputs.size() != operands.size())
            throw RuntimeError("the equation has {}, but {} given", counted(std::ssize(inputs), "operand"),
                               operands.size());
        for (size_t i = 0; i < inputs.size(); ++i)
            addOperand(inputs[i], operands[i]);
        if (arrow != std::string::npos) {
            m_output = parseSubscripts(std::string_view(equation).substr(arrow + 2), m_ellipsisRank);
        } else {
            for (const auto& [label, size] : m_sizes) {
                if (label < 0 || std::count(equation.begin(), equation.end(), label) == 1)
                    m_output.push_back(label);
            }
        }
        for (const int64_t label : m_output) {
            if (!m_sizes.contains(label) || std::count(m_output.begin(), m_output.end(), label) > 1)
                throw RuntimeError("the output's subscript {} must appear once there and in some operand",
                                   static_cast<char>(label));
        }
    }

    Tensor evaluate() {
        Term total = stretched(m_terms[0]);
        for (size_t next = 1; next < m_terms.size(); ++next) {
            Labels needed = m_output;
            for (size_t later = next + 1; later < m_terms.size(); ++later)
                needed = joined({needed, m_terms[later].labels});
            const Term other = stretched(m_terms[next]);
            total = contract(summedExcept(total, joined({needed, other.labels})),
                             summedExcept(other, joined({needed, total.labels})), needed);
        }
        const Tensor result = arranged(summedExcept(total, m_output), m_output);
        return result.isSame(m_terms[0].tensor) ? op("alias", result) : result;
    }

private:
    void addOperand(std::string_view subscripts, const Tensor& operand) {
        const int hidden = operand.rank() - letterCount(subscripts);
        if (hidden < 0 || (hidden > 0 && subscripts.find("...") == std::string_view::npos))
            throw ShapeError("the subscripts '{}' do not match the dimensions of {}", subscripts, operand.text());
        m_ellipsisRank = std::max(m_ellipsisRank, hidden);
        const Term& term = m_terms.emplace_back(withoutRepeats({operand, parseSubscripts(subscripts, hidden)}));
        for (size_t dim = 0; dim < term.labels.size(); ++dim) {
            const int64_t size = term.tensor.sizes()[dim];
            int64_t& known = m_sizes.try_emplace(term.labels[dim], size).first->second;
            if (known != size && known != 1 && size != 1)
                throw ShapeError("subscript {} has size {} in {}, but {} in an earlier operand",
                                 term.labels[dim] < 0 ? "..." : std::string(1, static_cast<char>(term.labels[dim])),
                                 size, operand.text(), known);
            known = size == 1 ? known : size;
        }
    }

    Dims sizesOf(const Labels& labels) const {
        Dims sizes;
        for (const int64_t label : labels)
            sizes.push_back(m_sizes.at(label));
        return sizes;
    }

    Term stretched(const Term& term) const {
        const Dims sizes = sizesOf(term.labels);
        return {sizes == term.tensor.sizes() ? term.tensor : op("expand", term.tensor, sizes), term.labels};
    }

    /// One batched matrix product, or a plain product if nothing is summed.
    Term contract(const Term& left, const Term& right, const Labels& needed) const {
        Labels batch;
        Labels inner;
        Labels rows;
        Labels columns = right.labels;
        for (const int64_t label : left.labels)
            (!contains(right.labels, label) ? rows : contains(needed, label) ? batch : inner).push_back(label);
        eraseIf(columns, [&](int64_t label) { return contains(left.labels, label); });
        const auto matrices = [&](const Term& term, const Labels& down, const Labels& across) {
            return reshape(arranged(term, joined({batch, down, across})),
                           {checkedNumel(sizesOf(batch)), checkedNumel(sizesOf(down)), checkedNumel(sizesOf(across))});
        };
        const Tensor product =
            op(inner.empty() ? "mul" : "bmm", matrices(left, rows, inner), matrices(right, inner, columns));
        const Labels labels = joined({batch, rows, columns});
        return {reshape(product, sizesOf(labels)), labels};
    }

    std::vector<Term> m_terms;
    std::map<int64_t, int64_t> m_sizes;
    Labels m_output;
    int m_ellipsisRank = 0;
};

} // namespace

std::vector<OpDef> einsumOps() {
    return {
        {.signature = "einsum(str equation, Tensor[] operands)",
         .forms = Function,
         .composite =
             [](const Args& a) { return Contraction(a["equation"].string(), a["operands"].tensors()).evaluate(); },
         .samples = {"'...ab,...bc->...ac', T(2, 2, 3), T(1, 3, 2)", "'ii', T(3, 3)", "'iji->j', T(2, 3, 2)",
                     "'i,j', T(2), T(3)", "'ab,bc,ca->', T(2, 3), T(3, 2), T(2, 2)", "'ij,jk->ki', T(2, 0), T(0, 3)"},
         .rejects = {"'ij,jk', T(2, 3), T(2, 2)", "'ij', T(2)", "'i->j', T(2)", "'i,j', T(2)"}},
    };
}

} // namespace stridescope::engine::ops

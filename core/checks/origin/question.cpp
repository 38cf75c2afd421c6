#include "core/checks/origin/origin.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/layout/typed_numbers.h"

namespace stridescope::origin {

Question questionIn(const record::Run& run, std::string_view text) {
    text = trimmed(text);
    std::vector<std::string> names;
    const record::TensorSnapshot* found = nullptr;
    std::string name;
    // A name may itself end in brackets, as "pair[0]" does, so the longest that fits is meant.
    const auto offer = [&](const std::string& own, const record::TensorSnapshot& tensor) {
        names.push_back(own);
        if (text.starts_with(own) && (text.size() == own.size() || text[own.size()] == '[') &&
            own.size() > name.size()) {
            found = &tensor;
            name = own;
        }
    };
    for (const record::NamedTensor* tensor : run.tensorsAndArrays()) {
        offer(tensor->name, *tensor);
        if (tensor->grad)
            offer(tensor->name + ".grad", *tensor->grad);
    }
    if (!found)
        throw UsageError("the script leaves no tensor called {}", text.substr(0, text.find('[')))
            .withHint(names.empty() ? "" : "it has " + briefList(names));

    std::string numbers(text.substr(name.size()));
    std::replace_if(
        numbers.begin(), numbers.end(), [](char each) { return each == '[' || each == ']'; }, ' ');
    Question question{*found};
    question.tensor.name = name;
    const Dims& sizes = found->layout.sizes;
    try {
        question.index = trimmed(numbers).empty() ? Dims() : dimsIn(numbers);
    } catch (const Error&) {
        throw UsageError("{} is not one element: its indices must be whole numbers", text);
    }
    if (question.index.size() != sizes.size())
        throw UsageError("{} has the sizes {}, so an element has {}", name, tupleText(sizes),
                         sizes.size() == 1 ? "1 index" : fmt::format("{} indices", sizes.size()))
            .withHint(fmt::format("for example '{}{}'", name, sizes.empty() ? "" : indexText(Dims(sizes.size()))));
    for (size_t dim = 0; dim < sizes.size(); ++dim) {
        int64_t& position = question.index[dim];
        if (position < -sizes[dim] || position >= sizes[dim])
            throw UsageError("{} is outside {}, which has the sizes {}", text, name, tupleText(sizes));
        position += position < 0 ? sizes[dim] : 0;
    }
    return question;
}

} // namespace stridescope::origin

#include "core/layout/typed_numbers.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <charconv>

namespace stridescope {
namespace {

template <class Number>
std::vector<Number> listIn(std::string_view typed, const char* noun) {
    std::string text(trimmed(typed));
    if (text.empty())
        throw ValueError("nothing is typed");
    for (const std::string_view wrapper : {"torch.Size", "tensor", "×"}) {
        for (size_t at = text.find(wrapper); at != std::string::npos; at = text.find(wrapper))
            text.replace(at, wrapper.size(), " ");
    }
    constexpr std::string_view separators = " \t\n,;()[]{}xX*|";
    std::vector<Number> numbers;
    for (size_t start = text.find_first_not_of(separators); start != std::string::npos;) {
        const size_t end = std::min(text.find_first_of(separators, start), text.size());
        const auto [stop, error] = std::from_chars(text.data() + start, text.data() + end, numbers.emplace_back());
        if (error != std::errc() || stop != text.data() + end)
            throw ValueError("'{}' is {}", text.substr(start, end - start),
                             error == std::errc::result_out_of_range ? "too large" : noun);
        start = text.find_first_not_of(separators, end);
    }
    return numbers;
}

} // namespace

Dims dimsIn(std::string_view text) {
    const std::vector<int64_t> numbers = listIn<int64_t>(text, "no whole number");
    if (std::ssize(numbers) > maxRank)
        throw ValueError("a tensor has at most {} dimensions", maxRank);
    return {numbers.begin(), numbers.end()};
}

int64_t integerIn(std::string_view text) {
    const Dims numbers = dimsIn(text);
    if (numbers.size() != 1)
        throw ValueError("it takes one number");
    return numbers[0];
}

std::vector<double> numbersIn(std::string_view text) {
    return listIn<double>(text, "no number");
}

} // namespace stridescope

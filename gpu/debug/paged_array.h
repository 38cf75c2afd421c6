#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <unordered_map>

/// An array over all addresses, of which only the pages that are written take memory.
namespace stridescope::gpu::debug {

template <class Item>
class PagedArray {
public:
    /// An aligned stretch of up to this many items lies in one page.
    static constexpr uint64_t pageItems = 1024;

    /// Null if nothing in its page has been written.
    Item* find(uint64_t index) {
        const uint64_t number = index / pageItems;
        if (number != m_lastNumber) {
            const auto page = m_pages.find(number);
            m_lastNumber = number;
            m_last = page == m_pages.end() ? nullptr : page->second.get();
        }
        return m_last ? m_last->data() + index % pageItems : nullptr;
    }

    Item* at(uint64_t index) {
        if (!find(index))
            m_last = (m_pages[m_lastNumber] = std::make_unique<Page>()).get();
        return m_last->data() + index % pageItems;
    }

private:
    using Page = std::array<Item, pageItems>;

    std::unordered_map<uint64_t, std::unique_ptr<Page>> m_pages;
    uint64_t m_lastNumber = UINT64_MAX;
    Page* m_last = nullptr;
};

} // namespace stridescope::gpu::debug

// The memory of an imitated card.

#pragma once

#include <sys/mman.h>

#include <cstring>

#include "threads.h"

// Bytes that start as nonsense and end at a forbidden page, so that a kernel that overruns them
// crashes. They are aligned only as far as their size is, which is stricter than a card.
class Guarded {
public:
    explicit Guarded(size_t size) : size(size), mapped((size + PAGE - 1) / PAGE * PAGE + 2 * PAGE) {
        void* pages = mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        require(pages != MAP_FAILED, "the host is out of memory");
        start = static_cast<char*>(pages);
        mprotect(start + PAGE, mapped - 2 * PAGE, PROT_READ | PROT_WRITE);
        spoil();
    }
    Guarded(const Guarded&) = delete;
    ~Guarded() { munmap(start, mapped); }

    char* data() const { return start + mapped - PAGE - size; }

    // As a number of any type, this is hugely negative or hugely positive.
    void spoil() const { std::memset(data(), 0xfe, size); }

    const size_t size;

private:
    static constexpr size_t PAGE = 4096;
    const size_t mapped;
    char* start;
};

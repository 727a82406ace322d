#include <malloc.h>

#include <cstdlib>
#include <new>

#define PHASE extern "C" __attribute__((noipa)) void

template <typename T> static T *keep(T *block) {
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

// 8 allocations of 1 + 2 + ... + 128 KiB.
PHASE c_family() {
    void *block = keep(malloc(1024));
    free(keep(realloc(block, 2048)));
    free(keep(calloc(4, 1024)));
    free(keep(aligned_alloc(64, 8192)));
    free(keep(memalign(64, 16384)));
    if (posix_memalign(&block, 64, 32768) == 0) free(block);
    free(keep(valloc(65536)));
    keep(realloc(keep(reallocarray(nullptr, 128, 1024)), 0));
}

// 4 allocations of 100 + 200 + 300 + 640 bytes. Placement takes nothing.
PHASE cxx_family() {
    operator delete(keep(operator new(100)), 100);
    delete[] keep(new char[200]);
    operator delete(keep(operator new(300, std::nothrow)));
    operator delete(keep(operator new(640, std::align_val_t(64))), std::align_val_t(64));
    char room[64];
    keep(operator new(64, room));
}

static void *kept;
PHASE grow() {
    kept = keep(malloc(1000000));
    free(keep(malloc(4000000)));
}
PHASE idle() {}
PHASE shrink() {
    keep(realloc(kept, size_t(1) << 60));  // fails, and leaves the block
    free(kept);
}
PHASE begin() {}

struct Arena {
    char *next = nullptr;
    __attribute__((noipa)) void *take(size_t size) {
        if (!next) next = static_cast<char *>(malloc(50000));
        return (next += size) - size;
    }
};

PHASE use_arena() {
    Arena arena;
    for (int i = 0; i < 100; i++) keep(arena.take(48));
}

int main() {
    begin();
    c_family();
    cxx_family();
    grow();
    idle();
    shrink();
    use_arena();
}

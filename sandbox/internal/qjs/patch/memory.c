// Allocation, and the copying and comparing of bytes.
//
// The engine's malloc is slow under wazero, and most blocks live briefly. So small freed blocks wait on a list for
// each size. The lists are bounded, and malloc gets their blocks back, so that it can still join them into large ones.

#include <wasm_simd128.h>

#include "patch.h"

enum {
  // malloc rounds a block and its header of four bytes up to this.
  GRAIN_BYTES = 16,
  MAX_SMALL_BYTES = 512,
  MAX_WAITING_BYTES = 1 << 20,
  // The engine counts this much for each block, beyond its usable size.
  OVERHEAD_BYTES = 8,
  PAGE_BYTES = 1 << 16,
};

typedef struct Block {
  struct Block *next;
} Block;

static Block *waiting[MAX_SMALL_BYTES / GRAIN_BYTES];
static u32 waiting_bytes;

OUT_OF_LINE static void return_waiting_blocks(void) {
  for (u32 i = 0; i < MAX_SMALL_BYTES / GRAIN_BYTES; i++) {
    while (waiting[i]) {
      Block *block = waiting[i];
      waiting[i] = block->next;
      heap_free(block);
    }
  }
  waiting_bytes = 0;
}

INLINE void *take_block(u32 bytes) {
  if (bytes <= MAX_SMALL_BYTES - 4) {
    u32 size = (bytes + 3) / GRAIN_BYTES;
    Block *block = waiting[size];
    if (block) {
      waiting[size] = block->next;
      waiting_bytes -= (size + 1) * GRAIN_BYTES;
      return block;
    }
  }
  return heap_allocate(bytes);
}

INLINE void give_block(Block *block, u32 usable) {
  if (usable > MAX_SMALL_BYTES) {
    heap_free(block);
    return;
  }
  block->next = waiting[usable / GRAIN_BYTES];
  waiting[usable / GRAIN_BYTES] = block;
  waiting_bytes += usable + 4;
  if (waiting_bytes > MAX_WAITING_BYTES) return_waiting_blocks();
}

INLINE void *resize_block(void *block, u32 bytes) {
  u32 usable = usable_bytes(block);
  if (bytes <= usable && usable - bytes < 2 * GRAIN_BYTES) return block;
  if (bytes > MAX_SMALL_BYTES) return heap_resize(block, bytes);
  void *moved = take_block(bytes);
  if (moved) {
    copy_bytes(moved, block, smaller(bytes, usable));
    give_block(block, usable);
  }
  return moved;
}

// These five are the runtime's allocator. The engine itself counts the bytes that pass through them.

// js_def_malloc
REPLACES(609) void *engine_allocate(void *opaque, u32 bytes) { return take_block(bytes); }

ORIGINAL(608) void *original_allocate_zeros(void *opaque, u32 count, u32 bytes);

// js_def_calloc
REPLACES(608) void *engine_allocate_zeros(void *opaque, u32 count, u32 bytes) {
  if (count != 1 || bytes > MAX_SMALL_BYTES) return original_allocate_zeros(opaque, count, bytes);
  u32 *block = take_block(bytes);
  // A block's usable size is 12 more than a multiple of 16.
  for (u32 *part = block; block && part < block + (bytes + 3) / 4; part += 4) {
    part[0] = part[1] = part[2] = 0;
    if (part + 3 < block + (bytes + 3) / 4) part[3] = 0;
  }
  return block;
}

// js_def_free
REPLACES(610) void engine_free(void *opaque, void *block) {
  if (block) give_block(block, usable_bytes(block));
}

// js_def_realloc
REPLACES(217) void *engine_resize(void *opaque, void *block, u32 bytes) {
  return block ? resize_block(block, bytes) : take_block(bytes);
}

// js__malloc_usable_size. The original always says zero, so that the collector does not see the size of garbage.
REPLACES(611) u32 engine_usable_bytes(void *block) { return block ? usable_bytes(block) : 0; }

// This is the start of malloc's state. Each map has a bit for each size of which it has a free block.
typedef struct {
  u32 small_map, tree_map;
  // It cuts small blocks from one that it has chosen.
  u32 chosen_bytes;
} Heap;

void fill_holes(void) {
  enum { HEAP_ADDRESS = 97156, HOLE_BYTES = 4096, TREES_OF_HOLES = 0xff, MAX_FILLED_BYTES = 512 << 10 };
  const volatile Heap *heap = (const Heap *)HEAP_ADDRESS;
  return_waiting_blocks();
  void *spared = heap->chosen_bytes >= HOLE_BYTES ? heap_allocate(heap->chosen_bytes - 4) : NULL;
  for (u32 filled = 0; filled < MAX_FILLED_BYTES; filled += GRAIN_BYTES) {
    if (!heap->small_map && !(heap->tree_map & TREES_OF_HOLES) && !heap->chosen_bytes) break;
    heap_allocate(GRAIN_BYTES - 4);
  }
  heap_free(spared);
}

INLINE void *count_block(void *block) {
  if (!block) __builtin_trap();
  runtime.allocated_bytes += usable_bytes(block) + OVERHEAD_BYTES;
  return block;
}

__attribute__((always_inline)) void *allocate(u32 bytes) { return count_block(take_block(bytes)); }

void *resize(void *block, u32 bytes) {
  if (!block) return allocate(bytes);
  runtime.allocated_bytes -= usable_bytes(block) + OVERHEAD_BYTES;
  return count_block(resize_block(block, bytes));
}

__attribute__((always_inline)) void deallocate(void *block) {
  if (!block) return;
  u32 usable = usable_bytes(block);
  runtime.allocated_bytes -= usable + OVERHEAD_BYTES;
  give_block(block, usable);
}

ORIGINAL(130) int original_extend_heap(int bytes);

// sbrk. The heap ends a page before the memory does, which leaves the margin that the shared bounds checks need.
REPLACES(130) int extend_heap(int bytes) {
  int old_end = original_extend_heap(bytes);
  return old_end == -1 ? -1 : old_end - PAGE_BYTES;
}

// Copies the first and the last part of a run of bytes that is one to two parts long.
#define COPY_ENDS(Part)                                           \
  do {                                                            \
    typedef Part __attribute__((aligned(1))) Unaligned;           \
    Part first = *(const Unaligned *)from;                        \
    Part last = *(const Unaligned *)(from + count - sizeof last); \
    *(Unaligned *)to = first;                                     \
    *(Unaligned *)(to + count - sizeof last) = last;              \
  } while (0)

// memcpy
REPLACES(176) OUT_OF_LINE void *copy_bytes(void *to, const void *from, u32 count) {
  if (count > 32) {
    __builtin_memcpy(to, from, count);
  } else if (count >= 16) {
    COPY_ENDS(v128_t);
  } else if (count >= 8) {
    COPY_ENDS(u64);
  } else if (count >= 4) {
    COPY_ENDS(u32);
  } else if (count >= 2) {
    COPY_ENDS(u16);
  } else if (count == 1) {
    *(u8 *)to = *(const u8 *)from;
  }
  return to;
}

// memcmp
REPLACES(175) int compare_bytes(const void *left, const void *right, u32 count) {
  for (u32 i = 0; i < count; i += 8) {
    u64 a = load64(left + i), b = load64(right + i);
    if (a == b) continue;
    u32 first = __builtin_ctzll(a ^ b) / 8;
    return i + first < count ? (u8)(a >> 8 * first) - (u8)(b >> 8 * first) : 0;
  }
  return 0;
}

// The common cases of the methods of Array, Map and Set.

#include "patch.h"

// Map and Set

typedef struct {
  int refs;
  bool is_deleted;
  void *map;
  Link link, hash_link;
  Value key, value;
} Record;

typedef struct {
  bool is_weak;
  Link records;
  u32 count;
  Link *buckets;
  u32 bucket_count;
} Map;

// mix spreads every bit of its argument over the low bits of its result, which choose a bucket.
INLINE u32 mix(u64 bits) { return (bits ^ bits >> 32) * 0x9e3779b97f4a7c15 >> 32; }

static u32 hash_text(Text text) {
  // Equal strings may differ in width, so both are hashed by the low bytes of their units, eight at a time.
  u64 hash = text.length;
  for (u32 i = 0; i < text.length; i += 8) {
    u32 count = smaller(text.length - i, 8);
    u64 part = 0;
    if (text.is_wide) {
      for (u32 j = 0; j < count; j++) {
        part |= (u64)(u8)unit_at(text, i + j) << 8 * j;
        hash += (u64)(unit_at(text, i + j) >> 8) << 7 * j;
      }
    } else {
      part = load64(text.units + i) & ~0ull >> (64 - 8 * count);
    }
    hash = (hash ^ part) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 29;
  }
  return mix(hash);
}

ORIGINAL(665) u32 original_hash_key(Value);

// map_hash_key. The original puts all small ints in one bucket, and objects in a sixteenth of them.
REPLACES(665) u32 hash_key(Value key) {
  if (is_string(key)) return hash_text(text_of(as_string(key)));
  if (is_number(key)) return mix(number_value(as_number(key)));
  return mix(tag_of(key) == TAG_BIG_INT ? original_hash_key(key) : key);
}

INLINE bool is_same_key(Value left, Value right) {
  if (left == right) return true;
  if (is_string(right)) return is_string(left) && have_same_text(as_string(left), as_string(right));
  if (is_number(right)) return is_number(left) && as_number(left) == as_number(right);
  return tag_of(right) == TAG_BIG_INT && is_strictly_equal(context, retain(left), retain(right), 0);
}

// map_find_record. Its callers have turned -0 into 0.
REPLACES(663) Record *find_record(Context *ctx, Map *map, Value key) {
  Link *bucket = &map->buckets[hash_key(key) & (map->bucket_count - 1)];
  for (Link *link = bucket->next; link != bucket; link = link->next) {
    Record *record = (Record *)((u8 *)link - offsetof(Record, hash_link));
    if (is_same_key(record->key, key)) return record;
  }
  return NULL;
}

// Array

ORIGINAL(532) Value original_push(Context *, Value, int, Value *, int is_unshift);

// js_array_push
REPLACES(532) Value array_push(Context *ctx, Value self, int argc, Value *argv, int is_unshift) {
  if (is_unshift || !is_object(self) || !can_push(as_object(self))) return original_push(ctx, self, argc, argv, is_unshift);
  for (int i = 0; i < argc; i++) push_element(as_object(self), retain(argv[i]));
  return as_object(self)->slots[0];
}

// is_whole_array reports whether a value is a dense array whose length is its count.
INLINE bool is_whole_array(Value value) {
  return is_dense_array(value) && as_object(value)->slots[0] == as_object(value)->array.count;
}

ORIGINAL(538) Value original_pop(Context *, Value, int, Value *, int is_shift);

// js_array_pop
REPLACES(538) Value array_pop(Context *ctx, Value self, int argc, Value *argv, int is_shift) {
  Object *array = as_object(self);
  if (is_shift || !is_whole_array(self) || array->array.count == 0 || !(array->shape->properties[0].flags & WRITABLE)) {
    return original_pop(ctx, self, argc, argv, is_shift);
  }
  array->slots[0] = --array->array.count;
  return array->array.values[array->array.count];
}

ORIGINAL(903) Value original_join(Context *, Value, int, Value *, int is_local);

// js_array_join
REPLACES(903) Value array_join(Context *ctx, Value self, int argc, Value *argv, int is_local) {
  bool is_simple = !is_local && argc > 0 && is_string(argv[0]) && is_whole_array(self);
  const Object *array = as_object(self);
  for (u32 i = 0; is_simple && i < array->array.count; i++) is_simple = is_string(array->array.values[i]);
  if (!is_simple) return original_join(ctx, self, argc, argv, is_local);
  Builder out = {0};
  for (u32 i = 0; i < array->array.count; i++) {
    if (i > 0) append(&out, text_of(as_string(argv[0])));
    append(&out, text_of(as_string(array->array.values[i])));
  }
  return finish_builder(&out);
}

// What the files of the patch share.
//
// A function that takes a Value borrows it, unless the parameter is named "taken". One that returns a Value gives a
// reference to its caller, or EXCEPTION. Allocation does not fail: the host stops a guest that passes its limit.
#pragma once

#include "quickjs.h"

#define INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE __attribute__((noinline, unused))

// The one runtime and the one context. wazero checks a single bound for all variables, so the runtime is one of ours.
extern Runtime runtime;
extern Context *context;

// Values

INLINE int tag_of(Value value) { return value >> 32; }
INLINE bool is_int(Value value) { return value >> 32 == TAG_INT; }
INLINE bool is_float(Value value) { return (u32)(tag_of(value) - TAG_BIG_INT) > TAG_SHORT_BIG_INT - TAG_BIG_INT; }
INLINE bool is_number(Value value) { return is_int(value) || is_float(value); }
INLINE bool is_string(Value value) { return tag_of(value) == TAG_STRING; }
INLINE bool is_object(Value value) { return tag_of(value) == TAG_OBJECT; }
INLINE bool is_undefined(Value value) { return tag_of(value) == TAG_UNDEFINED; }
INLINE bool is_nullish(Value value) { return (tag_of(value) | 1) == TAG_UNDEFINED; }
INLINE bool is_uninitialized(Value value) { return tag_of(value) == TAG_UNINITIALIZED; }
INLINE bool is_exception(Value value) { return tag_of(value) == TAG_EXCEPTION; }
INLINE bool is_counted(Value value) { return (u32)tag_of(value) >= (u32)TAG_BIG_INT; }

INLINE void *as_pointer(Value value) { return (void *)(u32)value; }
INLINE Object *as_object(Value value) { return as_pointer(value); }
INLINE String *as_string(Value value) { return as_pointer(value); }
INLINE bool has_class(Value value, int class) { return is_object(value) && as_object(value)->class == class; }

INLINE Value int_value(int number) { return (u32)number; }
INLINE Value bool_value(bool truth) { return TAGGED(TAG_BOOL, truth); }
INLINE Value object_value(const Object *object) { return TAGGED(TAG_OBJECT, object); }
INLINE Value string_value(const String *string) { return TAGGED(TAG_STRING, string); }

typedef union {
  double number;
  u64 bits;
} Double;

// as_number needs an int or a float.
INLINE double as_number(Value value) {
  return is_int(value) ? (int)value : (Double){.bits = value + FLOAT_OFFSET}.number;
}

// number_value gives an int where it can, since ints take the fast paths.
INLINE Value number_value(double number) {
  u64 bits = (Double){number}.bits;
  int whole = __builtin_wasm_trunc_saturate_s_i32_f64(number);
  if ((Double){whole}.bits == bits) return int_value(whole);
  return number == number ? bits - FLOAT_OFFSET : NOT_A_NUMBER;
}

void destroy(Runtime *, Value);

INLINE Value retain(Value value) {
  if (is_counted(value)) ++*(int *)as_pointer(value);
  return value;
}

INLINE void release(Value taken) {
  if (is_counted(taken) && --*(int *)as_pointer(taken) <= 0) destroy(&runtime, taken);
}

INLINE void assign(Value *place, Value taken) {
  Value old = *place;
  *place = taken;
  release(old);
}

INLINE Atom retain_atom(Atom atom) {
  if ((int)atom >= ATOM_FIRST_COUNTED) runtime.atoms[atom]->refs++;
  return atom;
}

INLINE void release_atom(Atom taken) {
  if ((int)taken >= ATOM_FIRST_COUNTED && --runtime.atoms[taken]->refs <= 0) {
    destroy_atom(&runtime, runtime.atoms[taken]);
  }
}

INLINE u32 smaller(u32 a, u32 b) { return a < b ? a : b; }
INLINE u32 larger(u32 a, u32 b) { return a > b ? a : b; }

// Memory: see memory.c. It is safe to read up to 32 bytes past the end of any block.

typedef u64 __attribute__((aligned(1))) Unaligned64;
INLINE u64 load64(const void *address) { return *(const Unaligned64 *)address; }

void *copy_bytes(void *to, const void *from, u32 count);
int compare_bytes(const void *left, const void *right, u32 count);
void *allocate(u32 bytes);
// resize and deallocate accept null.
void *resize(void *block, u32 bytes);
void deallocate(void *block);
// fill_holes gives up the small free blocks for good, so that new ones lie together.
void fill_holes(void);

// usable_bytes returns the true size of a block, from the word that malloc keeps before it.
INLINE u32 usable_bytes(const void *block) { return (((const u32 *)block)[-1] & ~7) - 4; }

INLINE void link_last(Link *list, Link *added) {
  Link *last = list->previous;
  *added = (Link){last, list};
  last->next = added;
  list->previous = added;
}

INLINE void unlink(Link *removed) {
  Link *previous = removed->previous, *next = removed->next;
  previous->next = next;
  next->previous = previous;
}

// Strings: see string.c.

// A Text is a view of a string's code units.
typedef struct {
  const u8 *units;
  u32 length;
  bool is_wide;
} Text;

INLINE u8 *own_units(const String *string) { return (u8 *)string + STRING_HEADER_BYTES; }

INLINE Text text_of(const String *string) {
  const u8 *units = string->is_slice ? own_units(string->parent) + string->offset_bytes : own_units(string);
  return (Text){units, string->length, string->is_wide};
}

INLINE u32 unit_at(Text text, u32 index) { return text.is_wide ? ((const u16 *)text.units)[index] : text.units[index]; }

INLINE Text part_of(Text text, u32 start, u32 end) {
  return (Text){text.units + (start << text.is_wide), end - start, text.is_wide};
}

INLINE bool is_lead_surrogate(u32 unit) { return unit >> 10 == 0xd800 >> 10; }
INLINE bool is_trail_surrogate(u32 unit) { return unit >> 10 == 0xdc00 >> 10; }
INLINE u32 join_surrogates(u32 lead, u32 trail) { return 0x10000 + ((lead & 0x3ff) << 10 | (trail & 0x3ff)); }
INLINE bool is_digit(u32 unit) { return unit - '0' < 10; }

// starts_alike reports whether text starts with all of start. It must be long enough.
INLINE bool starts_alike(Text text, Text start) {
  if (text.is_wide == start.is_wide) return compare_bytes(text.units, start.units, start.length << start.is_wide) == 0;
  for (u32 i = 0; i < start.length; i++) {
    if (unit_at(text, i) != unit_at(start, i)) return false;
  }
  return true;
}

INLINE bool is_same_text(Text left, Text right) { return left.length == right.length && starts_alike(left, right); }

INLINE Value atom_string(Atom atom) { return retain(string_value(runtime.atoms[atom])); }

// new_string leaves the text to be filled in.
String *new_string(u32 length, bool is_wide);
Value unit_string(Context *, u32 unit);
Value substring(Context *, String *, int start, int end);
Value concatenate(Context *, Value taken_left, Value taken_right);
bool have_same_text(const String *, const String *);
// find_text returns the first index of needle from start on, or -1.
int find_text(String *haystack, String *needle, int start);
// known_atom returns the atom of a key that is already interned and is no index, or else zero. It adds no reference.
Atom known_atom(Value key);
void start_strings(void);

// A Builder makes a string from parts. It starts as zeros.
typedef struct {
  String *string;
  u32 length, capacity;
  bool is_wide, is_too_long;
} Builder;

void append_text(Builder *, const u8 *units, u32 length, bool is_wide);
void append_unit(Builder *, u32 unit);
INLINE void append(Builder *builder, Text text) { append_text(builder, text.units, text.length, text.is_wide); }
Value finish_builder(Builder *);
INLINE void discard_builder(Builder *builder) { deallocate(builder->string); }

// Objects: see object.c.

// find_own returns one more than the index of a property in its shape, or zero.
INLINE u32 find_own(const Shape *shape, Atom atom) {
  u32 position = ((const u32 *)shape)[~(atom & shape->hash_mask)];
  while (position && shape->properties[position - 1].atom != atom) position = shape->properties[position - 1].next;
  return position;
}

INLINE bool is_dense_array(Value value) { return has_class(value, CLASS_ARRAY) && as_object(value)->flags & DENSE; }

INLINE bool is_callable(Value value) {
  return has_class(value, CLASS_FUNCTION) || has_class(value, CLASS_NATIVE_FUNCTION);
}

// new_plain_object accepts a null prototype.
Object *new_plain_object(Object *prototype);
Object *new_array(u32 capacity);
// push_element needs a dense array whose length is its count.
void push_element(Object *array, Value taken);
// can_push reports whether assigning to the index at an array's length is the same as push_element.
bool can_push(const Object *array);
// add_property returns the slot of a new property, which the caller must fill.
Value *add_property(Context *, Object *, Atom, int flags);
Value new_closure(Context *, Value taken_bytecode, Capture **outer, Frame *);

INLINE Object *prototype_of_class(int class) { return as_object(context->class_prototypes[class]); }

// Calls: see interpreter.c.

Value call(Context *, Value callee, Value this_value, Value new_target, int argc, Value *argv, int flags);

void start_regexps(void);

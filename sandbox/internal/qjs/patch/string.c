// The making, joining, comparing and searching of strings.

#include <wasm_simd128.h>

#include "patch.h"

enum {
  // From this size on, a part of a string or a sum of two is a slice, and no copy.
  MIN_SLICE_BYTES = 512,
  // GROWABLE is the next_atom of a buffer that only slices refer to, so that text can be added to its end.
  GROWABLE = 1,
};

// one_unit_strings holds each string of one Latin-1 character.
static String *one_unit_strings[256];

INLINE u32 string_bytes(u32 length, bool is_wide) { return STRING_HEADER_BYTES + (length << is_wide) + !is_wide; }

INLINE void write_header(String *string, u32 length, bool is_wide) {
  u32 *words = (u32 *)string;
  string->refs = 1;
  words[1] = length | (u32)is_wide << 31;
  words[2] = words[3] = words[4] = 0;
}

INLINE void set_length(String *string, u32 length) {
  string->length = length;
  if (!string->is_wide) own_units(string)[length] = 0;
}

String *new_string(u32 length, bool is_wide) {
  String *string = allocate(string_bytes(length, is_wide));
  write_header(string, length, is_wide);
  if (!is_wide) own_units(string)[length] = 0;
  return string;
}

static Value new_slice(String *parent, u32 offset_bytes, u32 length) {
  String *slice = allocate(sizeof(String));
  write_header(slice, length, parent->is_wide);
  slice->is_slice = true;
  slice->parent = parent;
  slice->offset_bytes = offset_bytes;
  parent->refs++;
  return string_value(slice);
}

// write_units copies text to an index of a string's units. Wide text fits narrow units only if it is all Latin-1.
INLINE void write_units(u8 *units, bool is_wide, u32 index, Text text) {
  if (is_wide == text.is_wide) {
    copy_bytes(units + (index << is_wide), text.units, text.length << is_wide);
  } else if (is_wide) {
    for (u32 i = 0; i < text.length; i++) ((u16 *)units)[index + i] = text.units[i];
  } else {
    for (u32 i = 0; i < text.length; i++) units[index + i] = ((const u16 *)text.units)[i];
  }
}

INLINE bool is_latin1(Text text) {
  if (!text.is_wide) return true;
  for (u32 i = 0; i < text.length; i++) {
    if (unit_at(text, i) > 0xff) return false;
  }
  return true;
}

void start_strings(void) {
  for (u32 unit = 0; unit < 256; unit++) {
    String *string = new_string(1, false);
    own_units(string)[0] = unit;
    // A digit is an index, which is no interned string.
    one_unit_strings[unit] = is_digit(unit) ? string : runtime.atoms[intern(&runtime, string, ATOM_TYPE_STRING)];
  }
}

// js_new_string_char
REPLACES(396) Value unit_string(Context *ctx, u32 unit) {
  if (unit <= 0xff) return retain(string_value(one_unit_strings[unit]));
  String *string = new_string(1, true);
  *(u16 *)own_units(string) = unit;
  return string_value(string);
}

// js_sub_string
REPLACES(527) Value substring(Context *ctx, String *string, int start, int end) {
  Text whole = text_of(string);
  if (end <= start) return atom_string(ATOM_EMPTY);
  if ((u32)(end - start) == whole.length) return retain(string_value(string));
  if (end - start == 1) return unit_string(ctx, unit_at(whole, start));
  Text part = part_of(whole, start, end);
  // A slice keeps all of its parent alive, so it is worth making only for twice the usual size.
  if (part.length << part.is_wide > 2 * MIN_SLICE_BYTES) {
    String *parent = string->is_slice ? string->parent : string;
    return new_slice(parent, part.units - own_units(parent), part.length);
  }
  bool is_wide = !is_latin1(part);
  String *copy = new_string(part.length, is_wide);
  write_units(own_units(copy), is_wide, 0, part);
  return string_value(copy);
}

// extend_slice returns the sum of a slice that ends where its buffer does and some text, if the buffer has room.
INLINE Value extend_slice(String *slice, Text added) {
  String *buffer = slice->parent;
  if (buffer->next_atom != GROWABLE || buffer->atom_type || added.is_wide > buffer->is_wide) return UNDEFINED;
  u32 end = (slice->offset_bytes >> buffer->is_wide) + slice->length;
  if (end != buffer->length || string_bytes(end + added.length, buffer->is_wide) > usable_bytes(buffer)) {
    return UNDEFINED;
  }
  write_units(own_units(buffer), buffer->is_wide, end, added);
  set_length(buffer, end + added.length);
  return new_slice(buffer, slice->offset_bytes, slice->length + added.length);
}

// join_strings leaves room after a long string that gains a short one. So a loop of += takes linear time.
INLINE Value join_strings(String *left, String *right) {
  Text first = text_of(left), second = text_of(right);
  u32 length = first.length + second.length;
  bool is_wide = first.is_wide || second.is_wide;
  if (second.length == 0) return retain(string_value(left));
  if (first.length == 0) return retain(string_value(right));
  if (length > MAX_STRING_LENGTH) return throw_range_error(context, "invalid string length", NULL);

  if (left->is_slice) {
    Value extended = extend_slice(left, second);
    if (!is_undefined(extended)) return extended;
  }
  bool may_grow = first.length << is_wide >= MIN_SLICE_BYTES && second.length < first.length / 4;
  String *sum = new_string(may_grow ? smaller(length + length / 4, MAX_STRING_LENGTH) : length, is_wide);
  write_units(own_units(sum), is_wide, 0, first);
  write_units(own_units(sum), is_wide, first.length, second);
  if (!may_grow) return string_value(sum);
  set_length(sum, length);
  sum->next_atom = GROWABLE;
  sum->refs = 0;
  return new_slice(sum, 0, length);
}

INLINE Value take_as_string(Value taken) {
  if (is_string(taken)) return taken;
  Value string = to_string(context, taken, 0);
  release(taken);
  return string;
}

// JS_ConcatString
REPLACES(472) Value concatenate(Context *ctx, Value taken_left, Value taken_right) {
  Value left = take_as_string(taken_left);
  if (is_exception(left)) {
    release(taken_right);
    return EXCEPTION;
  }
  Value right = take_as_string(taken_right);
  Value sum = is_exception(right) ? EXCEPTION : join_strings(as_string(left), as_string(right));
  release(left);
  release(right);
  return sum;
}

ORIGINAL(274) void original_destroy_atom(Runtime *, String *);

// JS_FreeAtomStruct. The original never frees the parent of a slice that has served as a key.
REPLACES(274) void destroy_atom_and_parent(Runtime *unused, String *atom) {
  String *parent = atom->is_slice ? atom->parent : NULL;
  original_destroy_atom(&runtime, atom);
  if (parent) release(string_value(parent));
}

bool have_same_text(const String *left, const String *right) {
  if (left->length != right->length) return false;
  if (left->atom_type == ATOM_TYPE_STRING && right->atom_type == ATOM_TYPE_STRING) return left == right;
  return starts_alike(text_of(left), text_of(right));
}

// find_unit returns the first index of a code unit from start on, or one that is not below the length.
INLINE u32 find_unit(Text text, u32 unit, u32 start) {
  if (unit > 0xff && !text.is_wide) return text.length;
  v128_t wanted = text.is_wide ? wasm_i16x8_splat(unit) : wasm_i8x16_splat(unit);
  for (; start < text.length; start += 16 >> text.is_wide) {
    v128_t units = wasm_v128_load(text.units + (start << text.is_wide));
    u32 found = wasm_i8x16_bitmask(text.is_wide ? wasm_i16x8_eq(units, wanted) : wasm_i8x16_eq(units, wanted));
    if (found) return start + (__builtin_ctz(found) >> text.is_wide);
  }
  return start;
}

// string_indexof
REPLACES(959) int find_text(String *haystack, String *needle, int start) {
  Text text = text_of(haystack), wanted = text_of(needle);
  if (wanted.length == 0) return start;
  if (wanted.length > text.length) return -1;
  Text starts = part_of(text, 0, text.length - wanted.length + 1);
  u32 first = unit_at(wanted, 0);
  for (u32 index = start;; index++) {
    index = find_unit(starts, first, index);
    if (index >= starts.length) return -1;
    if (wanted.length == 1 || starts_alike(part_of(text, index, text.length), wanted)) return index;
  }
}

Atom known_atom(Value key) {
  enum { ATOM_TYPE_SYMBOL = 3 };
  String *string = as_string(key);
  if (tag_of(key) == TAG_SYMBOL && string->atom_type == ATOM_TYPE_SYMBOL) return string->next_atom;
  if (!is_string(key) || string->atom_type != ATOM_TYPE_STRING) return 0;
  if (string->is_slice || is_digit(own_units(string)[0])) return 0;
  Atom atom = runtime.atom_table[string->hash & (runtime.atom_table_size - 1)];
  while (runtime.atoms[atom] != string) atom = runtime.atoms[atom]->next_atom;
  return atom;
}

// Builders

// make_room reports whether a builder could be given room for more units, and be made wide if that is asked.
OUT_OF_LINE static bool make_room(Builder *builder, u32 more, bool is_wide) {
  u32 needed = builder->length + more;
  builder->is_too_long |= needed > MAX_STRING_LENGTH;
  if (builder->is_too_long) return false;
  u32 capacity = needed <= builder->capacity ? builder->capacity : smaller(needed + needed / 2 + 64, MAX_STRING_LENGTH);
  is_wide |= builder->is_wide;
  builder->string = resize(builder->string, string_bytes(capacity, is_wide));
  if (is_wide && !builder->is_wide) {
    u8 *units = own_units(builder->string);
    for (u32 i = builder->length; i-- > 0;) ((u16 *)units)[i] = units[i];
  }
  builder->capacity = capacity;
  builder->is_wide = is_wide;
  return true;
}

void append_text(Builder *builder, const u8 *units, u32 length, bool is_wide) {
  Text text = {units, length, is_wide};
  bool must_widen = !builder->is_wide && !is_latin1(text);
  if ((must_widen || length > builder->capacity - builder->length) && !make_room(builder, length, must_widen)) return;
  write_units(own_units(builder->string), builder->is_wide, builder->length, text);
  builder->length += length;
}

void append_unit(Builder *builder, u32 unit) {
  bool must_widen = !builder->is_wide && unit > 0xff;
  if ((must_widen || builder->length == builder->capacity) && !make_room(builder, 1, must_widen)) return;
  u8 *units = own_units(builder->string);
  if (builder->is_wide) {
    ((u16 *)units)[builder->length++] = unit;
  } else {
    units[builder->length++] = unit;
  }
}

Value finish_builder(Builder *builder) {
  if (builder->is_too_long || builder->length == 0) {
    discard_builder(builder);
    return builder->is_too_long ? throw_range_error(context, "invalid string length", NULL) : atom_string(ATOM_EMPTY);
  }
  String *string = resize(builder->string, string_bytes(builder->length, builder->is_wide));
  write_header(string, builder->length, builder->is_wide);
  set_length(string, builder->length);
  return string_value(string);
}

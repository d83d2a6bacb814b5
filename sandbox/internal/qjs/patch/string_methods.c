// The common cases of the methods of String: those whose receiver is a string, and whose arguments need no conversion.

#include "patch.h"

// A Method is a native function. The engine pads its arguments with undefined, up to the count that it declares.
#define METHOD(name) Value name(Context *ctx, Value self, int argc, Value *argv)
#define METHOD_WITH_MAGIC(name) Value name(Context *ctx, Value self, int argc, Value *argv, int magic)

INLINE bool is_index_of(Value self, Value index) { return is_string(self) && index < as_string(self)->length; }

ORIGINAL(947) METHOD(original_char_code_at);

REPLACES(947) METHOD(char_code_at) {
  if (!is_index_of(self, argv[0])) return original_char_code_at(ctx, self, argc, argv);
  return int_value(unit_at(text_of(as_string(self)), argv[0]));
}

ORIGINAL(948) METHOD(original_char_at);

REPLACES(948) METHOD(char_at) {
  if (!is_index_of(self, argv[0])) return original_char_at(ctx, self, argc, argv);
  return unit_string(ctx, unit_at(text_of(as_string(self)), argv[0]));
}

INLINE int clamp(int index, int length) { return index < 0 ? 0 : index > length ? length : index; }

// has_simple_search reports whether a method is given a string to look for, and at most an int for where.
INLINE bool has_simple_search(Value self, int argc, const Value *argv) {
  return is_string(self) && is_string(argv[0]) && (argc < 2 || is_int(argv[1]));
}

ORIGINAL(953) METHOD_WITH_MAGIC(original_index_of);

// The magic is 1 for lastIndexOf.
REPLACES(953) METHOD_WITH_MAGIC(index_of) {
  if (magic || !has_simple_search(self, argc, argv)) return original_index_of(ctx, self, argc, argv, magic);
  int start = argc < 2 ? 0 : clamp(argv[1], as_string(self)->length);
  return int_value(find_text(as_string(self), as_string(argv[0]), start));
}

ORIGINAL(955) METHOD_WITH_MAGIC(original_includes);

// The magic is 1 for startsWith, and 2 for endsWith.
REPLACES(955) METHOD_WITH_MAGIC(includes) {
  if (magic || !has_simple_search(self, argc, argv)) return original_includes(ctx, self, argc, argv, magic);
  int start = argc < 2 ? 0 : clamp(argv[1], as_string(self)->length);
  return bool_value(find_text(as_string(self), as_string(argv[0]), start) >= 0);
}

ORIGINAL(972) METHOD_WITH_MAGIC(original_change_case);

// The magic is 1 for toLowerCase, and 0 for toUpperCase.
REPLACES(972) METHOD_WITH_MAGIC(change_case) {
  if (!is_string(self) || as_string(self)->is_wide) return original_change_case(ctx, self, argc, argv, magic);
  Text text = text_of(as_string(self));
  u32 first = magic ? 'A' : 'a';
  bool changes = false;
  for (u32 i = 0; i < text.length; i++) {
    if (text.units[i] >= 0x80) return original_change_case(ctx, self, argc, argv, magic);
    changes |= text.units[i] - first < 26;
  }
  if (!changes) return retain(self);
  String *changed = new_string(text.length, false);
  for (u32 i = 0; i < text.length; i++) own_units(changed)[i] = text.units[i] ^ (text.units[i] - first < 26 ? 0x20 : 0);
  return string_value(changed);
}

ORIGINAL(958) METHOD(original_split_text);

REPLACES(958) METHOD(split_text) {
  if (!is_string(self) || !is_string(argv[0]) || as_string(argv[0])->length == 0 || !is_undefined(argv[1])) {
    return original_split_text(ctx, self, argc, argv);
  }
  String *string = as_string(self), *separator = as_string(argv[0]);
  Object *parts = new_array(0);
  int start = 0;
  for (int end; (end = find_text(string, separator, start)) >= 0; start = end + separator->length) {
    push_element(parts, substring(ctx, string, start, end));
  }
  push_element(parts, substring(ctx, string, start, string->length));
  return object_value(parts);
}

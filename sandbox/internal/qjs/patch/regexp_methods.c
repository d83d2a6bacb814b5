// The methods of RegExp. The language has replace, match and split call exec and read flags, in case a program has
// changed those. If it has not, we skip all that. If it has, the engine's own methods run, and call our exec.

#include "regexp.h"

INLINE const Program *program_of(const String *string) { return (const Program *)own_units(string); }

static int parse_flags(Text text) {
  static const char letters[] = "gimsuyd\0v";
  int flags = 0;
  for (u32 i = 0; i < text.length; i++) {
    int flag = 0;
    for (u32 bit = 0; bit < sizeof letters; bit++) {
      if (letters[bit] && (u32)letters[bit] == unit_at(text, i)) flag = 1 << bit;
    }
    if (!flag || flags & flag) return -1;
    flags |= flag;
  }
  return (flags & FLAGS_BY_CODE_POINT) == FLAGS_BY_CODE_POINT ? -1 : flags;
}

// js_compile_regexp
REPLACES(317) Value compile_regexp(Context *ctx, Value source, Value flags) {
  Value letters = is_undefined(flags) ? atom_string(ATOM_EMPTY) : to_string(ctx, flags, 0);
  if (is_exception(letters)) return EXCEPTION;
  Pattern pattern = {.flags = parse_flags(text_of(as_string(letters)))};
  release(letters);
  if (pattern.flags < 0) return throw_syntax_error(ctx, "invalid regular expression flags", NULL);
  source = to_string(ctx, source, 0);
  if (is_exception(source)) return EXCEPTION;
  pattern.source = text_of(as_string(source));

  Node *root = parse_pattern(&pattern);
  Value program = pattern.error ? UNDEFINED : string_value(write_program(&pattern, root));
  free_pattern(&pattern);
  release(source);
  if (!pattern.error) return program;
  release(program);
  return throw_syntax_error(ctx, "invalid regular expression: %s", &pattern.error);
}

// A Search is one regular expression at work on one string. It keeps both alive, since JavaScript may run meanwhile.
typedef struct {
  String *program, *subject;
  int flags;
  int *registers;
  int few_registers[32];
} Search;

INLINE void begin_search(Search *search, String *program, Value taken_subject) {
  u32 bytes = program_of(program)->register_count * sizeof(int);
  program->refs++;
  search->program = program;
  search->subject = as_string(taken_subject);
  search->flags = program_of(program)->flags;
  search->registers = bytes <= sizeof search->few_registers ? search->few_registers : allocate(bytes);
}

INLINE Value end_search(Search *search, Value result) {
  if (search->registers != search->few_registers) deallocate(search->registers);
  release(string_value(search->program));
  release(string_value(search->subject));
  return result;
}

INLINE bool search_from(Search *search, u32 start) {
  bool is_sticky = search->flags & FLAG_STICKY;
  return find_match(program_of(search->program), search->subject, start, is_sticky, search->registers);
}

INLINE Value group_text(const Search *search, u32 group) {
  const int *bounds = &search->registers[2 * group];
  return bounds[0] < 0 ? UNDEFINED : substring(context, search->subject, bounds[0], bounds[1]);
}

// next_index returns the index of the character after the one at an index.
static u32 next_index(const Search *search, u32 index) {
  Text text = text_of(search->subject);
  bool is_pair = search->flags & FLAGS_BY_CODE_POINT && index + 1 < text.length &&
                 is_lead_surrogate(unit_at(text, index)) && is_trail_surrogate(unit_at(text, index + 1));
  return index + 1 + is_pair;
}

// search_again looks for the match after the last one.
INLINE bool search_again(Search *search) {
  u32 end = search->registers[1];
  return search_from(search, (int)end == search->registers[0] ? next_index(search, end) : end);
}

// lre_exec, which the engine's replace still calls to delete matches. It wants the addresses of the match's ends.
REPLACES(236) int match_for_engine(const u8 **ends, const Program *program, const u8 *units, u32 start, u32 length,
                                   int is_wide, Context *ctx) {
  // This stands for a slice of no string, whose offset is then the address of the text.
  String subject = {.length = length, .is_wide = is_wide, .is_slice = true};
  subject.offset_bytes = (u32)units - STRING_HEADER_BYTES;
  int *registers = allocate(program->register_count * sizeof(int));
  // The engine steps over a whole pair only for the flag u.
  Text text = {units, length, is_wide};
  start += program->flags & FLAG_UNICODE_SETS && program->flags & FLAG_GLOBAL && start > 0 && start < length &&
           is_lead_surrogate(unit_at(text, start - 1)) && is_trail_surrogate(unit_at(text, start));
  bool is_found = find_match(program, &subject, start, program->flags & FLAG_STICKY, registers);
  for (int i = 0; is_found && i < 2; i++) ends[i] = units + (registers[i] << is_wide);
  deallocate(registers);
  return is_found;
}

// exec and test

// has_plain_index reports whether lastIndex, which is always the first property, is an int that can be assigned to.
INLINE bool has_plain_index(const Object *regexp) {
  return is_int(regexp->slots[0]) && regexp->shape->properties[0].flags & WRITABLE;
}

// search_at_last_index begins a search, and moves lastIndex as exec does. It returns true, false or EXCEPTION.
INLINE Value search_at_last_index(Search *search, Object *regexp, Value taken_subject) {
  int64_t start = (int)regexp->slots[0] < 0 ? 0 : (int)regexp->slots[0];
  bool has_thrown = !is_int(regexp->slots[0]) && to_length(context, &start, retain(regexp->slots[0])) < 0;
  begin_search(search, regexp->regexp.program, taken_subject);
  if (has_thrown) return EXCEPTION;
  if (!(search->flags & (FLAG_GLOBAL | FLAG_STICKY))) return bool_value(search_from(search, 0));

  bool is_found = start <= search->subject->length && search_from(search, start);
  Value index = int_value(is_found ? search->registers[1] : 0), self = object_value(regexp);
  if (has_plain_index(regexp)) {
    regexp->slots[0] = index;
  } else if (set_property(context, self, ATOM_LAST_INDEX, index, self, THROW) < 0) {
    return EXCEPTION;
  }
  return bool_value(is_found);
}

// named_groups returns an object that has, under the name of each group, its element of an array.
static Value named_groups(const Program *program, const Object *array) {
  if (!program->names) return UNDEFINED;
  Object *groups = new_plain_object(NULL);
  const u32 *entry = (const u32 *)((const u8 *)program + program->names);
  for (u32 i = 0; i < program->name_count; i++, entry += 2 + (entry[1] + 1) / 2) {
    Builder builder = {0};
    append_text(&builder, (const u8 *)&entry[2], entry[1], true);
    Value name = finish_builder(&builder);
    Atom atom = to_atom(context, name, 0);
    *add_property(context, groups, atom, ORDINARY) = retain(array->array.values[entry[0]]);
    release_atom(atom);
    release(name);
  }
  return object_value(groups);
}

static Value group_indices(const Search *search) {
  const Program *program = program_of(search->program);
  Object *indices = new_array(program->group_count);
  for (const int *bounds = search->registers; bounds < search->registers + 2 * program->group_count; bounds += 2) {
    Object *pair = bounds[0] < 0 ? NULL : new_array(2);
    for (int i = 0; pair && i < 2; i++) push_element(pair, int_value(bounds[i]));
    push_element(indices, pair ? object_value(pair) : UNDEFINED);
  }
  Value groups = named_groups(program, indices);
  *add_property(context, indices, ATOM_GROUPS, ORDINARY) = groups;
  return object_value(indices);
}

static Value match_array(const Search *search) {
  const Program *program = program_of(search->program);
  Object *array = new_array(program->group_count);
  for (u32 group = 0; group < program->group_count; group++) push_element(array, group_text(search, group));
  Value groups = named_groups(program, array);
  *add_property(context, array, ATOM_INDEX, ORDINARY) = int_value(search->registers[0]);
  *add_property(context, array, ATOM_INPUT, ORDINARY) = retain(string_value(search->subject));
  *add_property(context, array, ATOM_GROUPS, ORDINARY) = groups;
  if (search->flags & FLAG_INDICES) {
    Value indices = group_indices(search);
    *add_property(context, array, ATOM_INDICES, ORDINARY) = indices;
  }
  return object_value(array);
}

// js_regexp_exec
REPLACES(675) Value exec(Context *ctx, Value self, int argc, Value *argv) {
  if (!has_class(self, CLASS_REGEXP)) return throw_type_error(ctx, "RegExp object expected", NULL);
  Value subject = is_string(argv[0]) ? retain(argv[0]) : to_string(ctx, argv[0], 0);
  if (is_exception(subject)) return EXCEPTION;
  Search search;
  Value outcome = search_at_last_index(&search, as_object(self), subject);
  if (is_exception(outcome)) return end_search(&search, EXCEPTION);
  return end_search(&search, outcome == bool_value(true) ? match_array(&search) : NULL_VALUE);
}

// What RegExp was at the start. The references that are kept here stop the addresses from being used again.
enum { MAX_BUILT_IN = 24 };
static struct {
  Object *prototype;
  u32 count, exec_index;
  Atom unicode_sets;
  Property properties[MAX_BUILT_IN];
  Value slots[MAX_BUILT_IN], species;
} built_in;

static Value species_slot(void) {
  const Object *constructor = as_object(context->regexp_constructor);
  u32 position = find_own(constructor->shape, ATOM_SYMBOL_SPECIES);
  bool is_accessor = position && (constructor->shape->properties[position - 1].flags & KIND) == KIND_ACCESSOR;
  return is_accessor ? constructor->slots[position - 1] : 0;
}

ENGINE(291) Atom new_atom(Context *, const char *text, u32 length); // JS_NewAtomLen

void start_regexps(void) {
  enum { ATOM_EXEC = 136 };
  Object *prototype = built_in.prototype = prototype_of_class(CLASS_REGEXP);
  built_in.count = prototype->shape->count;
  if (built_in.count > MAX_BUILT_IN) __builtin_trap();
  for (u32 i = 0; i < built_in.count; i++) {
    Property property = prototype->shape->properties[i];
    if ((property.flags & KIND) == KIND_ACCESSOR) {
      retain(object_value(as_object(prototype->slots[i])));
    } else {
      // This also makes a lazy method, which would otherwise change its slot later.
      get_property(context, object_value(prototype), property.atom, object_value(prototype), false);
    }
    built_in.properties[i] = prototype->shape->properties[i];
    built_in.slots[i] = prototype->slots[i];
  }
  built_in.exec_index = find_own(prototype->shape, ATOM_EXEC) - 1;
  built_in.species = species_slot();
  retain(object_value(as_object(built_in.species)));
  built_in.unicode_sets = new_atom(context, "unicodeSets", sizeof "unicodeSets" - 1);
}

INLINE bool is_as_built(u32 index) {
  const Object *prototype = built_in.prototype;
  Property now = prototype->shape->properties[index], then = built_in.properties[index];
  return now.atom == then.atom && now.flags == then.flags && prototype->slots[index] == built_in.slots[index];
}

// has_built_in_exec reports whether a value is a regular expression with nothing of its own, and exec is unchanged.
INLINE bool has_built_in_exec(Value value) {
  if (!has_class(value, CLASS_REGEXP)) return false;
  const Shape *shape = as_object(value)->shape;
  return shape->count == 1 && shape->prototype == built_in.prototype &&
         built_in.prototype->shape->count >= built_in.count && is_as_built(built_in.exec_index);
}

// is_unchanged reports whether a method can work on a regular expression without running any JavaScript.
static bool is_unchanged(Value value) {
  if (!has_built_in_exec(value) || !has_plain_index(as_object(value))) return false;
  u32 bytes = built_in.count * sizeof(Value);
  if (compare_bytes(built_in.prototype->slots, built_in.slots, bytes) != 0) return false;
  // The properties differ also if their hash table has grown, which changes no meaning.
  if (compare_bytes(built_in.prototype->shape->properties, built_in.properties, bytes) == 0) return true;
  for (u32 i = 0; i < built_in.count; i++) {
    if (!is_as_built(i)) return false;
  }
  return true;
}

ORIGINAL(677) Value original_test(Context *, Value, int, Value *);

// js_regexp_test
REPLACES(677) Value test(Context *ctx, Value self, int argc, Value *argv) {
  if (!is_string(argv[0]) || !has_built_in_exec(self)) return original_test(ctx, self, argc, argv);
  Search search;
  Value outcome = search_at_last_index(&search, as_object(self), retain(argv[0]));
  return end_search(&search, outcome);
}

// match, replace and split

ORIGINAL(682) Value original_match(Context *, Value, int, Value *);

// js_regexp_Symbol_match
REPLACES(682) Value match(Context *ctx, Value self, int argc, Value *argv) {
  if (!is_string(argv[0]) || !is_unchanged(self)) return original_match(ctx, self, argc, argv);
  Object *regexp = as_object(self);
  if (!(program_of(regexp->regexp.program)->flags & FLAG_GLOBAL)) return exec(ctx, self, argc, argv);
  Search search;
  begin_search(&search, regexp->regexp.program, retain(argv[0]));
  regexp->slots[0] = int_value(0);
  if (!search_from(&search, 0)) return end_search(&search, NULL_VALUE);
  Object *matches = new_array(0);
  do push_element(matches, group_text(&search, 0));
  while (search_again(&search));
  return end_search(&search, object_value(matches));
}

// append_expansion appends a replacement, with what each $ in it stands for.
static void append_expansion(Builder *out, const Search *search, Text replacement) {
  Text subject = text_of(search->subject);
  const int *registers = search->registers;
  u32 group_count = program_of(search->program)->group_count, copied = 0;
  for (u32 i = 0; i + 1 < replacement.length; i++) {
    if (unit_at(replacement, i) != '$') continue;
    u32 sign = unit_at(replacement, i + 1), end = i + 2, group = sign - '0';
    if (is_digit(sign) && end < replacement.length && is_digit(unit_at(replacement, end))) {
      u32 longer = 10 * group + unit_at(replacement, end) - '0';
      if (longer < group_count) group = longer, end++;
    }
    Text part;
    if (sign == '$') {
      part = part_of(replacement, i, i + 1);
    } else if (sign == '&') {
      part = part_of(subject, registers[0], registers[1]);
    } else if (sign == '`') {
      part = part_of(subject, 0, registers[0]);
    } else if (sign == '\'') {
      part = part_of(subject, registers[1], subject.length);
    } else if (is_digit(sign) && group > 0 && group < group_count) {
      part = registers[2 * group] < 0 ? part_of(subject, 0, 0)
                                      : part_of(subject, registers[2 * group], registers[2 * group + 1]);
    } else {
      continue;
    }
    append(out, part_of(replacement, copied, i));
    append(out, part);
    copied = end;
    i = end - 1;
  }
  append(out, part_of(replacement, copied, replacement.length));
}

enum { MAX_REPLACER_GROUPS = 30 };

// append_result appends what a function makes of the match, and reports whether it threw nothing.
static bool append_result(Builder *out, const Search *search, Value replacer) {
  Value arguments[MAX_REPLACER_GROUPS + 2];
  u32 count = program_of(search->program)->group_count;
  for (u32 group = 0; group < count; group++) arguments[group] = group_text(search, group);
  arguments[count] = int_value(search->registers[0]);
  arguments[count + 1] = string_value(search->subject);
  Value result = call(context, replacer, UNDEFINED, UNDEFINED, count + 2, arguments, CALL_COPY_ARGUMENTS);
  for (u32 group = 0; group < count; group++) release(arguments[group]);
  if (is_exception(result)) return false;
  Value text = to_string(context, result, 0);
  release(result);
  if (is_exception(text)) return false;
  append(out, text_of(as_string(text)));
  release(text);
  return true;
}

ORIGINAL(680) Value original_replace(Context *, Value, int, Value *);

// js_regexp_Symbol_replace
REPLACES(680) Value replace(Context *ctx, Value self, int argc, Value *argv) {
  if (!is_string(argv[0]) || !is_unchanged(self)) return original_replace(ctx, self, argc, argv);
  Object *regexp = as_object(self);
  const Program *program = program_of(regexp->regexp.program);
  Value replacement = argv[1];
  bool is_simple = is_string(replacement) || (is_callable(replacement) && program->group_count <= MAX_REPLACER_GROUPS);
  if (!is_simple || program->names) return original_replace(ctx, self, argc, argv);

  Search search;
  bool is_global = program->flags & FLAG_GLOBAL;
  if (is_global) regexp->slots[0] = int_value(0);
  if (search_at_last_index(&search, regexp, retain(argv[0])) != bool_value(true)) {
    return end_search(&search, retain(argv[0]));
  }
  if (is_global) regexp->slots[0] = int_value(0);
  Text subject = text_of(search.subject);
  Builder out = {0};
  u32 copied = 0;
  do {
    append(&out, part_of(subject, copied, search.registers[0]));
    copied = search.registers[1];
    if (is_string(replacement)) {
      append_expansion(&out, &search, text_of(as_string(replacement)));
    } else if (!append_result(&out, &search, replacement)) {
      discard_builder(&out);
      return end_search(&search, EXCEPTION);
    }
  } while (is_global && search_again(&search));
  append(&out, part_of(subject, copied, subject.length));
  return end_search(&search, finish_builder(&out));
}

ORIGINAL(687) Value original_split(Context *, Value, int, Value *);

// js_regexp_Symbol_split
REPLACES(687) Value split(Context *ctx, Value self, int argc, Value *argv) {
  bool is_simple = is_string(argv[0]) && as_string(argv[0])->length > 0 && is_undefined(argv[1]);
  if (!is_simple || !is_unchanged(self) || species_slot() != built_in.species) {
    return original_split(ctx, self, argc, argv);
  }
  Search search;
  begin_search(&search, as_object(self)->regexp.program, retain(argv[0]));
  search.flags &= ~FLAG_STICKY;
  Object *parts = new_array(0);
  int length = search.subject->length, copied = 0;
  for (int start = 0; search_from(&search, start) && search.registers[0] < length;) {
    if (search.registers[1] == copied) {
      start = next_index(&search, copied);
      continue;
    }
    push_element(parts, substring(ctx, search.subject, copied, search.registers[0]));
    for (u32 group = 1; group < program_of(search.program)->group_count; group++) {
      push_element(parts, group_text(&search, group));
    }
    start = copied = search.registers[1];
  }
  push_element(parts, substring(ctx, search.subject, copied, length));
  return end_search(&search, object_value(parts));
}

// The engine's own methods step over a whole pair only for the flag u. These two make them see v as u.

// JS_GetPropertyInternal, as replace and match call it.
REPLACES(309 in 680 682) Value get_flag(Context *ctx, Value self, Atom atom, Value receiver, int throws_if_missing) {
  Value value = get_property(ctx, self, atom, receiver, throws_if_missing);
  if (atom != ATOM_UNICODE || value != bool_value(false)) return value;
  return get_property(ctx, self, built_in.unicode_sets, receiver, false);
}

ENGINE(685) int find_letter(String *, u32 letter, int start); // string_indexof_char

// string_indexof_char, as matchAll calls it.
REPLACES(685 in 684) int find_flag(String *flags, u32 letter, int start) {
  int index = find_letter(flags, letter, start);
  return index < 0 && letter == 'u' ? find_letter(flags, 'v', start) : index;
}

// Parses a pattern as ECMAScript 2024 does, with the leniency of its Annex B where no flag asks for Unicode.
//
// The first error moves the position to the end, so that all loops stop. Until the pattern is freed, every node and
// set stays valid.

#include "regexp.h"

enum { END = -1, MAX_DEPTH = 1000 };

INLINE bool by_code_point(const Pattern *p) { return p->flags & FLAGS_BY_CODE_POINT; }
INLINE bool ignores_case(const Pattern *p) { return p->flags & FLAG_IGNORE_CASE; }
INLINE bool is_letter(int character) { return (u32)((character | 0x20) - 'a') < 26; }

static bool is_one_of(int character, const char *list) {
  while (*list && *list != character) list++;
  return *list;
}

static void fail(Pattern *p, const char *error) {
  if (!p->error) p->error = error;
  p->position = p->source.length;
}

// Reading

static int peek_ahead(const Pattern *p, u32 distance) {
  return p->position + distance < p->source.length ? (int)unit_at(p->source, p->position + distance) : END;
}

INLINE int peek(const Pattern *p) { return peek_ahead(p, 0); }

static bool accept(Pattern *p, int unit) {
  if (peek(p) != unit) return false;
  p->position++;
  return true;
}

static bool accept_two(Pattern *p, int first, int second) {
  if (peek(p) != first || peek_ahead(p, 1) != second) return false;
  p->position += 2;
  return true;
}

static u32 read_character(Pattern *p, bool joins_pairs) {
  int unit = peek(p);
  if (unit == END) {
    fail(p, "unexpected end");
    return 0;
  }
  p->position++;
  if (!joins_pairs || !is_lead_surrogate(unit) || !is_trail_surrogate(peek(p))) return unit;
  return join_surrogates(unit, unit_at(p->source, p->position++));
}

static u32 read_decimal(Pattern *p) {
  u64 number = 0;
  while (is_digit(peek(p))) {
    number = number * 10 + read_character(p, false) - '0';
    if (number > UNBOUNDED) number = UNBOUNDED;
  }
  return number;
}

static int hex_digit(int unit) {
  if (is_digit(unit)) return unit - '0';
  return (u32)((unit | 0x20) - 'a') < 6 ? (unit | 0x20) - 'a' + 10 : -1;
}

// read_hex reads exactly count digits, or else nothing, and then returns -1.
static int read_hex(Pattern *p, u32 count) {
  int number = 0;
  for (u32 i = 0; i < count; i++) {
    int digit = hex_digit(peek_ahead(p, i));
    if (digit < 0) return -1;
    number = number * 16 + digit;
  }
  p->position += count;
  return number;
}

// read_unicode_escape reads what follows \u, or returns -1.
static int read_unicode_escape(Pattern *p, bool is_full) {
  if (is_full && accept(p, '{')) {
    int number = read_hex(p, 1);
    while (number >= 0 && number < CODE_POINT_END && hex_digit(peek(p)) >= 0) number = number * 16 + read_hex(p, 1);
    return number < CODE_POINT_END && accept(p, '}') ? number : -1;
  }
  int unit = read_hex(p, 4);
  u32 after = p->position;
  if (is_full && is_lead_surrogate(unit) && accept_two(p, '\\', 'u')) {
    int trail = read_hex(p, 4);
    if (is_trail_surrogate(trail)) return join_surrogates(unit, trail);
    p->position = after;
  }
  return unit;
}

// read_octal reads the rest of an escape of up to three digits, whose value is below 256.
static u32 read_octal(Pattern *p, u32 number) {
  for (int more = number < 4 ? 2 : 1; more > 0 && (u32)(peek(p) - '0') < 8; more--) {
    number = number * 8 + read_character(p, false) - '0';
  }
  return number;
}

// read_character_escape reads what follows a backslash, and stands for one character.
static u32 read_character_escape(Pattern *p, bool is_in_class) {
  bool is_strict = by_code_point(p);
  int letter = read_character(p, is_strict), number = -1;
  switch (letter) {
  case 'f': return '\f';
  case 'n': return '\n';
  case 'r': return '\r';
  case 't': return '\t';
  case 'v': return '\v';
  case 'b': return '\b';
  case 'x': number = read_hex(p, 2); break;
  case 'u': number = read_unicode_escape(p, is_strict); break;
  case 'c':
    if (is_letter(peek(p)) || (is_in_class && !is_strict && (is_digit(peek(p)) || peek(p) == '_'))) {
      return read_character(p, false) % 32;
    }
    if (is_strict) break;
    p->position--;
    return '\\';
  case '0' ... '7':
    if (!is_strict) return read_octal(p, letter - '0');
    if (letter == '0' && !is_digit(peek(p))) return 0;
  }
  if (number >= 0) return number;
  const char *also_in_class = p->flags & FLAG_UNICODE_SETS ? "&-!#%,:;<=>@`~" : "-";
  bool is_syntax = is_one_of(letter, "^$\\.*+?()[]{}|/") || (is_in_class && is_one_of(letter, also_in_class));
  if (is_strict ? !is_syntax : letter == 'k' && p->has_names) fail(p, "invalid escape");
  return letter;
}

// read_name reads the name of a group and the > after it.
static String *read_name(Pattern *p) {
  Builder name = {0};
  do {
    int character = accept_two(p, '\\', 'u') ? read_unicode_escape(p, true) : (int)read_character(p, true);
    if (character < 0 || !is_identifier_part(character, name.length == 0)) fail(p, "invalid group name");
    if (character > 0xffff) append_unit(&name, 0xd7c0 + (character >> 10));
    append_unit(&name, character > 0xffff ? 0xdc00 + (character & 0x3ff) : character & 0xffff);
  } while (!p->error && !accept(p, '>'));
  return as_string(finish_builder(&name));
}

// Nodes

static Node *new_node(Pattern *p, NodeKind kind) {
  Node *node = allocate(sizeof(Node));
  *node = (Node){.kind = kind, .older = p->newest};
  return p->newest = node;
}

static void add_child(Node *parent, Node *child) {
  child->previous = parent->last;
  child->next = NULL;
  *(parent->last ? &parent->last->next : &parent->first) = child;
  parent->last = child;
}

static Node *new_parent(Pattern *p, NodeKind kind, Node *child) {
  Node *node = new_node(p, kind);
  add_child(node, child);
  return node;
}

// add_character adds a character to a sequence, as part of its last literal if it can be.
static void add_character(Pattern *p, Node *sequence, u32 character) {
  bool has_wide_case = by_code_point(p) && is_one_of(character, "kKsS");
  bool has_odd_cases = ignores_case(p) && (character >= 0x80 || has_wide_case);
  // A lone surrogate must not match half of a pair.
  if (has_odd_cases || (by_code_point(p) && character >> 11 == 0xd800 >> 11)) {
    add_child(sequence, new_node(p, NODE_SET));
    add_range(&sequence->last->set, character, character);
    if (ignores_case(p)) add_other_cases(&sequence->last->set, by_code_point(p));
    return;
  }
  Node *literal = sequence->last;
  if (!literal || literal->kind != NODE_LITERAL || literal->units + literal->length != p->units_end) {
    literal = new_node(p, NODE_LITERAL);
    literal->units = p->units_end;
    add_child(sequence, literal);
  }
  if (character > 0xffff) {
    *p->units_end++ = 0xd7c0 + (character >> 10);
    character = 0xdc00 + (character & 0x3ff);
  }
  *p->units_end++ = ignores_case(p) && is_letter(character) ? character | 0x20 | IN_EITHER_CASE : character;
  literal->length = p->units_end - literal->units;
}

static bool can_go_deeper(Pattern *p) {
  if (p->depth > MAX_DEPTH || (u32)__builtin_frame_address(0) < runtime.stack_limit) fail(p, "too deeply nested");
  return !p->error;
}

// Classes

// read_property reads what follows \p or \P.
static Ranges read_property(Pattern *p, bool is_negated) {
  char escape[96] = "\\p";
  u32 length = 2;
  while (length < sizeof escape - 1 && escape[length - 1] != '}' && peek(p) > 0 && peek(p) < 0x80) {
    escape[length++] = read_character(p, false);
  }
  Ranges set = {0};
  if (!unicode_property(&set, escape, length)) fail(p, "unknown Unicode property, or one of strings");
  // The flags u and v differ in whether case is folded before or after the negation.
  bool negates_first = !(p->flags & FLAG_UNICODE_SETS);
  if (is_negated && negates_first) complement(&set);
  if (ignores_case(p)) add_other_cases(&set, true);
  if (is_negated && !negates_first) complement(&set);
  return set;
}

// accept_set_escape reads an escape such as \d, if one comes next, and adds its characters to a set.
static bool accept_set_escape(Pattern *p, Ranges *set) {
  int letter = peek_ahead(p, 1);
  if (peek(p) != '\\' || !is_one_of(letter, by_code_point(p) ? "dDsSwWpP" : "dDsSwW")) return false;
  p->position += 2;
  combine(set, UNION, (letter | 0x20) == 'p' ? read_property(p, letter == 'P') : class_escape(letter, p->flags));
  return true;
}

static u32 read_class_character(Pattern *p) {
  if (accept(p, '\\')) return read_character_escape(p, true);
  if (p->flags & FLAG_UNICODE_SETS) {
    bool is_doubled = peek(p) == peek_ahead(p, 1) && is_one_of(peek(p), "&!#$%*+,.:;<=>?@^`~");
    if (is_doubled || is_one_of(peek(p), "()[]{}/-|")) fail(p, "invalid character in a class");
  }
  return read_character(p, by_code_point(p));
}

// parse_class reads what follows [ without the flag v.
static Node *parse_class(Pattern *p) {
  Node *node = new_node(p, NODE_SET);
  bool is_negated = accept(p, '^');
  // Escapes are kept apart, since adding other cases to them would be slow and change nothing.
  Ranges escapes = {0};
  while (!p->error && !accept(p, ']')) {
    int first = accept_set_escape(p, &escapes) ? -1 : (int)read_class_character(p), last = first;
    if (peek(p) == '-' && peek_ahead(p, 1) != ']') {
      p->position++;
      last = accept_set_escape(p, &escapes) ? -1 : (int)read_class_character(p);
      bool has_escape = first < 0 || last < 0;
      if (has_escape ? by_code_point(p) : first > last) fail(p, "invalid class range");
      if (has_escape) {
        add_range(&node->set, '-', '-');
        first = last = first < 0 ? last : first;
      }
    }
    if (first >= 0 && first <= last) add_range(&node->set, first, last);
  }
  if (ignores_case(p)) add_other_cases(&node->set, by_code_point(p));
  if (escapes.bounds) combine(&node->set, UNION, escapes);
  if (is_negated) complement(&node->set);
  return node;
}

// With the flag v, a class is parsed into a set node whose children are its strings, other than those of one character.
// Each child keeps its characters as the bounds of its own set. A class that may hold strings has can_be_empty.

static bool has_string(const Node *class, const Node *string) {
  for (const Node *other = class->first; other; other = other->next) {
    if (other->set.count != string->set.count) continue;
    if (compare_bytes(other->set.bounds, string->set.bounds, string->set.count * sizeof(u32)) == 0) return true;
  }
  return false;
}

static void combine_classes(Node *class, Combination how, Node *other) {
  combine(&class->set, how, other->set);
  other->set = (Ranges){0};
  Node *string = how == UNION ? other->first : class->first;
  if (how != UNION) class->first = class->last = NULL;
  for (Node *next; string; string = next) {
    next = string->next;
    if (how == UNION || has_string(other, string) == (how == INTERSECTION)) add_child(class, string);
  }
  if (how == UNION) class->can_be_empty |= other->can_be_empty;
  if (how == INTERSECTION) class->can_be_empty &= other->can_be_empty;
}

// parse_strings reads what follows \q{ into a class.
static void parse_strings(Pattern *p, Node *class) {
  do {
    Node *string = new_node(p, NODE_SEQUENCE);
    Ranges *characters = &string->set;
    while (!p->error && peek(p) != '|' && peek(p) != '}') {
      u32 character = read_class_character(p);
      characters->bounds = resize(characters->bounds, (characters->count + 1) * sizeof(u32));
      characters->bounds[characters->count++] = ignores_case(p) ? canonical_case(character, true) : character;
    }
    if (characters->count == 1) {
      add_range(&class->set, characters->bounds[0], characters->bounds[0]);
    } else {
      add_child(class, string);
      class->can_be_empty = true;
    }
  } while (accept(p, '|'));
  accept(p, '}');
}

static Node *parse_set_class(Pattern *p);

// parse_operand reads one operand of a class with the flag v, and says whether it is a range.
static Node *parse_operand(Pattern *p, bool *is_range) {
  *is_range = false;
  if (accept(p, '[')) return parse_set_class(p);
  Node *class = new_node(p, NODE_SET);
  if (accept_set_escape(p, &class->set)) return class;
  if (peek_ahead(p, 2) == '{' && accept_two(p, '\\', 'q')) {
    p->position++;
    parse_strings(p, class);
  } else {
    u32 first = read_class_character(p), last = first;
    *is_range = peek_ahead(p, 1) != '-' && accept(p, '-');
    if (*is_range) last = read_class_character(p);
    if (first > last) fail(p, "invalid class range");
    add_range(&class->set, first, larger(first, last));
  }
  if (ignores_case(p)) add_other_cases(&class->set, true);
  return class;
}

// parse_set_class reads what follows [ with the flag v.
static Node *parse_set_class(Pattern *p) {
  bool is_negated = accept(p, '^'), is_range = false;
  p->depth++;
  Node *class = can_go_deeper(p) && peek(p) != ']' ? parse_operand(p, &is_range) : new_node(p, NODE_SET);
  int sign = !is_range && peek(p) == peek_ahead(p, 1) ? peek(p) : END;
  Combination how = sign == '&' ? INTERSECTION : sign == '-' ? DIFFERENCE : UNION;
  while (!p->error && !accept(p, ']')) {
    if (how != UNION && (!accept_two(p, sign, sign) || (how == INTERSECTION && peek(p) == '&'))) {
      fail(p, "invalid operation in a class");
    }
    combine_classes(class, how, parse_operand(p, &is_range));
    if (how != UNION && is_range) fail(p, "invalid operation in a class");
  }
  p->depth--;
  if (is_negated && class->can_be_empty) fail(p, "a negated class may not hold strings");
  if (is_negated) complement(&class->set);
  return class;
}

// spell_out_strings turns a class with strings into alternatives, the longest first.
static Node *spell_out_strings(Pattern *p, Node *class) {
  if (!class->first) return class;
  Node *alternatives = new_node(p, NODE_ALTERNATIVES), *strings = class->first;
  class->first = class->last = NULL;
  for (u32 length = UINT32_MAX, shorter; length > 1; length = shorter) {
    shorter = 0;
    for (const Node *string = strings; string; string = string->next) {
      if (string->set.count < length) shorter = larger(shorter, string->set.count);
      if (string->set.count != length) continue;
      add_child(alternatives, new_node(p, NODE_SEQUENCE));
      for (u32 i = 0; i < length; i++) add_character(p, alternatives->last, string->set.bounds[i]);
    }
  }
  add_child(alternatives, class);
  while (strings && strings->set.count > 0) strings = strings->next;
  if (strings) add_child(alternatives, new_node(p, NODE_SEQUENCE));
  return alternatives;
}

// Terms

static Node *parse_alternatives(Pattern *p);

static const Node *group_named(const Pattern *p, const String *name) {
  for (const Node *node = p->newest; node; node = node->older) {
    if (node->kind == NODE_GROUP && node->name && have_same_text(node->name, name)) return node;
  }
  return NULL;
}

// parse_group reads what follows an opening parenthesis.
static Node *parse_group(Pattern *p) {
  Node *node = NULL;
  if (!accept_two(p, '?', ':')) {
    node = new_node(p, NODE_GROUP);
    if (accept(p, '?')) {
      node->is_behind = accept(p, '<');
      node->is_negated = accept(p, '!');
      if (node->is_negated || accept(p, '=')) {
        node->kind = NODE_LOOK;
      } else if (node->is_behind) {
        String *name = read_name(p);
        if (group_named(p, name)) fail(p, "duplicate group name");
        node->name = name;
      } else {
        fail(p, "invalid group");
      }
    }
    if (node->kind == NODE_GROUP) node->group = p->group_count++;
  }
  Node *inside = parse_alternatives(p);
  if (!accept(p, ')')) fail(p, "unterminated group");
  if (!node) return inside;
  add_child(node, inside);
  return node;
}

// parse_escape reads an escape that does not stand for one character, or else nothing, and then returns null.
static Node *parse_escape(Pattern *p) {
  Ranges set = {0};
  u32 start = p->position;
  int letter = peek_ahead(p, 1);
  Node *node = NULL;
  if (accept_set_escape(p, &set)) {
    node = new_node(p, NODE_SET);
    node->set = set;
  } else if (accept_two(p, '\\', 'b') || accept_two(p, '\\', 'B')) {
    node = new_node(p, NODE_BOUNDARY);
    node->is_negated = letter == 'B';
  } else if ((by_code_point(p) || p->has_names) && accept_two(p, '\\', 'k')) {
    if (!accept(p, '<')) fail(p, "invalid group name");
    node = new_node(p, NODE_REFERENCE);
    node->name = read_name(p);
  } else if (is_digit(letter) && letter != '0') {
    p->position++;
    u32 group = read_decimal(p);
    if (group < p->total_groups) {
      node = new_node(p, NODE_REFERENCE);
      node->group = group;
    } else {
      p->position = start;
    }
  }
  return node;
}

// accept_quantifier reads a quantifier, but for a ? that makes it lazy, if one comes next.
static bool accept_quantifier(Pattern *p, u32 *min, u32 *max) {
  int unit = peek(p);
  if (unit == '*' || unit == '+' || unit == '?') {
    p->position++;
    *min = unit == '+';
    *max = unit == '?' ? 1 : UNBOUNDED;
    return true;
  }
  if (unit != '{' || !is_digit(peek_ahead(p, 1))) return false;
  u32 start = p->position++;
  *min = *max = read_decimal(p);
  if (accept(p, ',')) *max = is_digit(peek(p)) ? read_decimal(p) : UNBOUNDED;
  if (!accept(p, '}')) {
    p->position = start;
    return false;
  }
  if (*min > *max) fail(p, "invalid repeat count");
  return true;
}

// parse_atom reads what a quantifier may follow. For a single character it returns null, and gives that.
static Node *parse_atom(Pattern *p, u32 *character) {
  u32 min, max;
  if (accept_quantifier(p, &min, &max)) fail(p, "nothing to repeat");
  Node *node = peek(p) == '\\' ? parse_escape(p) : NULL;
  if (node) return node;
  switch (*character = read_character(p, by_code_point(p))) {
  case '^': return new_node(p, NODE_START);
  case '$': return new_node(p, NODE_END);
  case '(': return parse_group(p);
  case '[': return p->flags & FLAG_UNICODE_SETS ? spell_out_strings(p, parse_set_class(p)) : parse_class(p);
  case '.':
    node = new_node(p, NODE_SET);
    if (!(p->flags & FLAG_DOT_ALL)) {
      add_range(&node->set, '\n', '\n');
      add_range(&node->set, '\r', '\r');
      add_range(&node->set, 0x2028, 0x2029);
    }
    complement(&node->set);
    return node;
  case '\\': *character = read_character_escape(p, false); break;
  case '{':
  case '}':
  case ']':
    if (by_code_point(p)) fail(p, "a lone bracket must be escaped");
  }
  return NULL;
}

static bool can_repeat(const Pattern *p, const Node *node) {
  if (node->kind == NODE_LOOK) return !node->is_behind && !by_code_point(p);
  return node->kind != NODE_START && node->kind != NODE_END && node->kind != NODE_BOUNDARY;
}

static Node *parse_sequence(Pattern *p) {
  Node *sequence = new_node(p, NODE_SEQUENCE);
  for (int next = peek(p); next != END && next != '|' && next != ')'; next = peek(p)) {
    u32 first_group = p->group_count, character, min, max;
    Node *atom = parse_atom(p, &character);
    if (accept_quantifier(p, &min, &max)) {
      if (!atom) add_character(p, atom = new_node(p, NODE_SEQUENCE), character);
      if (!can_repeat(p, atom)) fail(p, "nothing to repeat");
      atom = new_parent(p, NODE_REPEAT, atom);
      atom->min = min;
      atom->max = max;
      atom->is_greedy = !accept(p, '?');
      atom->group = first_group;
      atom->end_group = p->group_count;
    }
    if (atom) {
      add_child(sequence, atom);
    } else {
      add_character(p, sequence, character);
    }
  }
  return sequence;
}

static Node *parse_alternatives(Pattern *p) {
  p->depth++;
  can_go_deeper(p);
  Node *node = parse_sequence(p);
  if (peek(p) == '|') node = new_parent(p, NODE_ALTERNATIVES, node);
  while (accept(p, '|')) add_child(node, parse_sequence(p));
  p->depth--;
  return node;
}

// count_groups looks ahead, since what \2 and \k mean depends on groups that come later.
static void count_groups(Pattern *p) {
  p->total_groups = 1;
  bool is_in_class = false;
  for (u32 i = 0; i < p->source.length; i++) {
    u32 unit = unit_at(p->source, i);
    if (unit == '\\') i++;
    // With the flag v classes nest, but a parenthesis in one must be escaped.
    if (unit == '[' || unit == ']') is_in_class = unit == '[';
    if (unit != '(' || is_in_class) continue;
    bool is_named = peek_ahead(p, i + 2) == '<' && !is_one_of(peek_ahead(p, i + 3), "=!");
    bool is_special = peek_ahead(p, i + 1) == '?';
    p->total_groups += !is_special || is_named;
    p->has_names |= is_special && is_named;
  }
}

Node *parse_pattern(Pattern *p) {
  count_groups(p);
  p->group_count = 1;
  // No literal is longer than its source. A failed read gives one more unit at each depth.
  p->units = p->units_end = allocate((p->source.length + smaller(p->source.length, MAX_DEPTH) + 2) * sizeof(u32));
  Node *root = parse_alternatives(p);
  if (peek(p) != END) fail(p, "unmatched )");
  for (Node *node = p->newest; node && !p->error; node = node->older) {
    if (node->kind != NODE_REFERENCE || !node->name) continue;
    const Node *group = group_named(p, node->name);
    if (group) {
      node->group = group->group;
    } else {
      fail(p, "group name not defined");
    }
  }
  return root;
}

void free_pattern(Pattern *p) {
  for (Node *node = p->newest, *older; node; node = older) {
    older = node->older;
    if (node->name) release(string_value(node->name));
    deallocate(node->set.bounds);
    deallocate(node);
  }
  deallocate(p->units);
}

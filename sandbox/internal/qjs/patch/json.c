// JSON.parse and JSON.stringify for plain data. They run no JavaScript, so at anything else, an error included, they
// give up and let the engine start over.

#include <wasm_simd128.h>

#include "operations.h"

enum { MAX_DEPTH = 128 };

// GAVE_UP is the result of a parse that the engine must do.
#define GAVE_UP UNINITIALIZED

// plain_end returns the first index from start on of a quote, a backslash, a control character or a surrogate.
INLINE u32 plain_end(Text text, u32 start) {
  for (; start < text.length; start += 16 >> text.is_wide) {
    v128_t units = wasm_v128_load(text.units + (start << text.is_wide)), special;
    if (text.is_wide) {
      special = wasm_i16x8_eq(units, wasm_i16x8_splat('"')) | wasm_i16x8_eq(units, wasm_i16x8_splat('\\')) |
                wasm_i16x8_eq(wasm_u16x8_shr(units, 5), wasm_i16x8_splat(0)) |
                wasm_i16x8_eq(wasm_u16x8_shr(units, 11), wasm_i16x8_splat(0xd800 >> 11));
    } else {
      special = wasm_i8x16_eq(units, wasm_i8x16_splat('"')) | wasm_i8x16_eq(units, wasm_i8x16_splat('\\')) |
                wasm_i8x16_eq(units & wasm_i8x16_splat(0xe0), wasm_i8x16_splat(0));
    }
    u32 found = wasm_i8x16_bitmask(special);
    if (found) return smaller(start + (__builtin_ctz(found) >> text.is_wide), text.length);
  }
  return text.length;
}

static const char escape_letters[] = "\"\\bfnrt/", escaped_units[] = "\"\\\b\f\n\r\t/";

// translate returns the element of one list that stands where a unit does in another, or zero.
static u32 translate(u32 unit, const char *from, const char *to) {
  for (; *from; from++, to++) {
    if ((u32)*from == unit) return *to;
  }
  return 0;
}

// Parsing

enum { KEY_COUNT = 32 };

typedef struct {
  String *string;
  Text text;
  u32 position;
  // keys holds some atoms that were keys, by a hash of their text, since most keys come again.
  Atom keys[KEY_COUNT];
} Parser;

// peek returns zero at the end, which is as wrong in JSON as any control character.
INLINE u32 peek(const Parser *p) { return p->position < p->text.length ? unit_at(p->text, p->position) : 0; }

INLINE u32 peek_token(Parser *p) {
  for (;; p->position++) {
    u32 unit = peek(p);
    if (unit > ' ' || (unit != ' ' && unit != '\n' && unit != '\t' && unit != '\r')) return unit;
  }
}

INLINE bool accept_token(Parser *p, u32 unit) {
  bool is_next = peek_token(p) == unit;
  p->position += is_next;
  return is_next;
}

// parse_escape reads what follows a backslash, and returns its code unit or -1.
static int parse_escape(Parser *p) {
  u32 letter = peek(p), unit = translate(letter, escape_letters, escaped_units);
  p->position++;
  if (letter != 'u') return unit ? (int)unit : -1;
  for (int i = 0; i < 4; i++, p->position++) {
    u32 digit = peek(p);
    if (!is_digit(digit) && (digit | 0x20) - 'a' >= 6) return -1;
    unit = unit * 16 + (is_digit(digit) ? digit - '0' : (digit | 0x20) - 'a' + 10);
  }
  return unit;
}

// parse_string reads what follows an opening quote.
static Value parse_string(Parser *p) {
  Builder out = {0};
  for (;;) {
    u32 start = p->position;
    p->position = plain_end(p->text, start);
    Text plain = part_of(p->text, start, p->position);
    int unit = peek(p);
    p->position++;
    // A long part would be a slice, and keep all of the source alive.
    if (unit == '"' && !out.string && plain.length < 512) {
      return substring(context, p->string, start, start + plain.length);
    }
    append(&out, plain);
    if (unit == '"') return finish_builder(&out);
    unit = unit == '\\' ? parse_escape(p) : unit < ' ' ? -1 : unit;
    if (unit < 0) break;
    append_unit(&out, unit);
  }
  discard_builder(&out);
  return GAVE_UP;
}

// parse_key reads what follows an opening quote, and returns a new reference to an atom, or zero.
static Atom parse_key(Parser *p) {
  u32 start = p->position, end = plain_end(p->text, start);
  if (end == p->text.length) return 0;
  Text plain = part_of(p->text, start, end);
  Atom *known = &p->keys[(plain.length * 7 + unit_at(plain, 0) + unit_at(plain, plain.length / 2) * 3) % KEY_COUNT];
  Atom atom = *known;
  if (atom && unit_at(p->text, end) == '"' && is_same_text(text_of(runtime.atoms[atom]), plain)) {
    p->position = end + 1;
    return retain_atom(atom);
  }
  Value key = parse_string(p);
  if (!is_string(key)) return 0;
  atom = to_atom(context, key, 0);
  release(key);
  if (!(atom & ATOM_IS_INDEX)) {
    release_atom(*known);
    *known = retain_atom(atom);
  }
  return atom;
}

// parse_digits reads digits onto the end of a number, and returns their count.
INLINE u32 parse_digits(Parser *p, u64 *number) {
  u32 start = p->position;
  for (u32 unit; is_digit(unit = peek(p)); p->position++) *number = *number * 10 + unit - '0';
  return p->position - start;
}

static Value parse_number(Parser *p) {
  enum { MAX_EXACT_DIGITS = 15 };
  u32 start = p->position, decimals = 0;
  u64 digits = 0, exponent = 0;
  bool is_negative = peek(p) == '-';
  p->position += is_negative;
  bool starts_with_zero = peek(p) == '0';
  u32 count = parse_digits(p, &digits);
  if (count == 0 || (starts_with_zero && count > 1)) return GAVE_UP;
  if (peek(p) == '.') {
    p->position++;
    decimals = parse_digits(p, &digits);
    if (decimals == 0) return GAVE_UP;
  }
  bool has_exponent = (peek(p) | 0x20) == 'e';
  if (has_exponent) {
    p->position++;
    p->position += peek(p) == '+' || peek(p) == '-';
    if (parse_digits(p, &exponent) == 0) return GAVE_UP;
  }
  if (has_exponent || count + decimals > MAX_EXACT_DIGITS) {
    return to_number(context, substring(context, p->string, start, p->position), false);
  }
  // Both of these are exact, so their quotient is rounded once, and rightly.
  double scale = is_negative ? -1 : 1;
  for (; decimals > 0; decimals--) scale *= 10;
  return number_value((int64_t)digits / scale);
}

static Value parse_word(Parser *p, const char *word, Value value) {
  for (; *word; word++, p->position++) {
    if (peek(p) != (u32)*word) return GAVE_UP;
  }
  return value;
}

static Value parse_value(Parser *p, u32 depth);

static bool parse_members(Parser *p, Object *object, u32 depth) {
  if (accept_token(p, '}')) return true;
  do {
    Atom key = accept_token(p, '"') ? parse_key(p) : 0;
    Value value = key && accept_token(p, ':') ? parse_value(p, depth) : GAVE_UP;
    if (value != GAVE_UP) {
      u32 position = find_own(object->shape, key);
      if (position) {
        assign(&object->slots[position - 1], value);
      } else {
        *add_property(context, object, key, ORDINARY) = value;
      }
    }
    release_atom(key);
    if (value == GAVE_UP) return false;
  } while (accept_token(p, ','));
  return accept_token(p, '}');
}

static bool parse_elements(Parser *p, Object *array, u32 depth) {
  if (accept_token(p, ']')) return true;
  do {
    Value value = parse_value(p, depth);
    if (value == GAVE_UP) return false;
    push_element(array, value);
  } while (accept_token(p, ','));
  return accept_token(p, ']');
}

static Value parse_value(Parser *p, u32 depth) {
  u32 first = peek_token(p);
  if (first == 't') return parse_word(p, "true", bool_value(true));
  if (first == 'f') return parse_word(p, "false", bool_value(false));
  if (first == 'n') return parse_word(p, "null", NULL_VALUE);
  if (first != '"' && first != '{' && first != '[') return parse_number(p);
  p->position++;
  if (first == '"') return parse_string(p);
  if (depth == MAX_DEPTH) return GAVE_UP;
  Object *whole = first == '{' ? new_plain_object(prototype_of_class(CLASS_OBJECT)) : new_array(0);
  if (first == '{' ? parse_members(p, whole, depth + 1) : parse_elements(p, whole, depth + 1)) {
    return object_value(whole);
  }
  release(object_value(whole));
  return GAVE_UP;
}

ORIGINAL(693) Value original_json_parse(Context *, Value, int, Value *);

// js_json_parse
REPLACES(693) Value json_parse(Context *ctx, Value self, int argc, Value *argv) {
  if (!is_string(argv[0]) || !is_undefined(argv[1])) return original_json_parse(ctx, self, argc, argv);
  Parser p = {.string = as_string(argv[0]), .text = text_of(as_string(argv[0]))};
  Value value = parse_value(&p, 0);
  for (u32 i = 0; i < KEY_COUNT; i++) release_atom(p.keys[i]);
  peek_token(&p);
  if (value != GAVE_UP && p.position == p.text.length) return value;
  release(value);
  return original_json_parse(ctx, self, argc, argv);
}

// Writing

typedef struct {
  Builder out;
  Text indent;
  u32 depth;
  const Object *ancestors[MAX_DEPTH];
} Writer;

#define WRITE_LITERAL(w, text) append_text(&(w)->out, (const u8 *)(text), sizeof(text) - 1, false)

static void write_string(Writer *w, const String *string) {
  Text text = text_of(string);
  append_unit(&w->out, '"');
  for (u32 start = 0, end; start < text.length; start = end + 1) {
    end = plain_end(text, start);
    append(&w->out, part_of(text, start, end));
    if (end == text.length) break;
    u32 unit = unit_at(text, end), letter = translate(unit, escaped_units, escape_letters);
    if (is_lead_surrogate(unit) && end + 1 < text.length && is_trail_surrogate(unit_at(text, end + 1))) {
      append(&w->out, part_of(text, end, end + 2));
      end++;
      continue;
    }
    append_unit(&w->out, '\\');
    append_unit(&w->out, letter ? letter : 'u');
    for (int shift = 12; !letter && shift >= 0; shift -= 4) append_unit(&w->out, "0123456789abcdef"[unit >> shift & 15]);
  }
  append_unit(&w->out, '"');
}

// write_separator writes what comes before an element or a member, or with is_first before a closing bracket.
static void write_separator(Writer *w, bool is_first) {
  if (!is_first) append_unit(&w->out, ',');
  if (w->indent.length == 0) return;
  append_unit(&w->out, '\n');
  for (u32 i = 0; i < w->depth; i++) append(&w->out, w->indent);
}

// Each of these reports whether it met only plain data.

static bool write_value(Writer *, Value);

static bool write_elements(Writer *w, const Object *array) {
  if (!(array->flags & DENSE) || array->slots[0] != array->array.count) return false;
  for (u32 i = 0; i < array->array.count; i++) {
    Value element = array->array.values[i];
    write_separator(w, i == 0);
    if (!write_value(w, is_undefined(element) ? NULL_VALUE : element)) return false;
  }
  return true;
}

static bool write_members(Writer *w, const Object *object) {
  bool is_first = true;
  for (u32 i = 0; i < object->shape->count; i++) {
    Property property = object->shape->properties[i];
    if (!property.atom || !(property.flags & ENUMERABLE)) continue;
    // Indices would have to be sorted.
    if (property.flags & KIND || property.atom & ATOM_IS_INDEX) return false;
    const String *key = runtime.atoms[property.atom];
    if (key->atom_type != ATOM_TYPE_STRING || is_undefined(object->slots[i])) continue;
    if (key->length == sizeof "4294967294" - 1 && is_digit(unit_at(text_of(key), 0))) return false;
    write_separator(w, is_first);
    is_first = false;
    write_string(w, key);
    append_unit(&w->out, ':');
    if (w->indent.length > 0) append_unit(&w->out, ' ');
    if (!write_value(w, object->slots[i])) return false;
  }
  return true;
}

static bool write_object(Writer *w, const Object *object) {
  bool is_array = object->class == CLASS_ARRAY;
  if (!is_array && object->class != CLASS_OBJECT) return false;
  if (w->depth == MAX_DEPTH || w->out.is_too_long || !is_undefined(peek_field(object_value(object), ATOM_TO_JSON))) {
    return false;
  }
  for (u32 i = 0; i < w->depth; i++) {
    if (w->ancestors[i] == object) return false;
  }
  append_unit(&w->out, is_array ? '[' : '{');
  u32 start = w->out.length;
  w->ancestors[w->depth++] = object;
  if (!(is_array ? write_elements(w, object) : write_members(w, object))) return false;
  w->depth--;
  if (w->out.length > start) write_separator(w, true);
  append_unit(&w->out, is_array ? ']' : '}');
  return true;
}

static bool write_value(Writer *w, Value value) {
  if (is_object(value)) return write_object(w, as_object(value));
  if (is_string(value)) {
    write_string(w, as_string(value));
  } else if (tag_of(value) == TAG_NULL || (is_float(value) && !__builtin_isfinite(as_number(value)))) {
    WRITE_LITERAL(w, "null");
  } else if (is_number(value) || tag_of(value) == TAG_BOOL) {
    Value text = to_string(context, value, 0);
    append(&w->out, text_of(as_string(text)));
    release(text);
  } else {
    return false;
  }
  return true;
}

ORIGINAL(695) Value original_json_stringify(Context *, Value, int, Value *);

// js_json_stringify
REPLACES(695) Value json_stringify(Context *ctx, Value self, int argc, Value *argv) {
  static const u8 spaces[] = "          ";
  Value indent = argv[2];
  Writer w;
  w.out = (Builder){0};
  w.depth = 0;
  w.indent = is_string(indent) ? text_of(as_string(indent)) : (Text){spaces, is_int(indent) ? indent : 0, false};
  bool has_simple_indent = (is_undefined(indent) || is_string(indent) || is_int(indent)) && w.indent.length <= 10;
  if (is_nullish(argv[1]) && has_simple_indent && write_value(&w, argv[0])) return finish_builder(&w.out);
  discard_builder(&w.out);
  return original_json_stringify(ctx, self, argc, argv);
}

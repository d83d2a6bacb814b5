// The matcher. It backtracks, so a pattern can take exponential time: the meter stops it as it does any loop.

#include <wasm_simd128.h>

#include "regexp.h"

// A Subject is the text that is searched. is_wide is a constant in each of the matcher's two copies.
typedef struct {
  Text text;
  bool by_code_point;
} Subject;

// Characters

INLINE bool has_latin1(const Class *class, u32 unit) { return class->bits[bit_row(unit)] >> bit_column(unit) & 1; }

INLINE bool has_character(const Class *class, u32 character) {
  if (character <= 0xff) return has_latin1(class, character);
  if (class->wide != WIDE_LISTED) return class->wide == WIDE_ALL;
  return has_bound((const u32 *)(class + 1), class->bound_count, character);
}

INLINE bool splits_pair(Subject s, u32 position) {
  return s.text.is_wide && s.by_code_point && position > 0 && position < s.text.length &&
         is_trail_surrogate(unit_at(s.text, position)) && is_lead_surrogate(unit_at(s.text, position - 1));
}

INLINE u32 character_at(Subject s, u32 position) {
  u32 unit = unit_at(s.text, position);
  if (!s.text.is_wide || !is_lead_surrogate(unit) || !splits_pair(s, position + 1)) return unit;
  return join_surrogates(unit, unit_at(s.text, position + 1));
}

INLINE u32 character_before(Subject s, u32 position) {
  return character_at(s, position - 1 - splits_pair(s, position - 1));
}

INLINE u32 width_of(u32 character) { return character > 0xffff ? 2 : 1; }

// lets_pass reports whether a filter has the code unit at a position, or the text ends there.
INLINE bool lets_pass(const Class *filter, Subject s, u32 position) {
  if (position == s.text.length) return true;
  u32 unit = unit_at(s.text, position);
  return unit <= 0xff ? has_latin1(filter, unit) : filter->wide != WIDE_NONE;
}

// misses returns a bit for each of 16 code units that is not in a class. From 0xff on, all count as misses in wide text.
INLINE u32 misses(const Class *class, Text text, u32 position) {
  const u8 *address = text.units + (position << text.is_wide);
  v128_t units = wasm_v128_load(address);
  if (text.is_wide) {
    v128_t most = wasm_i16x8_splat(0xff);
    units = wasm_u8x16_narrow_i16x8(wasm_u16x8_min(units, most), wasm_u16x8_min(wasm_v128_load(address + 16), most));
  }
  // A swizzle gives zero for an index past 15, so each half of the bits answers only for its own characters.
  v128_t index = wasm_v128_and(units, wasm_i8x16_splat(0x8f));
  v128_t low = wasm_i8x16_swizzle(wasm_v128_load(class->bits), index);
  v128_t high = wasm_i8x16_swizzle(wasm_v128_load(class->bits + 16), wasm_v128_xor(index, wasm_i8x16_splat(0x80)));
  v128_t column = wasm_v128_and(wasm_u16x8_shr(units, 4), wasm_i8x16_splat(7));
  v128_t bit = wasm_i8x16_swizzle(wasm_i64x2_splat(0x8040201008040201), column);
  v128_t missing = wasm_i8x16_eq(wasm_v128_and(wasm_v128_or(low, high), bit), wasm_i8x16_splat(0));
  if (text.is_wide) missing = wasm_v128_or(missing, wasm_i8x16_eq(units, wasm_i8x16_splat(0xff)));
  return wasm_i8x16_bitmask(missing);
}

// span returns where the characters of a class end, from a position on. That is at most limit.
INLINE u32 span(const Class *class, Subject s, u32 position, u32 limit) {
  while (position < limit) {
    u32 missed = misses(class, s.text, position);
    if (!missed) {
      position += 16;
      continue;
    }
    position += __builtin_ctz(missed);
    if (!s.text.is_wide || position >= limit || unit_at(s.text, position) < 0xff) break;
    for (u32 character; position < limit && (character = character_at(s, position)) >= 0xff;) {
      if (!has_character(class, character)) return position;
      position += width_of(character);
    }
  }
  return smaller(position, limit);
}

INLINE bool has_literal(const Instruction *literal, Text text, u32 position) {
  const u32 *units = (const u32 *)(literal + 1);
  for (u32 i = 0; i < literal->max; i++) {
    if ((unit_at(text, position + i) | units[i] >> 16) != (units[i] & 0xffff)) return false;
  }
  return true;
}

INLINE bool ends_line(u32 unit) { return unit == '\n' || unit == '\r' || (unit | 1) == 0x2029; }

INLINE bool is_word_at(Subject s, u32 position, int flags) {
  if (position >= s.text.length) return false;
  u32 unit = unit_at(s.text, position);
  if (unit == LONG_S || unit == KELVIN_SIGN) return s.by_code_point && flags & FLAG_IGNORE_CASE;
  return is_digit(unit) || (unit | 0x20) - 'a' < 26 || unit == '_';
}

// repeats reports whether the text at a position is that of a group. It must be long enough.
OUT_OF_LINE static bool repeats(Subject s, u32 position, u32 start, u32 length, bool ignores_case) {
  if (splits_pair(s, position) || splits_pair(s, position + length)) return false;
  for (u32 i = 0; i < length;) {
    u32 a = character_at(s, start + i), b = character_at(s, position + i);
    if (a != b && !(ignores_case && canonical_case(a, s.by_code_point) == canonical_case(b, s.by_code_point))) {
      return false;
    }
    i += width_of(a);
  }
  return true;
}

// The stack

// An Entry is what to do on failure.
typedef struct {
  enum { GIVE_UP, RESTORE_REGISTER, TRY_INSTRUCTION, SHORTEN_RUN, LENGTHEN_RUN } action;
  // To restore a register, these are its address and its old value.
  const void *subject;
  u32 position;
  // limit is how far a run may be shortened or lengthened.
  u32 limit;
} Entry;

enum { FIRST_ENTRY_COUNT = 128 };

// Matching runs no JavaScript, so there is one stack. It is on the heap only while a match needs more than this.
static Entry first_entries[FIRST_ENTRY_COUNT];
static Entry *entries, *entries_end;

// grow_stack returns where the end of a full stack has moved to.
OUT_OF_LINE static Entry *grow_stack(void) {
  u32 count = entries_end - entries;
  if (count > INT32_MAX / sizeof(Entry)) __builtin_trap();
  u32 bytes = (count + count / 2) * sizeof(Entry);
  entries = entries == first_entries ? copy_bytes(allocate(bytes), entries, sizeof first_entries) : resize(entries, bytes);
  entries_end = entries + count + count / 2;
  return entries + count;
}

// push returns the new top of the stack, which always has room for one more.
INLINE Entry *push(Entry *top, Entry entry) {
  top[1] = entry;
  return top + 2 == entries_end ? grow_stack() - 1 : top + 1;
}

INLINE Entry *set_register(Entry *top, int *place, int value) {
  int old = *place;
  *place = value;
  return push(top, (Entry){RESTORE_REGISTER, place, old, 0});
}

// drop_choices leaves above a height only the entries that restore registers.
OUT_OF_LINE static Entry *drop_choices(Entry *top, u32 height) {
  Entry *kept = entries + height;
  for (const Entry *entry = kept + 1; entry <= top; entry++) {
    if (entry->action == RESTORE_REGISTER) *++kept = *entry;
  }
  return kept;
}

// Matching

#define GO(distance) { at = (const Instruction *)((const u8 *)at + (distance)); continue; }
#define REQUIRE(condition) { if (condition) GO(at->size) goto failed; }

INLINE const Instruction *after(const Instruction *at) { return (const Instruction *)((const u8 *)at + at->size); }
INLINE const Instruction *target_of(const Instruction *at) { return (const Instruction *)((const u8 *)at + at->target); }
INLINE const Class *first_class(const Instruction *at) { return (const Class *)(at + 1); }
INLINE const Class *second_class(const Instruction *at) { return first_class(at) + 1; }

// match_at returns where a match that starts at a position ends, or -1. A failure leaves the groups unset.
INLINE int match_at(const Program *program, Subject s, u32 position, int *registers) {
  const u32 length = s.text.length;
  const Instruction *at = program->code;
  Entry *top = entries;
  u32 limit;

  for (;;) {
    int *place = &registers[at->register_index];
    switch (at->operation) {
    case MATCH_DONE: return position;
    case MATCH_LITERAL:
      position += at->max;
      REQUIRE(position <= length && has_literal(at, s.text, position - at->max))
    case MATCH_LITERAL_BACKWARD:
      position -= at->max;
      REQUIRE((int)position >= 0 && has_literal(at, s.text, position))
    case MATCH_CLASS: {
      if (position == length) goto failed;
      u32 character = character_at(s, position);
      position += width_of(character);
      REQUIRE(has_character(first_class(at), character))
    }
    case MATCH_CLASS_BACKWARD: {
      if (position == 0) goto failed;
      u32 character = character_before(s, position);
      position -= width_of(character);
      REQUIRE(has_character(first_class(at), character))
    }

    case MATCH_POSSESSIVE_RUN:
    case MATCH_GREEDY_RUN:
      limit = position + at->min;
      position = span(second_class(at), s, position, smaller(length, position + at->max));
      if (position < limit) goto failed;
      if (at->operation == MATCH_POSSESSIVE_RUN) GO(at->size)
    shorten_run:
      while (!lets_pass(first_class(at), s, position) || splits_pair(s, position)) {
        if (position-- == limit) goto failed;
      }
      if (position > limit) top = push(top, (Entry){SHORTEN_RUN, at, position - 1, limit});
      GO(at->size)
    case MATCH_LAZY_RUN:
      limit = smaller(length, position + at->max);
      for (u32 end = position + at->min; position < end;) {
        if (position >= limit || !has_character(second_class(at), character_at(s, position))) goto failed;
        position += width_of(character_at(s, position));
      }
    lengthen_run:
      position = span(first_class(at), s, position, limit);
      if (position < limit) {
        u32 character = character_at(s, position);
        if (has_character(second_class(at), character)) {
          top = push(top, (Entry){LENGTHEN_RUN, at, position + width_of(character), limit});
        }
      }
      GO(at->size)

    case MATCH_BRANCH:
    case MATCH_FORK:
      if (!lets_pass(first_class(at), s, position)) GO(at->target)
      // At the end of the text, the filters say nothing.
      if (at->operation == MATCH_FORK || position == length) {
        top = push(top, (Entry){TRY_INSTRUCTION, target_of(at), position, 0});
      }
      GO(at->size)
    case MATCH_LAZY_FORK:
      top = push(top, (Entry){TRY_INSTRUCTION, after(at), position, 0});
      GO(at->target)
    case MATCH_JUMP: GO(at->target)

    case MATCH_SAVE:
      top = set_register(top, place, position);
      GO(at->size)
    case MATCH_CLEAR:
      for (; place < &registers[at->max]; place++) {
        if (*place >= 0) top = set_register(top, place, -1);
      }
      GO(at->size)
    case MATCH_PROGRESS: REQUIRE((u32)place[0] != position || (u32)place[1] < at->min)
    case MATCH_ZERO:
    case MATCH_INCREMENT:
      top = set_register(top, place, at->operation == MATCH_ZERO ? 0 : *place + 1);
      GO(at->size)
    case MATCH_COUNT:
      if ((u32)*place < at->min) GO(at->size + after(at)->size)
      GO((u32)*place == at->max ? at->target : at->size)

    case MATCH_LOOK:
      place[0] = position;
      place[1] = top - entries;
      GO(at->size)
    case MATCH_LOOK_END:
      position = place[0];
      top = drop_choices(top, place[1]);
      GO(at->size)
    case MATCH_NEGATED_LOOK_END:
      top = drop_choices(top, place[1]);
      goto failed;

    case MATCH_REFERENCE:
    case MATCH_REFERENCE_BACKWARD: {
      if (place[0] < 0 || place[1] < 0) GO(at->size)
      u32 count = place[1] - place[0];
      u32 start = at->operation == MATCH_REFERENCE ? position : position - count;
      position = at->operation == MATCH_REFERENCE ? position + count : start;
      REQUIRE((int)start >= 0 && start + count <= length &&
              repeats(s, start, place[0], count, program->flags & FLAG_IGNORE_CASE))
    }
    case MATCH_START:
      REQUIRE(position == 0 || (program->flags & FLAG_MULTILINE && ends_line(unit_at(s.text, position - 1))))
    case MATCH_END:
      REQUIRE(position == length || (program->flags & FLAG_MULTILINE && ends_line(unit_at(s.text, position))))
    case MATCH_BOUNDARY:
    case MATCH_NO_BOUNDARY: {
      bool is_boundary = is_word_at(s, position - 1, program->flags) != is_word_at(s, position, program->flags);
      REQUIRE(is_boundary == (at->operation == MATCH_BOUNDARY))
    }
    }

  failed:
    for (; top->action == RESTORE_REGISTER; top--) *(int *)top->subject = top->position;
    Entry entry = *top--;
    at = entry.subject;
    position = entry.position;
    limit = entry.limit;
    if (entry.action == GIVE_UP) return -1;
    if (entry.action == SHORTEN_RUN) goto shorten_run;
    if (entry.action == LENGTHEN_RUN) goto lengthen_run;
  }
}

INLINE bool search(const Program *program, Subject s, u32 start, bool is_sticky, int *registers) {
  start -= splits_pair(s, start);
  if (program->is_anchored && start > 0) return false;
  bool tries_once = is_sticky || program->is_anchored;
  for (;; start += 1 + splits_pair(s, start + 1)) {
    if (!tries_once) start = span(&program->skipped, s, start, s.text.length);
    int end = match_at(program, s, start, registers);
    if (end >= 0) {
      registers[0] = start;
      registers[1] = end;
      return true;
    }
    if (tries_once || start == s.text.length) return false;
  }
}

OUT_OF_LINE static bool search_narrow(const Program *program, const u8 *units, u32 length, u32 start, bool is_sticky,
                                      int *registers) {
  Subject s = {{units, length, false}, program->flags & FLAGS_BY_CODE_POINT};
  return search(program, s, start, is_sticky, registers);
}

OUT_OF_LINE static bool search_wide(const Program *program, const u8 *units, u32 length, u32 start, bool is_sticky,
                                    int *registers) {
  Subject s = {{units, length, true}, program->flags & FLAGS_BY_CODE_POINT};
  return search(program, s, start, is_sticky, registers);
}

bool find_match(const Program *program, const String *string, u32 start, bool is_sticky, int *registers) {
  Text text = text_of(string);
  if (start > text.length) return false;
  for (u32 i = 2; i < 2 * program->group_count; i++) registers[i] = -1;
  // The first entry is never written, and so says to give up.
  entries = first_entries;
  entries_end = first_entries + FIRST_ENTRY_COUNT;
  bool is_found = text.is_wide ? search_wide(program, text.units, text.length, start, is_sticky, registers)
                               : search_narrow(program, text.units, text.length, start, is_sticky, registers);
  if (entries != first_entries) deallocate(entries);
  return is_found;
}

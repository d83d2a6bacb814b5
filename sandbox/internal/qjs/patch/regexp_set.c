// Sets of characters, and what they need of the engine's Unicode tables.

#include "regexp.h"

static void reserve(Ranges *set, u32 count) {
  if (count <= set->capacity) return;
  set->capacity = 2 * count + 6;
  set->bounds = resize(set->bounds, set->capacity * sizeof(u32));
}

// bounds_up_to returns how many bounds are at most a character.
INLINE u32 bounds_up_to(const u32 *bounds, u32 count, u32 character) {
  u32 low = 0;
  while (low < count) {
    u32 middle = (low + count) / 2;
    if (bounds[middle] <= character) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

bool has_bound(const u32 *bounds, u32 count, u32 character) { return bounds_up_to(bounds, count, character) & 1; }

void add_range(Ranges *set, u32 first, u32 last) {
  reserve(set, set->count + 2);
  // The bounds from low until high lie within the new range, or touch it.
  u32 low = first == 0 ? 0 : bounds_up_to(set->bounds, set->count, first - 1);
  u32 high = bounds_up_to(set->bounds, set->count, last + 1);
  bool opens = low % 2 == 0, closes = high % 2 == 0;
  u32 rest = set->count - high;
  if (rest) __builtin_memmove(set->bounds + low + opens + closes, set->bounds + high, rest * sizeof(u32));
  if (opens) set->bounds[low] = first;
  if (closes) set->bounds[low + opens] = last + 1;
  set->count = low + opens + closes + rest;
}

void combine(Ranges *set, Combination how, Ranges taken) {
  Ranges result = {0};
  reserve(&result, (set->count + taken.count) / 2 + 1);
  for (u32 i = 0, j = 0; i < set->count || j < taken.count;) {
    u32 left = i < set->count ? set->bounds[i] : UINT32_MAX, right = j < taken.count ? taken.bounds[j] : UINT32_MAX;
    u32 bound = smaller(left, right);
    i += left == bound;
    j += right == bound;
    bool in_left = i & 1, in_right = j & 1;
    bool is_in = how == UNION ? in_left || in_right : in_left && in_right == (how == INTERSECTION);
    if (is_in == (result.count & 1)) continue;
    reserve(&result, result.count + 1);
    result.bounds[result.count++] = bound;
  }
  deallocate(set->bounds);
  deallocate(taken.bounds);
  *set = result;
}

void complement(Ranges *set) {
  Ranges all = {0};
  add_range(&all, 0, CODE_POINT_END - 1);
  combine(&all, DIFFERENCE, *set);
  *set = all;
}

INLINE bool has(const Ranges *set, u32 character) { return has_bound(set->bounds, set->count, character); }

// A CasePairs holds each character that is not canonical, followed by the one that is.
typedef struct {
  u32 count;
  u32 *characters;
} CasePairs;

// case_pairs makes its table when it is first needed.
static CasePairs case_pairs(bool by_code_point) {
  // The engine's case_conv_table1 has a word for each run of characters that have other cases.
  enum { CASED_RUNS = 33392, CASED_RUN_COUNT = 378 };
  static CasePairs tables[2];
  if (tables[by_code_point].count) return tables[by_code_point];
  Ranges list = {0};
  for (const u32 *run = (const u32 *)CASED_RUNS; run < (const u32 *)CASED_RUNS + CASED_RUN_COUNT; run++) {
    u32 first = *run >> 15, end = first + (*run >> 8 & 127);
    for (u32 character = first; character < end && (by_code_point || character <= 0xffff); character++) {
      u32 canonical = canonical_case(character, by_code_point);
      if (canonical == character) continue;
      reserve(&list, list.count + 2);
      list.bounds[list.count++] = character;
      list.bounds[list.count++] = canonical;
    }
  }
  return tables[by_code_point] = (CasePairs){list.count, list.bounds};
}

static void add_other_ascii_cases(Ranges *set, bool by_code_point) {
  Ranges added = {0};
  for (u32 i = 0; i < set->count; i += 2) {
    for (u32 a = 'A'; a <= 'a'; a += 'a' - 'A') {
      u32 first = larger(set->bounds[i], a), last = smaller(set->bounds[i + 1] - 1, a + 'z' - 'a');
      if (first <= last) add_range(&added, first ^ 0x20, last ^ 0x20);
    }
  }
  combine(set, UNION, added);
  if (by_code_point && has(set, 's')) add_range(set, LONG_S, LONG_S);
  if (by_code_point && has(set, 'k')) add_range(set, KELVIN_SIGN, KELVIN_SIGN);
}

void add_other_cases(Ranges *set, bool by_code_point) {
  if (set->count == 0) return;
  if (set->bounds[set->count - 1] <= 0x80) {
    add_other_ascii_cases(set, by_code_point);
    return;
  }
  CasePairs pairs = case_pairs(by_code_point);
  // The first pass adds the canonical case of each member, and the second all that have one of those.
  for (u32 from = 0; from < 2; from++) {
    u32 lowest = set->bounds[0], end = set->bounds[set->count - 1];
    for (const u32 *pair = pairs.characters; pair < pairs.characters + pairs.count; pair += 2) {
      if (pair[from] < lowest || pair[from] >= end || !has(set, pair[from])) continue;
      if (!has(set, pair[!from])) add_range(set, pair[!from], pair[!from]);
    }
  }
}

Ranges class_escape(u32 letter, int flags) {
  static const u32 digits[] = {'0', '9' + 1};
  static const u32 word[] = {'0', '9' + 1, 'A', 'Z' + 1, '_', '_' + 1, 'a', 'z' + 1};
  static const u32 space[] = {'\t',   '\r' + 1, ' ',    ' ' + 1, 0xa0,   0xa1,   0x1680, 0x1681, 0x2000, 0x200b,
                              0x2028, 0x202a,   0x202f, 0x2030,  0x205f, 0x2060, 0x3000, 0x3001, 0xfeff, 0xff00};
  u32 small = letter | 0x20;
  u32 bytes = small == 'd' ? sizeof digits : small == 'w' ? sizeof word : sizeof space;
  Ranges set = {bytes / sizeof(u32), bytes / sizeof(u32), allocate(bytes)};
  copy_bytes(set.bounds, small == 'd' ? digits : small == 'w' ? word : space, bytes);
  if (small == 'w' && flags & FLAG_IGNORE_CASE && flags & FLAGS_BY_CODE_POINT) add_other_ascii_cases(&set, true);
  if (letter != small) complement(&set);
  return set;
}

// These are the engine's REParseState and CharRange, as far as get_class_atom uses them.
typedef struct {
  u8 unused_0[28];
  const char *end;
  u8 unused_32[8];
  bool is_unicode;
  u8 unused_41[15];
  Context *context;
  u8 unused_60[24];
  char error[128];
} EngineParser;

typedef struct {
  Ranges ranges;
  void *opaque, *resize;
} EngineRanges;

ENGINE(242) int read_class_atom(EngineParser *, EngineRanges *, const char **text, int is_in_class); // get_class_atom

bool unicode_property(Ranges *set, const char *escape, u32 length) {
  EngineParser parser = {.end = escape + length, .is_unicode = true, .context = context};
  EngineRanges found;
  if (read_class_atom(&parser, &found, &escape, false) < 0) return false;
  // The engine's last range may have no end.
  *set = (Ranges){0};
  complement(set);
  combine(set, INTERSECTION, found.ranges);
  return true;
}

ENGINE(216) int is_in_table(u32 character, u32 table, u32 index, u32 index_count); // lre_is_in_table

bool is_identifier_part(u32 character, bool is_first) {
  if (character == '$' || character == '_') return true;
  // The addresses are those of unicode_prop_ID_Start_table, unicode_prop_ID_Continue1_table and their indices.
  if (is_in_table(character, 36000, 37136, 36)) return true;
  bool is_joiner = character == 0x200c || character == 0x200d;
  return !is_first && (is_joiner || is_in_table(character, 37248, 37952, 22));
}

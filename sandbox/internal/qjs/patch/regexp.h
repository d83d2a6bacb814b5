// Regular expressions. A pattern is parsed into a tree of nodes, from which a program for a backtracking matcher is
// written. The program is kept in a string, where the engine kept its own.
#pragma once

#include "patch.h"

// The flags, as the engine's getters read them from a program.
enum {
  FLAG_GLOBAL = 1,
  FLAG_IGNORE_CASE = 2,
  FLAG_MULTILINE = 4,
  FLAG_DOT_ALL = 8,
  FLAG_UNICODE = 16,
  FLAG_STICKY = 32,
  FLAG_INDICES = 64,
  FLAG_UNICODE_SETS = 256,
  FLAGS_BY_CODE_POINT = FLAG_UNICODE | FLAG_UNICODE_SETS,
};

enum { CODE_POINT_END = 0x110000, UNBOUNDED = INT32_MAX, LONG_S = 0x17f, KELVIN_SIGN = 0x212a };

// canonical_case returns the character that stands for all those that match when case is ignored.
ENGINE(215) u32 canonical_case(u32 character, int by_code_point); // lre_canonicalize

// Sets of characters: see regexp_set.c.

// A Ranges holds the sorted bounds of a set: each even one is in it, up to the next. It starts as zeros.
typedef struct {
  u32 count, capacity;
  u32 *bounds;
} Ranges;

typedef enum { UNION, INTERSECTION, DIFFERENCE } Combination;

void add_range(Ranges *, u32 first, u32 last);
// combine changes the first set, and frees the second.
void combine(Ranges *, Combination, Ranges taken);
void complement(Ranges *);
void add_other_cases(Ranges *, bool by_code_point);
bool has_bound(const u32 *bounds, u32 count, u32 character);
// class_escape returns the set of \d, \s or \w, or of their capitals. It needs no other cases added.
Ranges class_escape(u32 letter, int flags);
// unicode_property gives the set of an escape such as "\p{L}", which ends with a NUL, if there is one.
bool unicode_property(Ranges *, const char *escape, u32 length);
bool is_identifier_part(u32 character, bool is_first);

// A Class is a set as the matcher reads it.
typedef struct {
  // bits has a bit for each Latin-1 character, placed for a lookup of 16 at once: see bit_row.
  u8 bits[32];
  // wide says which other characters it has. With WIDE_LISTED, bound_count bounds follow.
  enum { WIDE_NONE, WIDE_ALL, WIDE_LISTED } wide;
  u32 bound_count;
} Class;

INLINE u32 bit_row(u32 character) { return (character & 15) | (character >> 3 & 16); }
INLINE u32 bit_column(u32 character) { return character >> 4 & 7; }

// The tree: see regexp_parse.c.

typedef enum {
  NODE_SEQUENCE,
  NODE_ALTERNATIVES,
  NODE_LITERAL,
  NODE_SET,
  NODE_GROUP,
  NODE_LOOK,
  NODE_REPEAT,
  NODE_REFERENCE,
  NODE_START,
  NODE_END,
  NODE_BOUNDARY,
} NodeKind;

// A Filter has each code unit before which something can match. Anything may match at the end of the text.
typedef struct {
  union {
    u8 bits[32];
    u64 words[4];
  };
  bool has_wide;
} Filter;

// A literal's unit with IN_EITHER_CASE is a small ASCII letter, and matches its capital too.
enum { IN_EITHER_CASE = 0x20 << 16 };

typedef struct Node {
  NodeKind kind;
  struct Node *first, *last, *next, *previous;
  // A literal has length units.
  u32 *units, length;
  Ranges set;
  // A group or a reference has a number. A repeat holds the groups from that number until end_group.
  u32 group, end_group;
  // A group or a reference may have a name.
  String *name;
  u32 min, max;
  bool is_greedy, is_behind, is_negated;

  // The rest is for writing the program. A transparent node can also match wherever what follows it can.
  bool can_be_empty, is_transparent;
  Filter start, follow;
  // older chains all the nodes of a pattern.
  struct Node *older;
} Node;

typedef struct {
  Text source;
  u32 position;
  int flags;
  const char *error;
  // group_count counts the whole match too, and so does total_groups, which is known from the start.
  u32 group_count, total_groups;
  bool has_names;
  u32 depth;
  Node *newest;
  // units has room for all literals, of which units_end is the end so far.
  u32 *units, *units_end;
} Pattern;

// parse_pattern returns the tree for a source and flags, which is of no use if it sets the error.
Node *parse_pattern(Pattern *);
void free_pattern(Pattern *);

// The program: see regexp_write.c and regexp_match.c.

// Each register holds a position, a count or the height of the stack. Registers 2n and 2n + 1 bound group n.
typedef enum {
  MATCH_DONE,
  MATCH_LITERAL, // max units follow.
  MATCH_LITERAL_BACKWARD,
  MATCH_CLASS, // A Class follows.
  MATCH_CLASS_BACKWARD,
  // A run matches from min to max characters of the second Class that follows. The first is for a greedy run what can
  // come after it, and for a lazy run what it can pass without a try. A possessive run never gives back.
  MATCH_GREEDY_RUN,
  MATCH_POSSESSIVE_RUN,
  MATCH_LAZY_RUN,
  // A Class follows a fork or a branch. Before a character that is not in it, they go to their target. Otherwise they go
  // on, and a fork tries its target if that fails.
  MATCH_FORK,
  MATCH_BRANCH,
  MATCH_LAZY_FORK, // It tries its target first.
  MATCH_JUMP,
  MATCH_SAVE,     // It puts the position in a register.
  MATCH_CLEAR,    // It unsets the registers from its own until max.
  MATCH_PROGRESS, // It fails at the position in its register, unless the count in the next register is below min.
  MATCH_ZERO,
  MATCH_INCREMENT,
  MATCH_COUNT,    // With a count below min it skips the fork that follows, and at max it goes to its target.
  MATCH_LOOK,     // It puts the position and the height of the stack in two registers.
  MATCH_LOOK_END,
  MATCH_NEGATED_LOOK_END,
  MATCH_REFERENCE,
  MATCH_REFERENCE_BACKWARD,
  MATCH_START,
  MATCH_END,
  MATCH_BOUNDARY,
  MATCH_NO_BOUNDARY,
} Operation;

typedef struct {
  Operation operation;
  // These are the distances in bytes to the next instruction, and to the target.
  int size, target;
  u32 register_index, min, max;
} Instruction;

typedef struct {
  // The engine reads these three. It wants room for only the whole match.
  u16 flags;
  u8 engine_group_count, unused;
  u32 group_count, register_count;
  // names is zero, or else the distance to name_count names. Each is its group, its length and its UTF-16, padded.
  u32 names, name_count;
  // An anchored program matches only at the start of the text. No match starts at a character of skipped.
  bool is_anchored;
  Class skipped;
  Instruction code[];
} Program;

String *write_program(Pattern *, Node *root);

// find_match looks for a match from start on, or only there. It fills the registers, where -1 stands for unset.
bool find_match(const Program *, const String *, u32 start, bool is_sticky, int *registers);

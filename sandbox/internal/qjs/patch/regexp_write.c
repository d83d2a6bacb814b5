// Writes the program for a tree. Knowing which characters each node can start with, and which can follow it, lets the
// matcher pass over most places to start and most ways to backtrack.

#include "regexp.h"

// Filters

static const Filter anything = {.words = {~0ull, ~0ull, ~0ull, ~0ull}, .has_wide = true};

static void admit(Filter *filter, u32 unit) {
  if (unit > 0xff) {
    filter->has_wide = true;
  } else {
    filter->bits[bit_row(unit)] |= 1 << bit_column(unit);
  }
}

static void admit_set(Filter *filter, const Ranges *set) {
  for (u32 i = 0; i < set->count; i += 2) {
    u32 end = smaller(set->bounds[i + 1], 0x100);
    for (u32 unit = set->bounds[i]; unit < end;) {
      if (unit % 16 != 0 || unit + 16 > end) {
        admit(filter, unit++);
        continue;
      }
      // These 16 characters are one column of 16 rows.
      filter->words[bit_row(unit) / 8] |= 0x0101010101010101ull << bit_column(unit);
      filter->words[bit_row(unit) / 8 + 1] |= 0x0101010101010101ull << bit_column(unit);
      unit += 16;
    }
  }
  filter->has_wide |= set->count > 0 && set->bounds[set->count - 1] > 0x100;
}

static void admit_all(Filter *filter, const Filter *other) {
  for (int i = 0; i < 4; i++) filter->words[i] |= other->words[i];
  filter->has_wide |= other->has_wide;
}

static bool overlap(const Filter *a, const Filter *b) {
  u64 shared = a->has_wide && b->has_wide;
  for (int i = 0; i < 4; i++) shared |= a->words[i] & b->words[i];
  return shared != 0;
}

// entry_of returns what a node and all that follows it can start with.
static Filter entry_of(const Node *node, const Filter *follow) {
  Filter entry = node->start;
  if (node->is_transparent) admit_all(&entry, follow);
  return entry;
}

// analyse finds what each node can start with, and whether it can match no text.
static void analyse(Node *node, int flags) {
  for (Node *child = node->first; child; child = child->next) analyse(child, flags);
  const Node *inside = node->first;
  node->can_be_empty = node->is_transparent = true;
  switch (node->kind) {
  case NODE_LITERAL:
    admit(&node->start, node->units[0] & 0xffff);
    if (node->units[0] & IN_EITHER_CASE) admit(&node->start, node->units[0] & 0xdf);
    node->can_be_empty = node->is_transparent = false;
    break;
  case NODE_SET:
    admit_set(&node->start, &node->set);
    node->can_be_empty = node->is_transparent = false;
    break;
  case NODE_SEQUENCE:
  case NODE_GROUP:
    for (; inside; inside = inside->next) {
      if (node->is_transparent) admit_all(&node->start, &inside->start);
      node->is_transparent &= inside->is_transparent;
      node->can_be_empty &= inside->can_be_empty;
    }
    break;
  case NODE_ALTERNATIVES:
    node->can_be_empty = node->is_transparent = false;
    for (; inside; inside = inside->next) {
      admit_all(&node->start, &inside->start);
      node->is_transparent |= inside->is_transparent;
      node->can_be_empty |= inside->can_be_empty;
    }
    break;
  case NODE_REPEAT:
    node->start = inside->start;
    node->is_transparent = node->min == 0 || inside->is_transparent;
    node->can_be_empty = node->min == 0 || inside->can_be_empty;
    break;
  case NODE_LOOK:
    node->is_transparent = node->is_behind || node->is_negated || inside->is_transparent;
    if (!node->is_transparent) node->start = inside->start;
    break;
  case NODE_END:
    node->is_transparent = false;
    if (flags & FLAG_MULTILINE) {
      admit(&node->start, '\n');
      admit(&node->start, '\r');
      admit(&node->start, 0x2028);
    }
    break;
  case NODE_REFERENCE: node->start = anything; break;
  case NODE_START:
  case NODE_BOUNDARY: break;
  }
}

// is_anchored reports whether every match of a node must start where ^ does.
static bool is_anchored(const Node *node) {
  switch (node->kind) {
  case NODE_START: return true;
  case NODE_GROUP: return is_anchored(node->first);
  case NODE_REPEAT: return node->min > 0 && is_anchored(node->first);
  case NODE_LOOK: return !node->is_behind && !node->is_negated && is_anchored(node->first);
  case NODE_SEQUENCE:
    // What comes before a ^ can only have matched nothing.
    for (const Node *child = node->first; child; child = child->next) {
      if (is_anchored(child)) return true;
    }
    return false;
  case NODE_ALTERNATIVES:
    for (const Node *child = node->first; child; child = child->next) {
      if (!is_anchored(child)) return false;
    }
    return true;
  default: return false;
  }
}

// Instructions. An instruction is known by its offset, since the program moves as it grows.

typedef struct {
  Pattern *pattern;
  u8 *bytes;
  u32 length, capacity, register_count;
} Writer;

static void *extend(Writer *w, u32 count) {
  if (w->length + count > w->capacity) {
    w->capacity = 2 * (w->length + count) + 256;
    w->bytes = resize(w->bytes, w->capacity);
  }
  w->length += count;
  return w->bytes + w->length - count;
}

INLINE Instruction *at(Writer *w, u32 offset) { return (Instruction *)(w->bytes + offset); }

static u32 write(Writer *w, Operation operation, u32 register_index, u32 min, u32 max) {
  Instruction *instruction = extend(w, sizeof(Instruction));
  *instruction = (Instruction){operation, sizeof(Instruction), 0, register_index, min, max};
  return w->length - sizeof(Instruction);
}

// attach adds bytes to the last instruction.
static void attach(Writer *w, u32 instruction, const void *bytes, u32 count) {
  copy_bytes(extend(w, count), bytes, count);
  at(w, instruction)->size += count;
}

static Class class_of(const Filter *filter) {
  Class class = {.wide = filter->has_wide ? WIDE_ALL : WIDE_NONE};
  copy_bytes(class.bits, filter->bits, sizeof class.bits);
  return class;
}

static void attach_filter(Writer *w, u32 instruction, const Filter *filter) {
  Class class = class_of(filter);
  attach(w, instruction, &class, sizeof class);
}

static bool has_all_wide(const Ranges *set) {
  return set->count > 0 && set->bounds[set->count - 2] <= 0x100 && set->bounds[set->count - 1] == CODE_POINT_END;
}

// attach_set adds the class of a node that matches one character.
static void attach_set(Writer *w, u32 instruction, const Node *node) {
  Class class = class_of(&node->start);
  if (class.wide == WIDE_ALL && !has_all_wide(&node->set)) {
    class.wide = WIDE_LISTED;
    class.bound_count = node->set.count;
  }
  attach(w, instruction, &class, sizeof class);
  attach(w, instruction, node->set.bounds, class.bound_count * sizeof(u32));
}

static void aim_here(Writer *w, u32 instruction) { at(w, instruction)->target = w->length - instruction; }

static void write_jump_back(Writer *w, u32 target) {
  u32 jump = write(w, MATCH_JUMP, 0, 0, 0);
  at(w, jump)->target = target - jump;
}

// write_choice prefers what comes next, which starts with one filter, to a target that starts with the other.
static u32 write_choice(Writer *w, const Filter *preferred, const Filter *other) {
  u32 choice = write(w, overlap(preferred, other) ? MATCH_FORK : MATCH_BRANCH, 0, 0, 0);
  attach_filter(w, choice, preferred);
  return choice;
}

// Nodes. Filters look forwards, so they are of no use in a lookbehind.

static void write_node(Writer *, Node *, const Filter *follow, bool is_backward);

static void write_sequence(Writer *w, Node *node, const Filter *follow, bool is_backward) {
  for (Node *child = node->last; child; child = child->previous) {
    if (is_backward) {
      write_node(w, child, &anything, true);
    } else {
      child->follow = child->next ? entry_of(child->next, &child->next->follow) : *follow;
    }
  }
  if (is_backward) return;
  for (Node *child = node->first; child; child = child->next) write_node(w, child, &child->follow, false);
}

static void write_alternatives(Writer *w, Node *node, const Filter *follow, bool is_backward) {
  // Here the follow of each child is what the later alternatives start with.
  for (Node *child = node->last->previous; child; child = child->previous) {
    child->follow = entry_of(child->next, follow);
    admit_all(&child->follow, &child->next->follow);
  }
  // The jumps to the end are chained through their targets, until the end is known.
  u32 last_jump = 0;
  for (Node *child = node->first; child != node->last; child = child->next) {
    Filter entry = entry_of(child, follow);
    u32 choice = is_backward ? write_choice(w, &anything, &anything) : write_choice(w, &entry, &child->follow);
    write_node(w, child, follow, is_backward);
    u32 jump = write(w, MATCH_JUMP, 0, 0, 0);
    at(w, jump)->target = last_jump;
    last_jump = jump;
    aim_here(w, choice);
  }
  write_node(w, node->last, follow, is_backward);
  while (last_jump) {
    u32 earlier = at(w, last_jump)->target;
    aim_here(w, last_jump);
    last_jump = earlier;
  }
}

// write_run writes a repeat of a single character as one instruction, and reports whether it was one.
static bool write_run(Writer *w, const Node *repeat, const Filter *follow) {
  Node *inside = repeat->first;
  while (inside->kind == NODE_SEQUENCE && inside->first && inside->first == inside->last) inside = inside->first;
  if (inside->kind == NODE_LITERAL && inside->length == 1) {
    add_range(&inside->set, inside->units[0] & 0xffff, inside->units[0] & 0xffff);
  } else if (inside->kind != NODE_SET) {
    return false;
  }
  // A run counts code units, so it cannot count characters that take two.
  bool has_pairs = w->pattern->flags & FLAGS_BY_CODE_POINT && inside->set.count > 0 &&
                   inside->set.bounds[inside->set.count - 1] > 0xd800;
  if (has_pairs && (repeat->min > 1 || repeat->max != UNBOUNDED)) return false;

  bool has_one_end = repeat->min == repeat->max || !overlap(&inside->start, follow);
  Operation operation = repeat->is_greedy ? MATCH_GREEDY_RUN : MATCH_LAZY_RUN;
  u32 run = write(w, has_one_end ? MATCH_POSSESSIVE_RUN : operation, 0, repeat->min, repeat->max);
  Filter first = *follow;
  if (!repeat->is_greedy) {
    for (int i = 0; i < 4; i++) first.words[i] = inside->start.words[i] & ~follow->words[i];
    first.has_wide = has_all_wide(&inside->set) && !follow->has_wide;
  }
  attach_filter(w, run, &first);
  attach_set(w, run, inside);
  return true;
}

static void write_repeat(Writer *w, Node *node, const Filter *follow, bool is_backward) {
  if (node->max == 0 || (!is_backward && write_run(w, node, follow))) return;
  Node *inside = node->first;
  bool is_optional = node->min == 0 && node->max == 1;
  bool is_plus = node->min == 1 && node->max == UNBOUNDED && !inside->can_be_empty;
  bool is_counted = !is_optional && !is_plus && (node->min > 0 || node->max != UNBOUNDED);
  u32 position = w->register_count, count = position + 1;
  if (is_counted || inside->can_be_empty) w->register_count += 2;

  Filter after = is_backward ? anything : *follow;
  if (!is_optional) admit_all(&after, &inside->start);
  Filter entry = is_backward ? anything : entry_of(inside, &after);

  if (is_counted) write(w, MATCH_ZERO, count, 0, 0);
  u32 first_turn = is_plus ? write(w, MATCH_JUMP, 0, 0, 0) : 0;
  u32 top = is_counted ? write(w, MATCH_COUNT, count, node->min, node->max) : w->length;
  u32 choice = node->is_greedy ? write_choice(w, &entry, follow) : write(w, MATCH_LAZY_FORK, 0, 0, 0);
  if (is_plus) aim_here(w, first_turn);
  if (inside->can_be_empty) write(w, MATCH_SAVE, position, 0, 0);
  if (node->group < node->end_group && !is_optional) write(w, MATCH_CLEAR, 2 * node->group, 0, 2 * node->end_group);
  write_node(w, inside, &after, is_backward);
  if (inside->can_be_empty) write(w, MATCH_PROGRESS, position, node->min, 0);
  if (is_counted) write(w, MATCH_INCREMENT, count, 0, 0);
  if (!is_optional) write_jump_back(w, top);
  if (is_counted) aim_here(w, top);
  aim_here(w, choice);
}

static void write_look(Writer *w, Node *node) {
  u32 registers = w->register_count;
  w->register_count += 2;
  write(w, MATCH_LOOK, registers, 0, 0);
  u32 choice = node->is_negated ? write_choice(w, &anything, &anything) : 0;
  write_node(w, node->first, &anything, node->is_behind);
  write(w, node->is_negated ? MATCH_NEGATED_LOOK_END : MATCH_LOOK_END, registers, 0, 0);
  if (node->is_negated) aim_here(w, choice);
}

static void write_node(Writer *w, Node *node, const Filter *follow, bool is_backward) {
  if ((u32)__builtin_frame_address(0) < runtime.stack_limit) w->pattern->error = "too deeply nested";
  if (w->pattern->error) return;
  // Each operation that reads backwards comes right after its twin.
  switch (node->kind) {
  case NODE_SEQUENCE: write_sequence(w, node, follow, is_backward); break;
  case NODE_ALTERNATIVES: write_alternatives(w, node, follow, is_backward); break;
  case NODE_REPEAT: write_repeat(w, node, follow, is_backward); break;
  case NODE_LOOK: write_look(w, node); break;
  case NODE_LITERAL:
    attach(w, write(w, MATCH_LITERAL + is_backward, 0, 0, node->length), node->units, node->length * sizeof(u32));
    break;
  case NODE_SET: attach_set(w, write(w, MATCH_CLASS + is_backward, 0, 0, 0), node); break;
  case NODE_GROUP:
    write(w, MATCH_SAVE, 2 * node->group + is_backward, 0, 0);
    write_node(w, node->first, follow, is_backward);
    write(w, MATCH_SAVE, 2 * node->group + !is_backward, 0, 0);
    break;
  case NODE_REFERENCE: write(w, MATCH_REFERENCE + is_backward, 2 * node->group, 0, 0); break;
  case NODE_START: write(w, MATCH_START, 0, 0, 0); break;
  case NODE_END: write(w, MATCH_END, 0, 0, 0); break;
  case NODE_BOUNDARY: write(w, node->is_negated ? MATCH_NO_BOUNDARY : MATCH_BOUNDARY, 0, 0, 0); break;
  }
}

// write_names writes the names of the groups within a node, in order, and returns their count.
static u32 write_names(Writer *w, const Node *node) {
  u32 count = node->kind == NODE_GROUP && node->name;
  if (count) {
    Text name = text_of(node->name);
    u32 *entry = extend(w, (2 + (name.length + 1) / 2) * sizeof(u32));
    entry[0] = node->group;
    entry[1] = name.length;
    for (u32 i = 0; i < name.length; i++) ((u16 *)&entry[2])[i] = unit_at(name, i);
  }
  for (const Node *child = node->first; child; child = child->next) count += write_names(w, child);
  return count;
}

String *write_program(Pattern *pattern, Node *root) {
  analyse(root, pattern->flags);
  Writer w = {.pattern = pattern, .register_count = 2 * pattern->group_count};
  extend(&w, sizeof(Program));
  write_node(&w, root, &anything, false);
  write(&w, MATCH_DONE, 0, 0, 0);

  Filter skipped = entry_of(root, &anything);
  for (int i = 0; i < 4; i++) skipped.words[i] = ~skipped.words[i];
  skipped.has_wide = !skipped.has_wide;
  Program header = {
      .flags = pattern->flags,
      .engine_group_count = 1,
      .group_count = pattern->group_count,
      .register_count = w.register_count,
      .names = pattern->has_names ? w.length : 0,
      .is_anchored = !(pattern->flags & FLAG_MULTILINE) && is_anchored(root),
      .skipped = class_of(&skipped),
  };
  if (pattern->has_names) header.name_count = write_names(&w, root);
  *(Program *)w.bytes = header;

  String *program = new_string(w.length, false);
  copy_bytes(own_units(program), w.bytes, w.length);
  deallocate(w.bytes);
  return program;
}

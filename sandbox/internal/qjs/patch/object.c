// The making, growing and freeing of the commonest objects.

#include "patch.h"

enum {
  TRANSITION_COUNT = 512,
  // An object with more properties than this is taken to be a dictionary, whose shape no other will share.
  MAX_SHARED_PROPERTIES = 48,
  // Freeing recurs no deeper than this. The engine's own way needs no stack, but is slower.
  MAX_FREEING_DEPTH = 24,
};

#define SHAPE_HASH_FACTOR 0x9e370001

INLINE void release_shape(Shape *taken) {
  if (--taken->refs <= 0) destroy_shape(&runtime, taken);
}

// Making

ORIGINAL(287) Value original_new_object(Context *, Shape *taken, int class);

// JS_NewObjectFromShape
REPLACES(287) Value new_object(Context *ctx, Shape *taken, int class) {
  bool is_array = class == CLASS_ARRAY && taken == ctx->array_shape;
  bool is_common = is_array || class == CLASS_OBJECT || class == CLASS_FUNCTION;
  if (!is_common || runtime.allocated_bytes + sizeof(Object) > runtime.collection_threshold) {
    return original_new_object(ctx, taken, class);
  }
  Value *slots = allocate(taken->capacity * sizeof(Value));
  // This is an array's length.
  slots[0] = int_value(0);
  Object *object = allocate(sizeof(Object));
  object->refs = 1;
  object->collector_state = 0;
  object->flags = is_array ? EXTENSIBLE | EXOTIC | DENSE : EXTENSIBLE;
  object->class = class;
  object->shape = taken;
  object->slots = slots;
  object->weak_refs = NULL;
  object->alignment = 0;
  object->array.count = 0;
  link_last(&runtime.objects, &object->link);
  return object_value(object);
}

INLINE Object *new_object_of_shape(Shape *taken, int class) {
  Value object = new_object(context, taken, class);
  if (is_exception(object)) __builtin_trap();
  return as_object(object);
}

// empty_shape returns a new reference to the shape that has a prototype and no properties.
static Shape *empty_shape(Object *prototype) {
  u32 hash = ((u32)prototype + 1) * SHAPE_HASH_FACTOR;
  Shape *shape = runtime.shape_table[hash >> (32 - runtime.shape_table_bits)];
  for (; shape; shape = shape->next_of_hash) {
    if (shape->prototype == prototype && shape->count == 0) {
      shape->refs++;
      return shape;
    }
  }
  shape = new_shape(context, prototype, 2);
  if (!shape) __builtin_trap();
  return shape;
}

Object *new_plain_object(Object *prototype) { return new_object_of_shape(empty_shape(prototype), CLASS_OBJECT); }

Object *new_array(u32 capacity) {
  context->array_shape->refs++;
  Object *array = new_object_of_shape(context->array_shape, CLASS_ARRAY);
  if (capacity > 0) {
    array->array.values = allocate(capacity * sizeof(Value));
    array->array.capacity = usable_bytes(array->array.values) / sizeof(Value);
  }
  return array;
}

void push_element(Object *array, Value taken) {
  u32 count = array->array.count;
  if (count == array->array.capacity) {
    array->array.values = resize(array->array.values, (count + count / 2 + 3) * sizeof(Value));
    array->array.capacity = usable_bytes(array->array.values) / sizeof(Value);
  }
  array->array.values[count] = taken;
  array->array.count = count + 1;
  array->slots[0] = int_value(count + 1);
}

bool can_push(const Object *array) {
  if (array->class != CLASS_ARRAY || (array->flags & (EXTENSIBLE | DENSE)) != (EXTENSIBLE | DENSE)) return false;
  if (array->slots[0] != array->array.count || !(array->shape->properties[0].flags & WRITABLE)) return false;
  // No prototype may have a setter for an index.
  for (const Object *above = array->shape->prototype; above; above = above->shape->prototype) {
    bool is_ordinary = above->class == CLASS_OBJECT || (above->class == CLASS_ARRAY && above->flags & DENSE);
    if (!is_ordinary || above->shape->has_index) return false;
  }
  return true;
}

ORIGINAL(453) Value original_new_closure(Context *, Value taken_bytecode, Capture **outer, Frame *);

// js_closure
REPLACES(453) Value new_closure(Context *ctx, Value taken_bytecode, Capture **outer, Frame *frame) {
  Bytecode *bytecode = as_pointer(taken_bytecode);
  bool is_async_or_generator = bytecode->kind != 0;
  if (is_async_or_generator) return original_new_closure(ctx, taken_bytecode, outer, frame);

  Object *function = new_object_of_shape(empty_shape(prototype_of_class(CLASS_FUNCTION)), CLASS_FUNCTION);
  if (is_exception(bind_captures(ctx, object_value(function), bytecode, outer, frame))) return EXCEPTION;
  *add_property(ctx, function, ATOM_LENGTH, CONFIGURABLE) = int_value(bytecode->declared_argument_count);
  Value name = bytecode->name ? atom_to_value(ctx, bytecode->name, true) : atom_string(ATOM_EMPTY);
  *add_property(ctx, function, ATOM_NAME, CONFIGURABLE) = name;
  if (bytecode->has_prototype) {
    function->flags |= CONSTRUCTOR;
    // The slot of a lazy prototype holds a reference to the context, whose first field is its count.
    ++*(int *)ctx;
    *add_property(ctx, function, ATOM_PROTOTYPE, WRITABLE | KIND_LAZY) = (u32)ctx;
  }
  return object_value(function);
}

// Growing
//
// The engine keeps only the shapes that objects have now. So for each {a, b, c} it copies the empty shape, grows the
// copy, finds that it has the result already, and frees the copy. Keeping the steps between spares all that.

typedef struct {
  // key is a hash of the step that last came here. A step is kept once it comes twice running.
  u32 key;
  Shape *from, *to;
} Transition;

static Transition transitions[TRANSITION_COUNT];

static void forget_transition(Transition *transition) {
  Shape *from = transition->from, *to = transition->to;
  if (!from) return;
  transition->from = transition->to = NULL;
  release_shape(from);
  release_shape(to);
}

ORIGINAL(308) Value *original_add_property(Context *, Object *, Atom, int flags);

OUT_OF_LINE static Value *add_property_slowly(Context *ctx, Object *object, Atom atom, int flags, u32 key) {
  Shape *from = object->shape;
  Transition *transition = &transitions[key / (0x100000000 / TRANSITION_COUNT)];
  bool can_share = from->is_hashed && from->count < MAX_SHARED_PROPERTIES;
  bool should_keep = can_share && transition->key == key;
  if (can_share) transition->key = key;
  // With one more reference, the shape is copied and not changed.
  if (should_keep) from->refs++;
  Value *slot = original_add_property(ctx, object, atom, flags);
  if (!slot) __builtin_trap();
  if (should_keep) {
    // Forgetting a step can free a prototype, and so run code that looks at this object.
    *slot = UNDEFINED;
    forget_transition(transition);
    object->shape->refs++;
    transition->from = from;
    transition->to = object->shape;
  }
  return slot;
}

// add_property
REPLACES(308) Value *add_property(Context *ctx, Object *object, Atom atom, int flags) {
  Shape *from = object->shape;
  u32 key = ((from->hash + atom) * SHAPE_HASH_FACTOR + flags) * SHAPE_HASH_FACTOR;
  Transition *transition = &transitions[key / (0x100000000 / TRANSITION_COUNT)];
  Shape *to = transition->to;
  u32 index = from->count;
  if (transition->from != from || to->properties[index].atom != atom || to->properties[index].flags != flags) {
    return add_property_slowly(ctx, object, atom, flags, key);
  }
  u32 bytes = to->capacity * sizeof(Value);
  if (bytes > usable_bytes(object->slots)) object->slots = resize(object->slots, bytes);
  to->refs++;
  from->refs--;
  object->shape = to;
  return &object->slots[index];
}

ORIGINAL(273) void original_collect(Runtime *);

// JS_RunGC. A kept shape would keep its prototype from being collected.
REPLACES(273) void collect(Runtime *unused) {
  for (u32 i = 0; i < TRANSITION_COUNT; i++) forget_transition(&transitions[i]);
  original_collect(&runtime);
}

// Freeing

static u32 freeing_depth;

INLINE void free_contents(Object *object) {
  Shape *shape = object->shape;
  Value *slots = object->slots;
  for (u32 i = 0, count = shape->count; i < count; i++) {
    int flags = shape->properties[i].flags;
    if (flags & KIND) {
      release_slot(&runtime, &slots[i], flags);
    } else {
      release(slots[i]);
    }
  }
  deallocate(slots);
  release_shape(shape);

  if (object->class == CLASS_ARRAY) {
    Value *values = object->array.values;
    for (u32 i = 0, count = object->array.count; i < count; i++) release(values[i]);
    deallocate(values);
  } else if (object->class == CLASS_FUNCTION && object->function.bytecode) {
    enum { TAG_BYTECODE = -2 };
    Bytecode *bytecode = object->function.bytecode;
    Capture **captures = object->function.captures;
    if (object->function.home) release(object_value(object->function.home));
    for (u32 i = 0; captures && i < bytecode->capture_count; i++) release_capture(&runtime, captures[i]);
    deallocate(captures);
    release(TAGGED(TAG_BYTECODE, bytecode));
  }
}

ORIGINAL(269) void original_destroy(Runtime *, Value);

OUT_OF_LINE static void destroy_object(Object *object) {
  bool is_common = object->class == CLASS_OBJECT || object->class == CLASS_ARRAY || object->class == CLASS_FUNCTION;
  if (!is_common || object->weak_refs || freeing_depth == MAX_FREEING_DEPTH ||
      runtime.collector_phase == PHASE_REMOVING_CYCLES) {
    original_destroy(&runtime, object_value(object));
    return;
  }
  unlink(&object->link);
  freeing_depth++;
  free_contents(object);
  freeing_depth--;
  deallocate(object);
}

// js_free_value_rt
REPLACES(269) OUT_OF_LINE void destroy(Runtime *unused, Value value) {
  if (is_object(value)) {
    destroy_object(as_object(value));
  } else if (is_string(value) && !as_string(value)->atom_type && !as_string(value)->is_slice) {
    deallocate(as_string(value));
  } else {
    original_destroy(&runtime, value);
  }
}

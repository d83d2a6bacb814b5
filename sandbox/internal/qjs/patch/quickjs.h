// What we know of the engine's binary: the layout of its structures, and its functions by number.
// All of it holds for that one build. docs/engine.md says how to derive it again.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

// ENGINE declares a function of the engine. If we replace it, a call reaches the replacement.
#define ENGINE(number) __attribute__((import_module("engine"), import_name(#number)))
// ORIGINAL declares the engine's own version of a function that we replace.
#define ORIGINAL(number) __attribute__((import_module("original"), import_name(#number)))
// REPLACES defines what runs in place of a function. With "N in A B", it does so only for calls from A and B.
#define REPLACES(where) __attribute__((export_name(#where)))

// A Value is a tag above 32 bits of payload, or else a double less FLOAT_OFFSET.
typedef u64 Value;

enum {
  TAG_BIG_INT = -9,
  TAG_SYMBOL = -8,
  TAG_STRING = -7,
  TAG_OBJECT = -1,
  TAG_INT = 0,
  TAG_BOOL = 1,
  TAG_NULL = 2,
  TAG_UNDEFINED = 3,
  TAG_UNINITIALIZED = 4,
  TAG_CATCH_OFFSET = 5,
  TAG_EXCEPTION = 6,
  TAG_SHORT_BIG_INT = 7,
};

#define TAGGED(tag, payload) ((u64)(u32)(tag) << 32 | (u32)(payload))
#define NULL_VALUE TAGGED(TAG_NULL, 0)
#define UNDEFINED TAGGED(TAG_UNDEFINED, 0)
#define UNINITIALIZED TAGGED(TAG_UNINITIALIZED, 0)
#define EXCEPTION TAGGED(TAG_EXCEPTION, 0)
#define FLOAT_OFFSET 0x7ff8000a00000000
#define NOT_A_NUMBER (0x7ff8000000000000 - (u64)FLOAT_OFFSET)

// An Atom is an interned property key. One with ATOM_IS_INDEX is an array index.
typedef u32 Atom;
#define ATOM_IS_INDEX 0x80000000

enum {
  ATOM_FUNCTION = 27,
  ATOM_EMPTY = 47,
  ATOM_LENGTH = 50,
  ATOM_NAME = 55,
  ATOM_PROTOTYPE = 60,
  ATOM_UNDEFINED = 70,
  ATOM_NUMBER = 71,
  ATOM_BOOLEAN = 72,
  ATOM_STRING = 73,
  ATOM_OBJECT = 74,
  ATOM_LAST_INDEX = 86,
  ATOM_INDEX = 88,
  ATOM_INPUT = 89,
  ATOM_NEXT = 107,
  ATOM_UNICODE = 112,
  ATOM_GROUPS = 137,
  ATOM_INDICES = 138,
  ATOM_TO_JSON = 146,
  ATOM_SYMBOL_SPECIES = 224,
  // The atoms from here on count their references.
  ATOM_FIRST_COUNTED = 227,
};

enum {
  CLASS_OBJECT = 1,
  CLASS_ARRAY = 2,
  CLASS_STRING = 5,
  CLASS_ARGUMENTS = 8,
  CLASS_NATIVE_FUNCTION = 12,
  CLASS_FUNCTION = 13,
  CLASS_REGEXP = 18,
  CLASS_MAP = 35,
  CLASS_ARRAY_ITERATOR = 45,
};

// The slots of some native functions in the table, by which they are recognised.
enum { SLOT_ARRAY_ITERATOR_NEXT = 32 };

typedef struct Link {
  struct Link *previous, *next;
} Link;

typedef struct String {
  int refs;
  u32 length : 31, is_wide : 1;
  u32 hash : 29, is_slice : 1, atom_type : 2;
  // next_atom chains the atoms of one hash, and is a symbol's own atom. Other strings leave it zero.
  u32 next_atom;
  void *weak_refs;
  // The text starts here, in Latin-1 with a final NUL or else in UTF-16. A slice has these two fields instead.
  struct String *parent;
  u32 offset_bytes;
} String;

enum { STRING_HEADER_BYTES = 20, ATOM_TYPE_STRING = 1, MAX_STRING_LENGTH = (1 << 30) - 1 };

// The flags of a property.
enum {
  CONFIGURABLE = 1,
  WRITABLE = 2,
  ENUMERABLE = 4,
  ORDINARY = CONFIGURABLE | WRITABLE | ENUMERABLE,
  IS_ARRAY_LENGTH = 8,
  // A property with neither bit of KIND holds a plain value.
  KIND = 48,
  KIND_ACCESSOR = 16,
  KIND_LAZY = 48,
  THROW = 1 << 14,
  THROW_IF_STRICT = 1 << 15,
};

typedef struct {
  // next is one more than the index of the next property of the same hash. A deleted property has no atom.
  u32 next : 26, flags : 6;
  Atom atom;
} Property;

// A Shape lists the properties of some objects. Its hash table lies before it, and grows downwards.
typedef struct Shape {
  int refs;
  u8 collector_state;
  Link link;
  // A shape that is hashed can be shared, and is then copied before it is changed.
  bool is_hashed, has_index;
  u32 hash, hash_mask, capacity, count, deleted_count;
  struct Shape *next_of_hash;
  struct Object *prototype;
  Property properties[];
} Shape;

// A Capture is a variable that a closure refers to. It points into a frame until that frame ends.
typedef struct {
  int refs;
  u8 collector_state;
  bool is_detached;
  Link link;
  Value *place;
  Value value;
} Capture;

typedef struct {
  int refs;
  u8 collector_state;
  Link link;
  u8 is_strict : 1, has_prototype : 1, : 3, kind : 2;
  const u8 *code;
  u32 code_bytes;
  Atom name;
  void *variables, *captured;
  u16 argument_count, variable_count, declared_argument_count, stack_size;
  struct Context *realm;
  Value *constants;
  u32 constant_count, capture_count;
} Bytecode;

// The signatures of native functions that we call directly.
enum { NATIVE_PLAIN = 0, NATIVE_WITH_MAGIC = 1 };

typedef struct Object {
  int refs;
  u8 collector_state;
  u8 flags;
  u16 class;
  Link link;
  Shape *shape;
  // slots holds a value for each property of the shape. An accessor's is its getter below its setter.
  Value *slots;
  void *weak_refs;
  union {
    Value alignment;
    void *opaque;
    struct {
      u32 capacity;
      Value *values;
      u32 count;
    } array;
    struct {
      Bytecode *bytecode;
      Capture **captures;
      struct Object *home;
    } function;
    struct {
      struct Context *realm;
      void *code;
      u8 argument_count, signature;
      int16_t magic;
    } native;
    struct {
      String *source, *program;
    } regexp;
  };
} Object;

// The flags of an object. A dense array keeps its elements in array.values.
enum { EXTENSIBLE = 1, EXOTIC = 4, DENSE = 8, CONSTRUCTOR = 16 };

typedef struct {
  Value target;
  enum { ITERATE_KEYS, ITERATE_VALUES, ITERATE_ENTRIES } kind;
  u32 index;
} ArrayIterator;

typedef struct Frame {
  struct Frame *caller;
  Value function;
  Value *arguments, *variables;
  // captures lists each Capture that points into this frame.
  Link captures;
  const u8 *pc;
  u32 argument_count : 31, is_strict : 1;
  // stack_end is null while the frame runs.
  Value *stack_end;
} Frame;

// An Activation is the state in which the engine keeps a generator or an async function.
typedef struct {
  Value this_value;
  int argument_count;
  bool is_throwing;
  Frame frame;
} Activation;

// The flags of a call. With CALL_RESUME, the callee is the address of an Activation.
enum { CALL_COPY_ARGUMENTS = 2, CALL_RESUME = 4 };

typedef struct {
  u8 unused_0[24];
  u32 allocated_bytes;
  u8 unused_28[12];
  // The table of atoms doubles when there are two for each of its entries.
  u32 atom_table_size, atom_count;
  u8 unused_48[8];
  Atom *atom_table;
  String **atoms;
  u8 unused_64[12];
  struct Class {
    u32 id, name;
    void *finalize, *mark;
    Value (*call)(struct Context *, Value callee, Value this_value, int argc, Value *argv, int flags);
    void *exotic;
  } *classes;
  Link contexts, objects;
  u8 unused_96[16];
  u8 collector_phase;
  u32 collection_threshold;
  u8 unused_120[8];
  u32 stack_limit;
  u8 unused_132[16];
  Frame *frame;
  u8 unused_152[76];
  u32 shape_table_bits;
  u8 unused_232[8];
  Shape **shape_table;
  u8 unused_244[12];
} Runtime;

enum { PHASE_REMOVING_CYCLES = 2 };

typedef struct Context {
  u8 unused_0[36];
  Shape *array_shape;
  Value *class_prototypes;
  u8 unused_44[28];
  Value regexp_constructor;
  u8 unused_80[160];
  Value global_object, global_lexicals;
} Context;

_Static_assert(sizeof(Runtime) == 256 && offsetof(Runtime, frame) == 148, "Runtime");
_Static_assert(sizeof(Object) == 48 && sizeof(Shape) == 48 && sizeof(Activation) == 64, "Object, Shape, Activation");
_Static_assert(offsetof(Bytecode, capture_count) == 60 && offsetof(Context, global_object) == 240, "Bytecode, Context");

// The comment after each function is its name in QuickJS. A parameter named "taken" loses a reference.

ENGINE(102) void *heap_allocate(u32 bytes);           // malloc
ENGINE(104) void heap_free(void *block);              // free
ENGINE(106) void *heap_resize(void *block, u32 bytes); // realloc

ENGINE(251) Value throw_internal_error(Context *, const char *format, const void *arguments); // JS_ThrowInternalError
ENGINE(258) Value throw_range_error(Context *, const char *format, const void *arguments);    // JS_ThrowRangeError
ENGINE(261) Value throw_type_error(Context *, const char *format, const void *arguments);     // JS_ThrowTypeError
ENGINE(380) Value throw_syntax_error(Context *, const char *format, const void *arguments);   // JS_ThrowSyntaxError

ENGINE(260) Value to_number(Context *, Value taken, int allows_big_int);   // JS_ToNumberHintFree
ENGINE(359) Value to_string(Context *, Value, int flags);                  // JS_ToStringInternal
ENGINE(389) int to_boolean(Context *, Value taken);                        // JS_ToBoolFree
ENGINE(666) int to_length(Context *, int64_t *length, Value taken);        // JS_ToLengthFree
ENGINE(409) Atom to_atom(Context *, Value, int flags);                     // JS_ValueToAtomInternal
ENGINE(355) Value atom_to_value(Context *, Atom, int as_string);           // __JS_AtomToValue
ENGINE(276) Atom intern(Runtime *, String *taken, int type);               // __JS_NewAtom
ENGINE(274) void destroy_atom(Runtime *, String *);                        // JS_FreeAtomStruct
ENGINE(264) int is_strictly_equal(Context *, Value taken, Value taken_too, int mode); // js_strict_eq2
ENGINE(475) int compare_slowly(Context *, Value *stack_end, int opcode);   // js_relational_slow
ENGINE(476) int equate_slowly(Context *, Value *stack_end, int is_negated); // js_eq_slow
ENGINE(471) int add_slowly(Context *, Value *stack_end);                   // js_add_slow
ENGINE(388) int is_instance_of(Context *, Value, Value constructor);       // JS_IsInstanceOf

// JS_GetPropertyInternal, JS_SetPropertyInternal2, JS_GetPropertyValue, JS_SetPropertyValue, JS_DefinePropertyValue
ENGINE(309) Value get_property(Context *, Value, Atom, Value receiver, int throws_if_missing);
ENGINE(414) int set_property(Context *, Value, Atom, Value taken, Value receiver, int flags);
ENGINE(467) Value get_element(Context *, Value, Value taken_key);
ENGINE(416) int set_element(Context *, Value, Value taken_key, Value taken, int flags);
ENGINE(436) int define_property(Context *, Value, Atom, Value taken, int flags);

ENGINE(286) Shape *new_shape(Context *, Object *prototype, int capacity);  // js_new_shape2
ENGINE(346) void destroy_shape(Runtime *, Shape *);                        // js_free_shape0
ENGINE(441) void release_slot(Runtime *, Value *slot, int flags);          // free_property
ENGINE(426) void release_capture(Runtime *, Capture *);                    // free_var_ref
// js_closure2, JS_CallConstructorInternal, JS_GetIterator, JS_IteratorNext, JS_IteratorClose
ENGINE(466) Value bind_captures(Context *, Value taken_function, Bytecode *taken, Capture **outer, Frame *);
ENGINE(265) Value construct(Context *, Value callee, Value new_target, int argc, Value *argv, int flags);
ENGINE(462) Value get_iterator(Context *, Value, int is_async);
ENGINE(463) Value iterator_next(Context *, Value iterator, Value method, int argc, Value *argv, int *is_done);
ENGINE(452) int close_iterator(Context *, Value iterator, int is_throwing);

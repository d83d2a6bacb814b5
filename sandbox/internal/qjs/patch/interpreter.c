// An interpreter for the common cases of the engine's bytecode.
//
// The engine's own is one huge function, which wazero compiles badly. This one works on the same frames and values.
// Whenever it meets an opcode or an operand that it does not know, it has changed nothing yet, and the original runs
// that one instruction. The original also unwinds the stack for each exception, and suspends generators.

#include "opcodes.h"
#include "operations.h"

// step is the engine's interpreter, as the rewrite leaves it. It resumes an Activation, and returns UNINITIALIZED after
// one instruction. If the function ends or is suspended instead, it returns the result, and has done all that follows
// except to release the arguments.
__attribute__((import_module("rewrite"), import_name("step"))) Value step(Context *, Value activation, Value this_value,
                                                                         Value new_target, int argc, Value *argv,
                                                                         int flags);

ENGINE(458) Value new_regexp(Context *, Value constructor, Value taken_source, Value taken_program);

// A Stack is a window on the end of the operand stack. Its fields all lie above one address, so wazero checks one bound.
typedef struct {
  Value third, second, top, next, after_next;
} Stack;

INLINE Stack *moved(Stack *stack, int count) { return (Stack *)((Value *)stack + count); }
INLINE Stack *stack_ending_at(Value *end) { return (Stack *)(end - 3); }

INLINE bool is_stack_exhausted(const void *position, u32 more_bytes) {
  return (u32)position < runtime.stack_limit + more_bytes;
}

OUT_OF_LINE static Value throw_stack_overflow(void) {
  return throw_range_error(context, "Maximum call stack size exceeded", NULL);
}

// call_other calls what is not a function in bytecode.
OUT_OF_LINE static Value call_other(Context *ctx, Value callee, Value this_value, int argc, Value *argv, int flags) {
  enum { MAX_PADDED = 4 };
  if (!is_object(callee) || !runtime.classes[as_object(callee)->class].call) {
    return throw_type_error(ctx, "not a function", NULL);
  }
  Object *function = as_object(callee);
  int expected = function->native.argument_count;
  if (function->class != CLASS_NATIVE_FUNCTION || function->native.signature > NATIVE_WITH_MAGIC ||
      expected > MAX_PADDED) {
    return runtime.classes[function->class].call(ctx, callee, this_value, argc, argv, flags);
  }

  struct {
    Frame frame;
    Value padded[MAX_PADDED];
  } local;
  if (is_stack_exhausted(&local, 0)) return throw_stack_overflow();
  if (argc < expected) {
    // A native function reads as many arguments as it declares.
    local.padded[0] = argc > 0 ? argv[0] : UNDEFINED;
    local.padded[1] = argc > 1 ? argv[1] : UNDEFINED;
    local.padded[2] = argc > 2 ? argv[2] : UNDEFINED;
    local.padded[3] = UNDEFINED;
    argv = local.padded;
  }
  local.frame.caller = runtime.frame;
  local.frame.function = callee;
  local.frame.arguments = argv;
  local.frame.argument_count = larger(argc, expected);
  local.frame.is_strict = false;
  runtime.frame = &local.frame;
  typedef Value Plain(Context *, Value, int, Value *);
  typedef Value WithMagic(Context *, Value, int, Value *, int);
  void *code = function->native.code;
  Value result = function->native.signature == NATIVE_PLAIN
                     ? ((Plain *)code)(ctx, this_value, argc, argv)
                     : ((WithMagic *)code)(ctx, this_value, argc, argv, function->native.magic);
  runtime.frame = local.frame.caller;
  return result;
}

// detach_captures gives each closure over a frame's variable a copy of its own. With a place, it does so only for that.
OUT_OF_LINE static void detach_captures(Frame *frame, const Value *place) {
  enum { COLLECTED_AS_CAPTURE = 3 };
  for (Link *link = frame->captures.next, *next; link != &frame->captures; link = next) {
    next = link->next;
    Capture *capture = (Capture *)((u8 *)link - offsetof(Capture, link));
    if (place && capture->place != place) continue;
    capture->value = retain(*capture->place);
    capture->place = &capture->value;
    capture->is_detached = true;
    capture->collector_state = COLLECTED_AS_CAPTURE;
    unlink(link);
    link_last(&runtime.objects, link);
  }
}

INLINE void release_all(Value *first, const Value *end) {
  for (; first < end; first++) release(*first);
}

// The operands of the current instruction, which come from the eight bytes that were read at its start.
#define U8 ((u8)(word >> 8))
#define U16 ((u16)(word >> 8))
#define U32 ((u32)(word >> 8))
#define FAMILY(first) first ... first + 3

// Each of these ends an instruction that is some bytes long.
#define NEXT(bytes) { pc += (bytes); continue; }
#define PUSH(value, bytes) { stack->next = (value); stack = moved(stack, 1); NEXT(bytes) }
#define REPLACE_TWO(value) { stack->second = (value); stack = moved(stack, -1); NEXT(1) }
#define GET(place, bytes) PUSH(retain(*(place)), bytes)
#define PUT(place, bytes) { assign((place), stack->top); stack = moved(stack, -1); NEXT(bytes) }
#define SET(place, bytes) { assign((place), retain(stack->top)); NEXT(bytes) }
// DECIDE pops some operands, and goes on with the truth that an instruction of one byte has found.
#define DECIDE(popped, condition) { truth = (condition); stack = moved(stack, -(popped)); goto decided; }

// MAY_THROW moves on to the next instruction, and notes it in the frame, where a stack trace looks for it.
#define MAY_THROW(bytes) frame->pc = pc += (bytes)

#define ARITHMETIC(operator)                                            \
  if (!is_number(stack->second) || !is_number(stack->top)) goto unknown; \
  REPLACE_TWO(number_value(as_number(stack->second) operator as_number(stack->top)))

#define BITWISE(expression)                                              \
  {                                                                      \
    int left = stack->second, right = stack->top;                        \
    if (!is_int(stack->second | stack->top)) {                           \
      if (!has_int32(stack->second) || !has_int32(stack->top)) goto unknown; \
      left = as_int32(stack->second), right = as_int32(stack->top);      \
    }                                                                    \
    REPLACE_TWO(expression)                                              \
  }

#define COMPARISON(operator)                                                              \
  if (is_int(stack->second | stack->top)) DECIDE(2, (int)stack->second operator(int) stack->top) \
  if (!is_number(stack->second) || !is_number(stack->top)) goto compare_others;           \
  DECIDE(2, as_number(stack->second) operator as_number(stack->top))

// interpret runs the current frame until its function ends or is suspended, and takes it off the runtime's stack.
INLINE Value interpret(Activation *activation, Stack *stack, Value this_value, Value new_target, int argc, Value *argv) {
  Frame *const frame = &activation->frame;
  Value *const locals = frame->variables, *const arguments = frame->arguments;
  const Object *const function = as_object(frame->function);
  const Bytecode *const bytecode = function->function.bytecode;
  Capture **const captures = function->function.captures;
  const u8 *pc = frame->pc;
  Value result;
  bool truth;
  int count;

  for (;;) {
    const u64 word = load64(pc);
    const u8 opcode = word;
    switch (opcode) {
    // Constants
    case OP_PUSH_MINUS_ONE ... OP_PUSH_SEVEN: PUSH(int_value(opcode - OP_PUSH_MINUS_ONE - 1), 1)
    case OP_PUSH_I8: PUSH(int_value((int8_t)U8), 2)
    case OP_PUSH_I16: PUSH(int_value((int16_t)U16), 3)
    case OP_PUSH_I32: PUSH(int_value(U32), 5)
    case OP_PUSH_CONST_SHORT: GET(&bytecode->constants[U8], 2)
    case OP_PUSH_CONST: GET(&bytecode->constants[U32], 5)
    case OP_PUSH_EMPTY_STRING: PUSH(atom_string(ATOM_EMPTY), 1)
    case OP_UNDEFINED: PUSH(UNDEFINED, 1)
    case OP_NULL: PUSH(NULL_VALUE, 1)
    case OP_PUSH_FALSE: PUSH(bool_value(false), 1)
    case OP_PUSH_TRUE: PUSH(bool_value(true), 1)
    case OP_PUSH_ATOM:
      if (U32 & ATOM_IS_INDEX || runtime.atoms[U32]->atom_type != ATOM_TYPE_STRING) goto unknown;
      PUSH(atom_string(U32), 5)
    case OP_PUSH_THIS:
      if (!is_object(this_value) && !bytecode->is_strict) goto unknown;
      PUSH(retain(this_value), 1)
    case OP_SPECIAL_OBJECT:
      if (U8 == SPECIAL_THIS_FUNCTION) PUSH(retain(object_value(function)), 2)
      if (U8 == SPECIAL_NEW_TARGET) PUSH(retain(new_target), 2)
      if (U8 != SPECIAL_HOME_OBJECT || !function->function.home) goto unknown;
      PUSH(retain(object_value(function->function.home)), 2)

    // New objects
    case OP_OBJECT: PUSH(object_value(new_plain_object(prototype_of_class(CLASS_OBJECT))), 1)
    case OP_ARRAY: {
      Object *array = new_array(U16);
      stack = moved(stack, -U16);
      copy_bytes(array->array.values, &stack->next, U16 * sizeof(Value));
      array->slots[0] = array->array.count = U16;
      PUSH(object_value(array), 3)
    }
    case OP_CLOSURE_SHORT:
    case OP_CLOSURE:
      MAY_THROW(opcode == OP_CLOSURE ? 5 : 2);
      result = new_closure(context, retain(bytecode->constants[opcode == OP_CLOSURE ? U32 : U8]), captures, frame);
      goto push_result;
    case OP_REGEXP:
      MAY_THROW(1);
      stack = moved(stack, -2);
      result = new_regexp(context, UNDEFINED, stack->next, stack->after_next);
      goto push_result;
    case OP_SET_NAME:
      if (!name_function(stack->top, U32)) goto unknown;
      NEXT(5)

    // The stack
    case OP_DROP:
      stack = moved(stack, -1);
      release(stack->next);
      NEXT(1)
    case OP_NIP: PUT(&stack->second, 1)
    case OP_DUP:
      // The statement "x = y" for a variable of let is a dup, a checked put and a drop.
      if (U8 == OP_PUT_LOCAL_CHECKED && (u8)(word >> 32) == OP_DROP) {
        Value *place = &locals[(u16)(word >> 16)];
        if (!is_uninitialized(*place)) PUT(place, 5)
      }
      GET(&stack->top, 1)
    case OP_DUP_TWO:
      stack->next = retain(stack->second);
      stack->after_next = retain(stack->top);
      stack = moved(stack, 2);
      NEXT(1)
    case OP_INSERT_TWO:
      result = stack->top;
      stack->top = stack->second;
      stack->second = retain(result);
      PUSH(result, 1)
    case OP_INSERT_THREE:
      result = stack->top;
      stack->top = stack->second;
      stack->second = stack->third;
      stack->third = retain(result);
      PUSH(result, 1)
    case OP_PERMUTE_THREE:
      result = stack->second;
      stack->second = stack->third;
      stack->third = result;
      NEXT(1)
    case OP_SWAP:
      result = stack->top;
      stack->top = stack->second;
      stack->second = result;
      NEXT(1)
    case OP_ROTATE_THREE_LEFT:
      result = stack->third;
      stack->third = stack->second;
      stack->second = stack->top;
      stack->top = result;
      NEXT(1)

    // Variables
    case FAMILY(OP_GET_LOCAL_0): GET(&locals[opcode - OP_GET_LOCAL_0], 1)
    case FAMILY(OP_PUT_LOCAL_0): PUT(&locals[opcode - OP_PUT_LOCAL_0], 1)
    case FAMILY(OP_SET_LOCAL_0): SET(&locals[opcode - OP_SET_LOCAL_0], 1)
    case OP_GET_LOCAL_SHORT: GET(&locals[U8], 2)
    case OP_PUT_LOCAL_SHORT: PUT(&locals[U8], 2)
    case OP_SET_LOCAL_SHORT: SET(&locals[U8], 2)
    case OP_GET_LOCAL: GET(&locals[U16], 3)
    case OP_PUT_LOCAL: PUT(&locals[U16], 3)
    case OP_SET_LOCAL: SET(&locals[U16], 3)
    case FAMILY(OP_GET_ARGUMENT_0): GET(&arguments[opcode - OP_GET_ARGUMENT_0], 1)
    case FAMILY(OP_PUT_ARGUMENT_0): PUT(&arguments[opcode - OP_PUT_ARGUMENT_0], 1)
    case FAMILY(OP_SET_ARGUMENT_0): SET(&arguments[opcode - OP_SET_ARGUMENT_0], 1)
    case OP_GET_ARGUMENT: GET(&arguments[U16], 3)
    case OP_PUT_ARGUMENT: PUT(&arguments[U16], 3)
    case OP_SET_ARGUMENT: SET(&arguments[U16], 3)
    case FAMILY(OP_GET_CAPTURE_0): GET(captures[opcode - OP_GET_CAPTURE_0]->place, 1)
    case FAMILY(OP_PUT_CAPTURE_0): PUT(captures[opcode - OP_PUT_CAPTURE_0]->place, 1)
    case FAMILY(OP_SET_CAPTURE_0): SET(captures[opcode - OP_SET_CAPTURE_0]->place, 1)
    case OP_GET_CAPTURE: GET(captures[U16]->place, 3)
    case OP_PUT_CAPTURE: PUT(captures[U16]->place, 3)
    case OP_SET_CAPTURE: SET(captures[U16]->place, 3)
    case OP_GET_FIRST_TWO_LOCALS:
      stack->next = retain(locals[0]);
      stack->after_next = retain(locals[1]);
      stack = moved(stack, 2);
      NEXT(1)
    case OP_UNINITIALIZE_LOCAL:
      assign(&locals[U16], UNINITIALIZED);
      NEXT(3)
    case OP_GET_LOCAL_CHECKED:
      if (is_uninitialized(locals[U16])) goto unknown;
      GET(&locals[U16], 3)
    case OP_PUT_LOCAL_CHECKED:
      if (is_uninitialized(locals[U16])) goto unknown;
      PUT(&locals[U16], 3)
    case OP_GET_CAPTURE_CHECKED:
      if (is_uninitialized(*captures[U16]->place)) goto unknown;
      GET(captures[U16]->place, 3)
    case OP_PUT_CAPTURE_CHECKED:
      if (is_uninitialized(*captures[U16]->place)) goto unknown;
      PUT(captures[U16]->place, 3)
    case OP_CLOSE_LOCAL:
      if (frame->captures.next != &frame->captures) detach_captures(frame, &locals[U16]);
      NEXT(3)
    case OP_GET_GLOBAL_IF_ANY:
    case OP_GET_GLOBAL:
      result = peek_global(U32);
      if (is_uninitialized(result)) goto unknown;
      PUSH(retain(result), 5)

    // Properties
    case OP_GET_LENGTH:
      // The first property of an array is its length.
      result = has_class(stack->top, CLASS_ARRAY) ? as_object(stack->top)->slots[0]
                                                  : peek_field(stack->top, ATOM_LENGTH);
      if (is_uninitialized(result)) {
        MAY_THROW(1);
        result = get_property(context, stack->top, ATOM_LENGTH, stack->top, false);
        goto replace_top;
      }
      assign(&stack->top, retain(result));
      NEXT(1)
    case OP_GET_FIELD:
      result = peek_field(stack->top, U32);
      if (is_uninitialized(result)) {
        MAY_THROW(5);
        result = get_property(context, stack->top, U32, stack->top, false);
        goto replace_top;
      }
      assign(&stack->top, retain(result));
      NEXT(5)
    case OP_GET_METHOD:
      result = peek_field(stack->top, U32);
      if (!is_uninitialized(result)) PUSH(retain(result), 5)
      MAY_THROW(5);
      result = get_property(context, stack->top, U32, stack->top, false);
      goto push_result;
    case OP_PUT_FIELD:
      MAY_THROW(5);
      stack = moved(stack, -2);
      truth = put_field(stack->next, U32, stack->after_next);
      release(stack->next);
      if (!truth) goto thrown;
      continue;
    case OP_DEFINE_FIELD: {
      Object *object = as_object(stack->second);
      if (!is_object(stack->second) || (object->flags & (EXTENSIBLE | EXOTIC)) != EXTENSIBLE) goto unknown;
      if (find_own(object->shape, U32)) goto unknown;
      *add_property(context, object, U32, ORDINARY) = stack->top;
      stack = moved(stack, -1);
      NEXT(5)
    }
    case OP_GET_ELEMENT: {
      Value *place = element_slot(stack->second, stack->top);
      stack = moved(stack, -1);
      if (!place) {
        MAY_THROW(1);
        result = read_element(stack->top, stack->next);
        goto replace_top;
      }
      assign(&stack->top, retain(*place));
      NEXT(1)
    }
    case OP_GET_ELEMENT_METHOD:
      MAY_THROW(1);
      stack = moved(stack, -1);
      result = read_element(stack->top, stack->next);
      goto push_result;
    case OP_PUT_ELEMENT: {
      Value target = stack->third, key = stack->second, value = stack->top;
      Value *place = element_slot(target, key);
      stack = moved(stack, -3);
      if (place) {
        assign(place, value);
        release(target);
        NEXT(1)
      }
      MAY_THROW(1);
      truth = write_element(target, key, value);
      release(target);
      if (!truth) goto thrown;
      continue;
    }
    case OP_GET_PRIVATE: {
      Value *place = private_slot(stack->second, stack->top);
      if (!place) goto unknown;
      release(stack->top);
      stack = moved(stack, -1);
      assign(&stack->top, retain(*place));
      NEXT(1)
    }
    case OP_PUT_PRIVATE: {
      Value *place = private_slot(stack->third, stack->top);
      if (!place) goto unknown;
      assign(place, stack->second);
      release(stack->third);
      release(stack->top);
      stack = moved(stack, -3);
      NEXT(1)
    }
    case OP_TO_OBJECT:
      if (!is_object(stack->top)) goto unknown;
      NEXT(1)
    case OP_TO_KEY_OF_OBJECT:
      if (is_nullish(stack->second)) goto unknown;
      __attribute__((fallthrough));
    case OP_TO_KEY:
      if (!is_int(stack->top) && !is_string(stack->top)) goto unknown;
      NEXT(1)

    // Jumps. A distance counts from the byte after the opcode.
    case OP_GOTO_SHORT: NEXT(1 + (int8_t)U8)
    case OP_GOTO_MEDIUM: NEXT(1 + (int16_t)U16)
    case OP_GOTO: NEXT(1 + (int)U32)
    case OP_IF_FALSE_SHORT:
    case OP_IF_TRUE_SHORT:
      stack = moved(stack, -1);
      if (take_truth(stack->next) == (opcode == OP_IF_TRUE_SHORT)) NEXT(1 + (int8_t)U8)
      NEXT(2)
    case OP_IF_FALSE:
    case OP_IF_TRUE:
      stack = moved(stack, -1);
      if (take_truth(stack->next) == (opcode == OP_IF_TRUE)) NEXT(1 + (int)U32)
      NEXT(5)
    case OP_CATCH: PUSH(TAGGED(TAG_CATCH_OFFSET, pc + 1 + (int)U32 - bytecode->code), 5)

    // Iteration. The stack holds an iterator, its next method and a mark. A finished iterator is undefined.
    case OP_FOR_OF_START:
      MAY_THROW(1);
      result = get_iterator(context, stack->top, false);
      if (is_exception(result)) goto thrown;
      assign(&stack->top, result);
      result = get_property(context, result, ATOM_NEXT, result, false);
      if (is_exception(result)) goto thrown;
      stack->next = result;
      stack->after_next = TAGGED(TAG_CATCH_OFFSET, 0);
      stack = moved(stack, 2);
      continue;
    case OP_FOR_OF_NEXT: {
      Stack *loop = moved(stack, -U8);
      if (is_undefined(loop->third)) goto unknown;
      MAY_THROW(2);
      int is_done = false;
      result = next_of_array(loop->third, loop->second);
      if (is_uninitialized(result)) {
        result = iterator_next(context, loop->third, loop->second, 0, NULL, &is_done);
        if (is_done || is_exception(result)) assign(&loop->third, UNDEFINED);
        if (is_exception(result)) goto thrown;
      }
      stack->next = result;
      stack->after_next = bool_value(is_done);
      stack = moved(stack, 2);
      continue;
    }
    case OP_ITERATOR_CLOSE:
      MAY_THROW(1);
      release(stack->second);
      stack = moved(stack, -2);
      if (!is_undefined(stack->top) && close_iterator(context, stack->top, false)) goto thrown;
      stack = moved(stack, -1);
      release(stack->next);
      continue;

    // Arithmetic
    case OP_ADD:
      if (is_int(stack->second | stack->top)) REPLACE_TWO(sum_value((int64_t)(int)stack->second + (int)stack->top))
      if (is_number(stack->second) && is_number(stack->top)) {
        REPLACE_TWO(number_value(as_number(stack->second) + as_number(stack->top)))
      }
      MAY_THROW(1);
      if (is_string(stack->second) && !is_object(stack->top)) {
        stack = moved(stack, -2);
        result = concatenate(context, stack->next, stack->after_next);
        goto push_result;
      }
      if (add_slowly(context, &stack->next)) goto thrown;
      stack = moved(stack, -1);
      continue;
    case OP_ADD_TO_LOCAL: {
      Value *place = &locals[U8];
      if (is_int(*place | stack->top)) {
        *place = sum_value((int64_t)(int)*place + (int)stack->top);
      } else if (is_number(*place) && is_number(stack->top)) {
        *place = number_value(as_number(*place) + as_number(stack->top));
      } else if (is_string(*place) && is_string(stack->top)) {
        MAY_THROW(2);
        stack = moved(stack, -1);
        result = concatenate(context, retain(*place), stack->next);
        if (is_exception(result)) goto thrown;
        assign(place, result);
        continue;
      } else {
        goto unknown;
      }
      stack = moved(stack, -1);
      NEXT(2)
    }
    case OP_SUBTRACT:
      if (is_int(stack->second | stack->top)) REPLACE_TWO(sum_value((int64_t)(int)stack->second - (int)stack->top))
      ARITHMETIC(-)
    case OP_MULTIPLY:
      if (is_int(stack->second | stack->top)) {
        // A product of zero may have to be negative.
        int64_t product = (int64_t)(int)stack->second * (int)stack->top;
        if (product != 0) REPLACE_TWO(sum_value(product))
      }
      ARITHMETIC(*)
    case OP_DIVIDE: ARITHMETIC(/)
    case OP_REMAINDER:
      if ((stack->second | stack->top) <= INT32_MAX && stack->top != 0) {
        REPLACE_TWO((u32)stack->second % (u32)stack->top)
      }
      if (!as_whole(stack->second) || !as_whole(stack->top)) goto unknown;
      REPLACE_TWO(sum_value(as_whole(stack->second) % as_whole(stack->top)))
    case OP_BIT_AND: BITWISE(int_value(left & right))
    case OP_BIT_OR: BITWISE(int_value(left | right))
    case OP_BIT_XOR: BITWISE(int_value(left ^ right))
    case OP_SHIFT_LEFT: BITWISE(int_value((u32)left << (right & 31)))
    case OP_SHIFT_RIGHT: BITWISE(int_value(left >> (right & 31)))
    case OP_SHIFT_RIGHT_UNSIGNED: BITWISE(sum_value((u32)left >> (right & 31)))
    case OP_BIT_NOT:
      if (!has_int32(stack->top)) goto unknown;
      stack->top = int_value(~as_int32(stack->top));
      NEXT(1)
    case OP_NEGATE:
      if (!is_number(stack->top)) goto unknown;
      stack->top = number_value(-as_number(stack->top));
      NEXT(1)
    case OP_PLUS:
      if (!is_number(stack->top)) goto unknown;
      NEXT(1)
    case OP_DECREMENT:
    case OP_INCREMENT:
      if (!is_int(stack->top)) goto unknown;
      stack->top = sum_value((int64_t)(int)stack->top + (opcode == OP_INCREMENT ? 1 : -1));
      NEXT(1)
    case OP_POST_DECREMENT:
    case OP_POST_INCREMENT:
      if (!is_int(stack->top)) goto unknown;
      result = sum_value((int64_t)(int)stack->top + (opcode == OP_POST_INCREMENT ? 1 : -1));
      // The statement "i++" for a variable of let goes on with a checked put and a drop.
      if (U8 == OP_PUT_LOCAL_CHECKED && (u8)(word >> 32) == OP_DROP && is_int(locals[(u16)(word >> 16)])) {
        locals[(u16)(word >> 16)] = result;
        stack = moved(stack, -1);
        NEXT(5)
      }
      PUSH(result, 1)
    case OP_DECREMENT_LOCAL:
    case OP_INCREMENT_LOCAL:
      if (!is_int(locals[U8])) goto unknown;
      locals[U8] = sum_value((int64_t)(int)locals[U8] + (opcode == OP_INCREMENT_LOCAL ? 1 : -1));
      NEXT(2)

    // Tests
    case OP_LESS: COMPARISON(<)
    case OP_LESS_OR_EQUAL: COMPARISON(<=)
    case OP_GREATER: COMPARISON(>)
    case OP_GREATER_OR_EQUAL: COMPARISON(>=)
    compare_others:
      MAY_THROW(1);
      if (compare_slowly(context, &stack->next, opcode)) goto thrown;
      stack = moved(stack, -1);
      continue;
    case OP_EQUAL:
    case OP_NOT_EQUAL:
      if (is_nullish(stack->top)) {
        release(stack->second);
        DECIDE(2, is_nullish(stack->second) == (opcode == OP_EQUAL))
      }
      if (tag_of(stack->second) != tag_of(stack->top)) {
        MAY_THROW(1);
        if (equate_slowly(context, &stack->next, opcode == OP_NOT_EQUAL)) goto thrown;
        stack = moved(stack, -1);
        continue;
      }
      __attribute__((fallthrough));
    case OP_STRICT_EQUAL:
    case OP_STRICT_NOT_EQUAL:
      // The two opcodes for equality are odd.
      if (is_int(stack->second | stack->top)) DECIDE(2, (stack->second == stack->top) == (opcode & 1))
      DECIDE(2, take_strict_equality(stack->second, stack->top) == (opcode & 1))
    case OP_NOT: DECIDE(1, !take_truth(stack->top))
    case OP_IS_NULLISH:
      truth = is_nullish(stack->top);
      goto release_and_decide;
    case OP_IS_NULL:
      truth = tag_of(stack->top) == TAG_NULL;
      goto release_and_decide;
    case OP_IS_UNDEFINED:
    case OP_TYPEOF_IS_UNDEFINED:
      truth = is_undefined(stack->top);
    release_and_decide:
      release(stack->top);
      DECIDE(1, truth)
    case OP_TYPEOF_IS_FUNCTION:
    case OP_TYPEOF: {
      Atom name = type_name(stack->top);
      if (!name) goto unknown;
      truth = name == ATOM_FUNCTION;
      if (opcode == OP_TYPEOF_IS_FUNCTION) goto release_and_decide;
      assign(&stack->top, atom_string(name));
      NEXT(1)
    }
    case OP_INSTANCEOF:
      frame->pc = pc + 1;
      count = is_instance_of(context, stack->second, stack->top);
      if (count < 0) goto thrown;
      release(stack->second);
      truth = count != 0;
      release(stack->top);
      DECIDE(2, truth)
    decided:
      // Most tests are followed by a jump, which then needs no turn of the loop.
      if ((U8 | 1) == OP_IF_TRUE_SHORT) {
        if (truth == (U8 == OP_IF_TRUE_SHORT)) NEXT(2 + (int8_t)(word >> 16))
        NEXT(3)
      }
      if ((U8 | 1) == OP_IF_TRUE) {
        if (truth == (U8 == OP_IF_TRUE)) NEXT(2 + (int)(word >> 16))
        NEXT(6)
      }
      PUSH(bool_value(truth), 1)

    // Calls. Below the arguments lies the function, and below that a method's receiver.
    case FAMILY(OP_CALL_0):
      count = opcode - OP_CALL_0;
      MAY_THROW(1);
      goto call_function;
    case OP_CALL:
    case OP_TAIL_CALL:
    case OP_CALL_METHOD:
    case OP_TAIL_CALL_METHOD:
      count = U16;
      MAY_THROW(3);
    call_function: {
      Stack *below = moved(stack, -count);
      bool is_method = opcode == OP_CALL_METHOD || opcode == OP_TAIL_CALL_METHOD;
      Value receiver = is_method ? below->second : UNDEFINED;
      result = has_class(below->top, CLASS_FUNCTION)
                   ? call(context, below->top, receiver, UNDEFINED, count, &below->next, 0)
                   : call_other(context, below->top, receiver, count, &below->next, 0);
      if (is_exception(result)) goto thrown;
      if (opcode == OP_TAIL_CALL || opcode == OP_TAIL_CALL_METHOD) goto returned;
      count += is_method;
      goto replace_operands;
    }
    case OP_CONSTRUCT: {
      Stack *below = moved(stack, -U16);
      MAY_THROW(3);
      result = construct(context, below->second, below->top, U16, &below->next, 0);
      if (is_exception(result)) goto thrown;
      count = U16 + 1;
    }
    replace_operands:
      // The result takes the place of one more operand than count.
      for (; count > 0; count--) {
        release(stack->top);
        stack = moved(stack, -1);
      }
      assign(&stack->top, result);
      continue;
    case OP_CHECK_CONSTRUCTOR:
      if (is_undefined(new_target)) goto unknown;
      NEXT(1)
    case OP_RETURN:
      result = stack->top;
      stack = moved(stack, -1);
      goto returned;
    case OP_RETURN_UNDEFINED:
      result = UNDEFINED;
    returned:
      if (frame->captures.next != &frame->captures) detach_captures(frame, NULL);
      release_all(locals, &stack->next);
      runtime.frame = frame->caller;
      return result;

    // These two end an instruction that has moved on already, and whose result may be an exception.
    replace_top:
      if (is_exception(result)) goto thrown;
      assign(&stack->top, result);
      continue;
    push_result:
      if (is_exception(result)) goto thrown;
      PUSH(result, 0)

    thrown:
      activation->is_throwing = true;
      goto leave_to_engine;
    default:
    unknown:
      activation->is_throwing = false;
      frame->pc = pc;
    leave_to_engine:
      frame->stack_end = &stack->next;
      runtime.frame = frame->caller;
      result = step(context, (u32)activation, this_value, new_target, argc, argv, CALL_RESUME);
      if (!is_uninitialized(result)) return result;
      pc = frame->pc;
      stack = stack_ending_at(frame->stack_end);
      frame->stack_end = NULL;
    }
  }
}

// JS_CallInternal
REPLACES(266) Value call(Context *ctx, Value callee, Value this_value, Value new_target, int argc, Value *argv, int flags) {
  Activation fresh, *activation = &fresh;
  Value *stack_end;
  // A function may assign to its arguments. So they are copied, unless the caller has enough and gives them up.
  u32 copied_count = 0;

  if (has_class(callee, CLASS_FUNCTION)) {
    const Bytecode *bytecode = as_object(callee)->function.bytecode;
    if (argc < bytecode->argument_count || flags & CALL_COPY_ARGUMENTS) copied_count = bytecode->argument_count;
    u32 bytes = (copied_count + bytecode->variable_count + bytecode->stack_size) * sizeof(Value);
    if (is_stack_exhausted(&fresh, bytes)) return throw_stack_overflow();
    Value *copies = __builtin_alloca(bytes), *locals = copies + copied_count;
    for (u32 i = 0; i < copied_count; i++) copies[i] = i < (u32)argc ? retain(argv[i]) : UNDEFINED;
    stack_end = locals + bytecode->variable_count;
    for (Value *local = locals; local < stack_end; local++) *local = UNDEFINED;
    fresh.frame = (Frame){
        .caller = runtime.frame,
        .function = callee,
        .arguments = copied_count ? copies : argv,
        .variables = locals,
        .captures = {&fresh.frame.captures, &fresh.frame.captures},
        .pc = bytecode->code,
        .argument_count = copied_count ? copied_count : argc,
        .is_strict = bytecode->is_strict,
    };
  } else if (flags & CALL_RESUME && !is_object(callee)) {
    activation = as_pointer(callee);
    if (activation->is_throwing) {
      Value result = step(ctx, callee, this_value, new_target, argc, argv, flags);
      if (!is_uninitialized(result)) return result;
    } else {
      activation->frame.caller = runtime.frame;
    }
    stack_end = activation->frame.stack_end;
    activation->frame.stack_end = NULL;
  } else {
    return call_other(ctx, callee, this_value, argc, argv, flags);
  }

  runtime.frame = &activation->frame;
  Value result = interpret(activation, stack_ending_at(stack_end), this_value, new_target, argc, argv);
  if (copied_count) release_all(fresh.frame.arguments, fresh.frame.variables);
  return result;
}

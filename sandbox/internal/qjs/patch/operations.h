// The common cases of the language's operations, for the interpreter. Each leaves the others to the engine.
#pragma once

#include "patch.h"

// Properties

// lacks_hidden_names reports whether an object's shape lists all of its properties, but perhaps its indices.
INLINE bool lacks_hidden_names(const Object *object) {
  return !(object->flags & EXOTIC) || object->class == CLASS_ARRAY || object->class == CLASS_STRING;
}

// peek_field returns, with no new reference, the plain value that target has or inherits under an atom. It returns
// UNINITIALIZED if that takes more than a search of shapes.
INLINE Value peek_field(Value target, Atom atom) {
  const Object *object = as_object(target);
  if (!is_object(target)) {
    if (!is_string(target) || atom & ATOM_IS_INDEX) return UNINITIALIZED;
    if (atom == ATOM_LENGTH) return int_value(as_string(target)->length);
    object = prototype_of_class(CLASS_STRING);
  }
  do {
    const Shape *shape = object->shape;
    for (u32 position = ((const u32 *)shape)[~(atom & shape->hash_mask)]; position;) {
      Property property = shape->properties[position - 1];
      if (property.atom == atom) return property.flags & KIND ? UNINITIALIZED : object->slots[position - 1];
      position = property.next;
    }
    if (object->flags & EXOTIC && (atom & ATOM_IS_INDEX || !lacks_hidden_names(object))) return UNINITIALIZED;
    object = shape->prototype;
  } while (object);
  return UNDEFINED;
}

INLINE Value get_field(Value target, Atom atom) {
  Value value = peek_field(target, atom);
  return is_uninitialized(value) ? get_property(context, target, atom, target, false) : retain(value);
}

// own_slot returns the slot of an object's own property, if that is a plain value that can be assigned to.
INLINE Value *own_slot(const Object *object, u32 position) {
  int flags = object->shape->properties[position - 1].flags;
  return (flags & (KIND | IS_ARRAY_LENGTH | WRITABLE)) == WRITABLE ? &object->slots[position - 1] : NULL;
}

// can_add reports whether assigning to a property that an object lacks simply adds it.
INLINE bool can_add(const Object *object, Atom atom) {
  if ((object->flags & (EXTENSIBLE | EXOTIC)) != EXTENSIBLE) return false;
  for (const Object *above = object->shape->prototype; above; above = above->shape->prototype) {
    if (above->flags & EXOTIC) return false;
    u32 position = find_own(above->shape, atom);
    if (position) return own_slot(above, position) != NULL;
  }
  return true;
}

// put_field assigns to a property, and reports whether that threw nothing.
INLINE bool put_field(Value target, Atom atom, Value taken) {
  if (is_object(target)) {
    Object *object = as_object(target);
    u32 position = find_own(object->shape, atom);
    Value *slot = position ? own_slot(object, position) : NULL;
    if (slot) {
      assign(slot, taken);
      return true;
    }
    if (!position && can_add(object, atom)) {
      *add_property(context, object, atom, ORDINARY) = taken;
      return true;
    }
  }
  return set_property(context, target, atom, taken, target, THROW_IF_STRICT) >= 0;
}

// read_element takes its key. It is for what is not an index of a dense array.
OUT_OF_LINE static Value read_element(Value target, Value taken_key) {
  if (is_string(target) && taken_key < as_string(target)->length) {
    return unit_string(context, unit_at(text_of(as_string(target)), taken_key));
  }
  Atom atom = is_object(target) ? known_atom(taken_key) : 0;
  if (!atom) return get_element(context, target, taken_key);
  Value value = get_field(target, atom);
  release(taken_key);
  return value;
}

// write_element is for what is not an index of a dense array. It reports whether it threw nothing.
OUT_OF_LINE static bool write_element(Value target, Value taken_key, Value taken) {
  if (is_object(target) && is_int(taken_key) && taken_key == as_object(target)->array.count &&
      can_push(as_object(target))) {
    push_element(as_object(target), taken);
    return true;
  }
  Atom atom = is_object(target) ? known_atom(taken_key) : 0;
  if (!atom) return set_element(context, target, taken_key, taken, THROW_IF_STRICT) >= 0;
  bool succeeded = put_field(target, atom, taken);
  release(taken_key);
  return succeeded;
}

// element_slot returns the place of an element of a dense array, or null. An array that is not dense has a count of 0.
INLINE Value *element_slot(Value target, Value key) {
  if (!has_class(target, CLASS_ARRAY) || key >= as_object(target)->array.count) return NULL;
  return &as_object(target)->array.values[(u32)key];
}

// private_slot returns the place of an object's private field, or null.
INLINE Value *private_slot(Value target, Value symbol) {
  Atom atom = is_object(target) && tag_of(symbol) == TAG_SYMBOL ? known_atom(symbol) : 0;
  u32 position = atom ? find_own(as_object(target)->shape, atom) : 0;
  return position ? &as_object(target)->slots[position - 1] : NULL;
}

// peek_global is peek_field for a global variable. One that is undefined may be missing, which only the engine tells.
INLINE Value peek_global(Atom atom) {
  if (find_own(as_object(context->global_lexicals)->shape, atom)) return UNINITIALIZED;
  const Object *global = as_object(context->global_object);
  u32 position = find_own(global->shape, atom);
  if (!position || global->shape->properties[position - 1].flags & KIND) return UNINITIALIZED;
  return global->slots[position - 1];
}

// name_function names a function whose name is empty, and reports whether it was one.
INLINE bool name_function(Value function, Atom name) {
  if (!has_class(function, CLASS_FUNCTION) || name == 0 || name & ATOM_IS_INDEX) return false;
  Object *object = as_object(function);
  u32 position = find_own(object->shape, ATOM_NAME);
  if (!position || object->shape->properties[position - 1].flags != CONFIGURABLE) return false;
  Value *slot = &object->slots[position - 1];
  if (*slot != string_value(runtime.atoms[ATOM_EMPTY])) return false;
  assign(slot, atom_to_value(context, name, true));
  return true;
}

// next_of_array returns the next element for the engine's own iterator over a dense array, or else UNINITIALIZED.
INLINE Value next_of_array(Value iterator, Value method) {
  if (!has_class(iterator, CLASS_ARRAY_ITERATOR) || !has_class(method, CLASS_NATIVE_FUNCTION)) return UNINITIALIZED;
  ArrayIterator *state = as_object(iterator)->opaque;
  if ((u32)as_object(method)->native.code != SLOT_ARRAY_ITERATOR_NEXT || state->kind != ITERATE_VALUES) {
    return UNINITIALIZED;
  }
  Value *slot = element_slot(state->target, state->index);
  if (!slot) return UNINITIALIZED;
  state->index++;
  return retain(*slot);
}

// Operators

INLINE bool take_truth(Value taken) {
  if ((u32)tag_of(taken) <= TAG_UNDEFINED) return (u32)taken != 0;
  if (!is_object(taken)) return to_boolean(context, taken);
  release(taken);
  return true;
}

INLINE bool take_strict_equality(Value taken_left, Value taken_right) {
  bool is_equal;
  if (taken_left == taken_right) {
    is_equal = taken_left != NOT_A_NUMBER;
  } else if (is_string(taken_left)) {
    is_equal = is_string(taken_right) && have_same_text(as_string(taken_left), as_string(taken_right));
  } else if (is_number(taken_left)) {
    is_equal = is_number(taken_right) && as_number(taken_left) == as_number(taken_right);
  } else if (is_object(taken_left) || (u32)tag_of(taken_left) <= TAG_UNDEFINED) {
    is_equal = false;
  } else {
    return is_strictly_equal(context, taken_left, taken_right, 0);
  }
  release(taken_left);
  release(taken_right);
  return is_equal;
}

// type_name returns the atom that typeof gives, or zero for the rarer types.
INLINE Atom type_name(Value value) {
  if (is_string(value)) return ATOM_STRING;
  if (is_object(value)) {
    int class = as_object(value)->class;
    if (!runtime.classes[class].call && class != CLASS_FUNCTION) return ATOM_OBJECT;
    return is_callable(value) ? ATOM_FUNCTION : 0;
  }
  if (is_number(value)) return ATOM_NUMBER;
  if (is_nullish(value)) return is_undefined(value) ? ATOM_UNDEFINED : ATOM_OBJECT;
  return tag_of(value) == TAG_BOOL ? ATOM_BOOLEAN : 0;
}

INLINE Value sum_value(int64_t sum) { return sum == (int)sum ? int_value(sum) : number_value(sum); }

// has_int32 reports whether as_int32 gives what the language's ToInt32 does.
INLINE bool has_int32(Value value) {
  return is_int(value) || (is_float(value) && __builtin_fabs(as_number(value)) < 0x1p63);
}

INLINE int as_int32(Value value) {
  return is_int(value) ? (int)value : (int)__builtin_wasm_trunc_saturate_s_i64_f64(as_number(value));
}

// as_whole returns a number if it is a positive whole one that a double holds exactly, and otherwise zero.
INLINE u64 as_whole(Value value) {
  if (!is_number(value)) return 0;
  double number = as_number(value);
  int64_t whole = __builtin_wasm_trunc_saturate_s_i64_f64(number);
  return number > 0 && number < 0x1p53 && whole == number ? whole : 0;
}

// What the original gets wrong of BigInt.

#include "patch.h"

// A BigInt is in two's complement, with its lowest limb first.
typedef struct {
  int refs;
  u32 length;
  u32 limbs[];
} BigInt;

enum { LIMB_BITS = 32, MAX_BIG_INT_BITS = 1 << 20 };

INLINE bool is_negative(Value big_int) {
  if (tag_of(big_int) == TAG_SHORT_BIG_INT) return (int)big_int < 0;
  const BigInt *number = as_pointer(big_int);
  return (int)number->limbs[number->length - 1] < 0;
}

static Value power_of_two(u32 exponent) {
  // The top bit of the last limb is the sign.
  u32 length = (exponent + 1) / LIMB_BITS + 1;
  BigInt *number = allocate(sizeof(BigInt) + length * sizeof(u32));
  number->refs = 1;
  number->length = length;
  for (u32 i = 0; i < length; i++) number->limbs[i] = i == exponent / LIMB_BITS ? 1u << exponent % LIMB_BITS : 0;
  return TAGGED(TAG_BIG_INT, number);
}

ORIGINAL(840) Value original_as_int(Context *, Value, int, Value *, int is_signed);

// js_bigint_asUintN, which is also asIntN. From 32 bits on, the original can give a negative number for an unsigned one.
REPLACES(840) Value as_int(Context *ctx, Value self, int argc, Value *argv, int is_signed) {
  Value arguments[] = {to_number(ctx, retain(argv[0]), false), argv[1]};
  if (is_exception(arguments[0])) return EXCEPTION;
  Value result = original_as_int(ctx, self, 2, arguments, is_signed);
  if (is_signed || is_exception(result) || !is_negative(result)) return result;
  double bits = as_number(arguments[0]);
  if (bits >= MAX_BIG_INT_BITS) {
    release(result);
    return throw_range_error(ctx, "BigInt is too large to allocate", NULL);
  }
  Value operands[] = {result, power_of_two(bits)};
  return add_slowly(ctx, operands + 2) ? EXCEPTION : operands[0];
}

ENGINE(569) u64 split_big_int(int *exponent, const BigInt *); // js_bigint_get_mant_exp
ORIGINAL(646) int original_compare_with_float(const BigInt *, double);

// js_bigint_float64_cmp. Of two negative numbers, the original takes the one with the larger exponent for the larger.
REPLACES(646) int compare_with_float(const BigInt *left, double right) {
  bool are_negative = (int)left->limbs[left->length - 1] < 0 && right < 0 && __builtin_isfinite(right);
  if (!are_negative) return original_compare_with_float(left, right);
  int left_exponent, right_exponent = ((Double){right}.bits >> 52 & 2047) - 1023;
  split_big_int(&left_exponent, left);
  if (left_exponent == right_exponent) return original_compare_with_float(left, right);
  return left_exponent < right_exponent ? 1 : -1;
}

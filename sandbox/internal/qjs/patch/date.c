// The reading of dates.

#include "patch.h"

// offset_after_clock returns the index of a minus sign that comes right after a time of day, or else zero.
static u32 offset_after_clock(Text text) {
  u32 end = 0;
  while (end < text.length && unit_at(text, end) != ':') end++;
  while (end < text.length && (is_digit(unit_at(text, end)) || unit_at(text, end) == ':' || unit_at(text, end) == '.')) {
    end++;
  }
  return end < text.length && unit_at(text, end) == '-' ? end : 0;
}

ORIGINAL(554) Value original_parse_date(Context *, Value, int, Value *);

// js_Date_parse. In "2010-08-23 14:37:36-05:30", as databases write it, the original takes the offset for the time.
REPLACES(554) Value parse_date(Context *ctx, Value self, int argc, Value *argv) {
  Value whole = to_string(ctx, argv[0], 0);
  if (is_exception(whole)) return EXCEPTION;
  Text text = text_of(as_string(whole));
  u32 sign = offset_after_clock(text), first_space = 0;
  while (first_space < sign && unit_at(text, first_space) != ' ') first_space++;
  // A text with no space before its time is in the standard's own format, which the original reads rightly.
  if (first_space < sign) {
    Builder spaced = {0};
    append(&spaced, part_of(text, 0, sign));
    append_unit(&spaced, ' ');
    append(&spaced, part_of(text, sign, text.length));
    assign(&whole, finish_builder(&spaced));
  }
  Value time = is_exception(whole) ? EXCEPTION : original_parse_date(ctx, self, 1, &whole);
  release(whole);
  return time;
}

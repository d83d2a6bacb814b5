// The reading of dates. The original reads a text only after we have put it into a form that it gets right.

#include "patch.h"

enum { NO_BREAK_SPACE = 0xa0, NARROW_NO_BREAK_SPACE = 0x202f, ISO_DATE_LENGTH = 10, MAX_FRACTION_DIGITS = 9 };

// append_plain_date appends a date, with four things mended.
static void append_plain_date(Builder *out, Text text) {
  bool has_spaces = false, has_clock = false, is_in_clock = false, is_in_fraction = false;
  u32 fraction_digits = 0;
  for (u32 i = 0; i < text.length; i++) {
    u32 unit = unit_at(text, i);
    // Other engines write one of these before AM and PM.
    if (unit == NO_BREAK_SPACE || unit == NARROW_NO_BREAK_SPACE) unit = ' ';
    // RFC 3339 allows its two letters to be small.
    bool follows_digit = i > 0 && is_digit(unit_at(text, i - 1));
    if (follows_digit && ((unit == 't' && i == ISO_DATE_LENGTH) || (unit == 'z' && is_in_clock))) unit ^= 0x20;
    // In "2010-08-23 14:37:36-05:30", as databases write it, the original would take the offset for the time.
    if (unit == '-' && is_in_clock && has_spaces) append_unit(out, ' ');
    // The original refuses a long fraction of a second.
    if (is_in_fraction && is_digit(unit) && ++fraction_digits > MAX_FRACTION_DIGITS) continue;
    append_unit(out, unit);

    has_spaces |= unit == ' ';
    is_in_clock = is_in_clock ? is_digit(unit) || unit == ':' || unit == '.' : unit == ':' && !has_clock;
    is_in_fraction = is_in_clock && (is_in_fraction || unit == '.');
    has_clock |= is_in_clock;
  }
}

ORIGINAL(554) Value original_parse_date(Context *, Value, int, Value *);

// js_Date_parse
REPLACES(554) Value parse_date(Context *ctx, Value self, int argc, Value *argv) {
  Value text = to_string(ctx, argv[0], 0);
  if (is_exception(text)) return EXCEPTION;
  Builder plain = {0};
  append_plain_date(&plain, text_of(as_string(text)));
  assign(&text, finish_builder(&plain));
  Value time = is_exception(text) ? EXCEPTION : original_parse_date(ctx, self, 1, &text);
  release(text);
  return time;
}

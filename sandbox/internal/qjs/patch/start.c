// The start of a guest. New_QJS makes a runtime and then a context, before it runs any JavaScript.

#include "patch.h"

Runtime runtime __attribute__((aligned(8)));
Context *context;

// Writes the initial values of our variables. The rewrite makes it from the data of patch.wasm.
__attribute__((import_module("rewrite"), import_name("data"))) void write_data(void);

// calloc, as New_QJS calls it.
REPLACES(105 in 90) Runtime *allocate_runtime(u32 count, u32 bytes) {
  write_data();
  return &runtime;
}

ORIGINAL(285) Context *original_new_context(Runtime *);

// JS_NewContext
REPLACES(285) Context *new_context(Runtime *unused) {
  context = original_new_context(&runtime);
  start_strings();
  start_regexps();
  return context;
}

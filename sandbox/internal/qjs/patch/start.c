// The start of a guest, and of each call from its snapshot.
// New_QJS makes a runtime and then a context, before it runs any JavaScript.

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

ENGINE(275) int resize_atom_table(Runtime *, u32 size); // JS_ResizeAtomHash

// The host calls this before it takes a snapshot. A call pays for each page that it writes to, and a snapshot for each
// that differs from its base. So this does now what would later write to most pages.
__attribute__((export_name("settle"))) void settle(void) {
  bool is_nearly_full = runtime.atom_count > runtime.atom_table_size;
  if (is_nearly_full) resize_atom_table(&runtime, 2 * runtime.atom_table_size);
  fill_holes();
}

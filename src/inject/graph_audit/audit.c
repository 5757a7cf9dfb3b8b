// Named in LD_AUDIT, this makes every call of cudaGraphDebugDotPrint through a shared CUDA runtime verbose.
#define _GNU_SOURCE
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

typedef int (*DotPrint)(void* graph, const char* path, unsigned flags);

enum { kVerbose = 1 };

// A process may hold several CUDA runtimes, and each call must reach the one that it was bound to.
static atomic_uintptr_t originals[4];

static int print_verbose(int slot, void* graph, const char* path) {
  return ((DotPrint)atomic_load(&originals[slot]))(graph, path, kVerbose);
}

// The caller's third argument, its flags, is left unread.
static int print_with_0(void* graph, const char* path) { return print_verbose(0, graph, path); }
static int print_with_1(void* graph, const char* path) { return print_verbose(1, graph, path); }
static int print_with_2(void* graph, const char* path) { return print_verbose(2, graph, path); }
static int print_with_3(void* graph, const char* path) { return print_verbose(3, graph, path); }

unsigned la_version(unsigned version) {
  fputs("Audit module loaded.\n", stderr);
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

unsigned la_objopen(struct link_map* map, Lmid_t space, uintptr_t* cookie) { return LA_FLG_BINDTO | LA_FLG_BINDFROM; }

uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned index, uintptr_t* from, uintptr_t* to, unsigned* flags,
                       const char* name) {
  static int (*const wrappers[])(void*, const char*) = {print_with_0, print_with_1, print_with_2, print_with_3};
  if (strcmp(name, "cudaGraphDebugDotPrint") != 0) return symbol->st_value;
  for (size_t slot = 0; slot < sizeof wrappers / sizeof *wrappers; ++slot) {
    uintptr_t held = 0;
    if (atomic_compare_exchange_strong(&originals[slot], &held, symbol->st_value) || held == symbol->st_value) {
      fputs("Symbol bound: cudaGraphDebugDotPrint\n", stderr);
      return (uintptr_t)wrappers[slot];
    }
  }
  return symbol->st_value;
}

#include <stdio.h>

int cudaGraphDebugDotPrint(void* graph, const char* path, unsigned flags) {
  printf("%p %s %u\n", graph, path, flags);
  return 7;
}

// Stands for every function that the audit library must leave alone.
int cudaGraphLaunch(void* graph, const char* text, unsigned flags) {
  printf("%p %s %u\n", graph, text, flags);
  return 0;
}

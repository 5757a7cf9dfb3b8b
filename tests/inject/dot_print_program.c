int cudaGraphDebugDotPrint(void* graph, const char* path, unsigned flags);
int cudaGraphLaunch(void* graph, const char* text, unsigned flags);

int main(void) { return cudaGraphLaunch((void*)16, "other", 1024) + cudaGraphDebugDotPrint((void*)16, "a.dot", 1024); }

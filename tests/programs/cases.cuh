// A program of named cases. Each holds on a real H100 too, which tests/gpu checks.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#define EXPECT(value, wanted) expect(static_cast<long long>(value), static_cast<long long>(wanted), #value, __LINE__)
#define OK(call) EXPECT(call, 0)

inline int failures = 0;

inline void expect(long long value, long long wanted, const char* text, int line) {
  if (value == wanted) return;
  std::printf("line %d: %s is %lld, not %lld\n", line, text, value, wanted);
  ++failures;
}

inline int run_cases(int count, char** words, const std::map<std::string, void (*)()>& cases) {
  for (int word = 1; word < count; ++word) cases.at(words[word])();
  return failures == 0 ? 0 : 3;
}

template <class T = int>
T* zeros(size_t count) {
  T* array = nullptr;
  OK(cudaMalloc(&array, count * sizeof(T)));
  OK(cudaMemset(array, 0, count * sizeof(T)));
  return array;
}

template <class T>
T fetched(const T* element) {
  T value = {};
  OK(cudaMemcpy(&value, element, sizeof value, cudaMemcpyDefault));
  return value;
}

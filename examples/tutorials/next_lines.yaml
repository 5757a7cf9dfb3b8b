inputs: [../../tests/data/launches/histogram, ../../tests/data/launches/saxpy]
plugins: [next_lines.cpp]
set:
  l1.prefetcher: next_lines
grid:
  l1.next_lines.degree: [0, 1, 2, 4, 8, 16]

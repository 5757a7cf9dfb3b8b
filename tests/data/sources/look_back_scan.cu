// The source of launches/look_back_scan: 600 blocks of 128 threads, built with nvcc 13.0 for sm_90a. It was not run on
// a GPU. A state is a sum above two flag bits: 1 for the block's own sum, 2 for the sum of everything up to it.
extern "C" __global__ void look_back_scan(volatile unsigned* states, unsigned* prefixes) {
  const unsigned own = blockIdx.x % 7;
  if (threadIdx.x == 0) states[blockIdx.x] = own << 2 | 1;
  if (threadIdx.x >= 32) return;
  unsigned before = 0;
  for (int last = static_cast<int>(blockIdx.x) - 1;; last -= 32) {
    const int block = last - static_cast<int>(threadIdx.x);
    unsigned state = 0;
    do {
      state = block >= 0 ? states[block] : 2;
    } while (__any_sync(~0U, state == 0));
    const unsigned complete = __ballot_sync(~0U, (state & 2) != 0);
    before += __reduce_add_sync(~0U, complete == 0 || threadIdx.x < __ffs(complete) ? state >> 2 : 0);
    if (complete != 0) break;
  }
  if (threadIdx.x == 0) {
    states[blockIdx.x] = (before + own) << 2 | 2;
    prefixes[blockIdx.x] = before;
  }
}

# NVIDIA H200: the H100's SMs with a larger L2, a wider crossbar and HBM3e. Origins are as in h100.yaml.
format: 1
base: h100
chip:
  name: H200
  tensor_clock_drop: 0.086        # probe
launch:
  profiler_overhead: 2550         # corpus: with it, an empty kernel reads 3,102
  profiler_late_overhead: 450     # steps; the probe finds 280 to 490
graph:
  gap: 515                        # probe: 160 less than on the H100
sm:
  gpu_fence_latency: 430          # corpus; the probe gives 206 on another machine
crossbar:
  gpc_read_bandwidth: 755         # probe
  gpc_write_bandwidth: 543        # probe
l2:
  size: 60                        # driver
  slices: 96                      # at the H100's 640 KiB each
  far_bandwidth: 755              # probe
dram:
  size: 139.8                     # driver
  clock: 3201                     # driver
  bus_width: 6016                 # driver
  channels: 94                    # 64 bits each
  latency: 135                    # probe: 116 to 135, by machine
  refresh: 215                    # probe: delays are a quarter longer than on the H100
  activate_overhead: 0.59         # the H100's, at this clock
power:
  board_idle: 76.9                # power: with no context
  chip_idle: 42.8                 # power: the rest, with one
  alu: 109                        # power: counts most in logic.zeros
  alu_data: 115                   # power: counts most in logic.normal
  conflict: 59.5                  # power: counts most in shared_conflicts.zeros
  control: 212                    # power: counts most in blur.zeros
  crossbar_sector: 27.1           # power: counts most in l2_read_together.zeros
  crossbar_sector_data: 264       # power: counts most in l2_read_together.normal
  dram_activation: 1960           # power: counts most in gather_64.zeros
  dram_read: 1860                 # power: counts most in dram_read.zeros
  dram_read_data: 939             # power: counts most in dram_read.normal
  dram_write: 778                 # power: counts most in dram_write.zeros
  dram_write_data: 894            # power: counts most in dram_write.normal
  far_sector: 0                   # power: counts most in l2_write.zeros
  far_sector_data: 0              # power: counts most in l2_write.normal
  fp32: 23.8                      # power: counts most in fadd.zeros
  fp32_data: 204                  # power: counts most in fadd.normal
  fp64: 197                       # power: counts most in dfma.zeros
  fp64_data: 927                  # power: counts most in dfma.normal
  half: 83.3                      # power: counts most in hfma.zeros
  half_data: 413                  # power: counts most in hfma.normal
  instruction: 131                # power: counts most in ffma_8_lanes.zeros
  l1_sector: 82.4                 # power: counts most in l1_read.zeros
  l1_sector_data: 85              # power: counts most in l1_read.normal
  l2_sector: 317                  # power: counts most in l2_read.zeros
  l2_sector_data: 240             # power: counts most in l2_read.normal
  launch: 0                       # power: counts most in one_block.zeros
  mma_registers: 0.0899           # power: counts most in mma_fp64.zeros
  mma_registers_data: 0.412       # power: counts most in mma_fp64.normal
  multiply: 90.8                  # power: counts most in imad.zeros
  multiply_data: 177              # power: counts most in imad.normal
  request: 720                    # power: counts most in l2_write.zeros
  shared_wavefront: 241           # power: counts most in shared_wide.zeros
  shared_wavefront_data: 400      # power: counts most in shared_wide.normal
  sm_cycle: 7.48                  # power: counts most in waiting_warps.zeros
  special: 336                    # power: counts most in exponential.zeros
  special_data: 271               # power: counts most in exponential.normal
  tensor: 0.209                   # power: counts most in wgmma_256_all_sms.zeros
  tensor_8bit: 0.274              # power: counts most in wgmma_fp8.zeros
  tensor_8bit_data: 1.57          # power: counts most in wgmma_fp8.normal
  tensor_data: 1.67               # power: counts most in wgmma_fed_from_dram_all_sms.normal
  tensor_fp64: 0.0591             # power: counts most in mma_fp64.zeros
  tensor_fp64_data: 0.593         # power: counts most in mma_fp64.normal
  tensor_tf32: 0.193              # power: counts most in wgmma_tf32.zeros
  tensor_tf32_data: 1.28          # power: counts most in wgmma_tf32.normal
  voltage_slope: 0.97             # power: fit to 3 loads at the limit
  reference_clock: 1980           # its chip.sm_clock
  reference_sms: 132              # its chip.sms
  reference_l1_size: 256          # its l1.size
  reference_l2_size: 60           # its l2.size

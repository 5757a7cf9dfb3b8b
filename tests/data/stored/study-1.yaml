format: 1
inputs: [snapshot-1]
gpus: [h100]
set:
  chip.sms: 66
grid:
  l2.size: [25, 50]

format: 1
tensorflow: [2.10, 2.15.1]
gpus: [rtx 4090, none]
include:
  - {tensorflow: 2.10, gpu: v100, python: 3.10, cuda: 11.8, cudnn: 8.7}

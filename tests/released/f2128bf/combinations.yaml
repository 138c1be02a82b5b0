combinations:
  2.10:
    python: 3.10
    cuda: 11.8
    cudnn: 8.9
    built_for: [11.0, 8.0]
    evidence: trained
    native: [60, 86]
    partly: 86
    ptx: 70
    constraints: [numpy<1.23]
  2.15: {cuda: 12.3}

# A copy of the release's own file has these two as well. They are accepted, and have no effect.
directml: {tensorflow: 2.10.0, plugin: tensorflow-directml-plugin==0.4.0.dev230202}
companions: [keras, numpy]

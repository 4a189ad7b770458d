# One model for each target against regressor chains, on 15 multi-target datasets.
name: regression
task: regression
datasets:
  - andro
  - slump
  - edm
  - atp7d
  - sf1
  - oes97
  - atp1d
  - jura
  - oes10
  - osales
  - enb
  - wq
  - sf2
  - scpf
  - scm20d
methods: [st, rc, prc, erc]
k: [2, 4]
folds: 5
alpha: 0.05
baseline: ST

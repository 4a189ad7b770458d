# The regression run. The window schedule gives the same models on any machine, so
# `pcc compare` can hold the results to tests/baseline/.
name: ci
datasets: [emotions, birds, genbase, medical, cal500, stackex_coffee]
methods:
  - br
  - cc
  - {method: cc, chain_on: truth}
  - {method: pcc, schedule: window}
k: [2, 4]
folds: 2
seeds: 2
convention: mulan
metrics: all

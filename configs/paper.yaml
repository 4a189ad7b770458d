# The study of Moyano, Gibaja, Ventura and Cano (2019), with its datasets from fewest rows to most.
name: paper
datasets:
  - stackex_coffee
  - cal500
  - emotions
  - birds
  - genbase
  - plantpseaac
  - medical
  - langlog
  - stackex_chess
  - enron
  - yeast
  - corel5k
  - reuters_k500
  - stackex_chemistry
  - bibtex
  - eukaryotepseaac
  - stackex_cooking
  - corel16k010
  - ohsumed
  - mediamill
methods: [br, cc, {method: pcc, schedule: eager}]
k: [2, 4, 8, 12]
folds: 5
split_seed: 0
seeds: 10
convention: mulan
learner: c45
backend: processes
keep_predictions: false
alpha: 0.01
claims: paper

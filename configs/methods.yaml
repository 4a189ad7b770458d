# Every classifier, on the paper's small and medium datasets (under 2,500 rows).
name: methods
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
methods:
  - br
  - cc
  - {method: cc, chain_on: truth, parallel: true}
  - pcc
  - ebr
  - ecc
  - epcc
  - lp
  - ps
  - eps
  - rakel
  - {method: rakel, disjoint: true}
  - homer
  - mlknn
  - clr
  - forest
  - blend
k: [2]
folds: 5
split_seed: 0
seeds: 1
alpha: 0.05

# Ours, and no part of the paper: a linear chain on the true labels with a beam of 10, on one worker
# and on two, beside the paper's CC and PCC-2. One seed, since its builds take far longer.
datasets: [
  stackex_coffee, cal500, emotions, birds, genbase, plantpseaac, medical, langlog,
  stackex_chess, enron, yeast, corel5k, reuters_k500, stackex_chemistry, bibtex,
  eukaryotepseaac, stackex_cooking, corel16k010, ohsumed, mediamill,
]
methods:
  - cc
  - {method: pcc, schedule: eager}
  - {method: cc, name: Beam, learner: linear, chain_on: truth, beam: 10}
  - {method: cc, name: Beam, learner: linear, chain_on: truth, beam: 10, parallel: true}
k: 2
folds: 5
seeds: 1
convention: mulan
keep_predictions: false

# The paper's study, with one more method: CC trained on the true labels, whose labels need not wait
# for each other. It was added after the first result of the paper's own study was seen.
datasets: [
  stackex_coffee, cal500, emotions, birds, genbase, plantpseaac, medical, langlog,
  stackex_chess, enron, yeast, corel5k, reuters_k500, stackex_chemistry, bibtex,
  eukaryotepseaac, stackex_cooking, corel16k010, ohsumed, mediamill,
]
methods: [br, cc, {method: cc, chain_on: truth}, {method: pcc, schedule: eager}]
k: [2, 4, 8, 12]
folds: 5
seeds: 10
convention: mulan
keep_predictions: false

# The paper's time claims under a learner whose cost is more like that of Weka's J48. It was added
# after the first result of the paper's own study was seen. Only its times are of interest: these
# trees are unpruned. We estimate six hours on two cores for the paper's 5 folds and 10 seeds.
datasets: [
  stackex_coffee, cal500, emotions, birds, genbase, plantpseaac, medical, langlog,
  stackex_chess, enron, yeast, corel5k, reuters_k500, stackex_chemistry, bibtex,
  eukaryotepseaac, stackex_cooking, corel16k010, ohsumed, mediamill,
]
methods: [cc, {method: pcc, schedule: eager}]
k: [2, 4, 8, 12]
folds: 2
seeds: 1
convention: mulan
learner:
  class: sklearn.tree.DecisionTreeClassifier
  params: {criterion: entropy, min_samples_leaf: 2}
keep_predictions: false
claims: paper

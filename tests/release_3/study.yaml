datasets:
- {path: rows.csv, labels: tags}
methods:
- {method: br, learner: linear, threshold: tuned, at_least_one: true}
- {method: cc, learner: linear, chain_on: truth, beam: 4}
- {method: cc, name: Parents, parents: 1, order: frequency, learner: {class: c45, params: {laplace: true}}}
- {method: ecc, members: 2, feature_share: 0.5, undersample: true}
- {method: lp, learner: linear}
- {method: rakel, sets: 3}
- homer
- clr
- mlknn
- {method: blend, of: [{method: forest, trees: 3}, pcc], threshold: per_label}
- {method: br, learner: naive_bayes}
- {class: sklearn.tree.DecisionTreeClassifier, name: Tree, params: {max_depth: 3}}
folds: 2

# Every method, at its defaults and with every option changed, under each kind of learner.
datasets: [generated-chain]
k: [2]
folds: 2
methods:
  - br
  - cc
  - pcc
  - ebr
  - ecc
  - epcc
  - lp
  - ps
  - eps
  - rakel
  - homer
  - {class: sklearn.tree.DecisionTreeClassifier}
  - {method: br, name: br2, parallel: true}
  - {method: cc, name: cc2, chain_on: truth, parallel: true}
  - {method: pcc, name: pcc2, chain_on: truth, schedule: window, k: 3}
  - {method: ebr, name: ebr2, members: 2, sample_share: 0.5, replacement: false, voting: hard, threshold: 0.25}
  - {method: ecc, name: ecc2, members: 2, sample_share: 1, threshold: 1, chain_on: truth, parallel: true}
  - {method: epcc, name: epcc2, members: 2, schedule: window, parallel: true, threshold: 0.5}
  - {method: ps, name: ps2, p: 1, strategy: B, b: 1}
  - {method: eps, name: eps2, members: 2, p: 1, voting: soft, threshold: 0.3}
  - {method: rakel, name: rakel2, set_size: 2, sets: 3, threshold: 0.4}
  - {method: rakel, name: rakel3, disjoint: true, parallel: true}
  - {method: homer, name: homer2, clusters: 2}
  - {method: cc, name: ordered, order: [1, 0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]}
  - {method: cc, name: twin}
  - {method: br, name: j48, learner: {class: J48, params: {prune: false, min_leaf: 3}}}
  - {method: br, name: bayes, learner: sklearn.naive_bayes.GaussianNB}
  - method: br
    name: weighted
    learner: {class: sklearn.tree.DecisionTreeClassifier, params: {class_weight: {0: 1, 1: 5}}}
  - {class: sklearn.tree.ExtraTreeClassifier, params: {max_depth: 2}}

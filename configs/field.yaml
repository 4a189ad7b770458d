# The field's standard methods, on 30 pinned multi-label datasets of up to 8,000 rows.
# The folds, the forest and the grid are small, so that it runs in minutes. See docs/methods.md.
name: field
datasets:
  - flags
  - viruspseaac
  - virusgo
  - stackex_coffee
  - 3sources_reuters1000
  - 3sources_bbc1000
  - foodtruck
  - cal500
  - gpositivepseaac
  - gpositivego
  - chd_49
  - emotions
  - birds
  - genbase
  - plantpseaac
  - medical
  - water_quality
  - gnegativepseaac
  - gnegativego
  - langlog
  - stackex_chess
  - enron
  - scene
  - yeast
  - slashdot
  - corel5k
  - reuters_k500
  - stackex_chemistry
  - bibtex
  - eukaryotego
methods:
  - {method: br, threshold: pcut}
  - {method: cc, threshold: pcut}
  - {method: pcc, threshold: pcut}
  - {method: ebr, threshold: pcut}
  - {method: ecc, threshold: pcut}
  - {method: epcc, threshold: pcut}
  - {method: lp, threshold: pcut}
  - {method: ps, threshold: pcut}
  - {method: eps, threshold: pcut}
  - {method: rakel, threshold: pcut}
  - {method: homer, threshold: pcut}
  - {method: mlknn, threshold: pcut}
  - {method: clr, threshold: pcut}
  - {method: forest, trees: 50, threshold: pcut}
  - {method: br, learner: naive_bayes, threshold: pcut}
  - method: br
    learner: logistic
    tune: {learner.C: [0.01, 0.3, 10]}
    tune_folds: 2
    threshold: pcut
  - {method: br, learner: linear, threshold: pcut}
  - {method: ecc, undersample: true, threshold: pcut}
  - {method: blend, threshold: pcut}
  # It predicts the most probable label set, which a threshold would break up.
  - {method: cc, name: Beam, learner: linear, chain_on: truth, beam: 10}
k: 2
folds: 3
timeout: 60
metrics: [hamming_loss, subset_accuracy, example_f1, micro_f1, macro_f1, ranking_loss,
          one_error, average_precision]
keep_predictions: false
alpha: 0.05
baseline: BR

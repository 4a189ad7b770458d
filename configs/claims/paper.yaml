# The claims of Moyano et al. (2019), each with the rule that decides it.
# Rules and tolerances were fixed before any run on the paper's datasets; docs/statistics.md
# explains them. Values and tolerances are in per cent, and tolerances are two-sided.
# The `central` claims are the paper's thesis, and lead the summary.
source: Moyano, Gibaja, Ventura and Cano (2019), Speeding Up Classifier Chains in Multi-label Classification
alpha: 0.01
posthoc: shaffer
baseline: CC
folds: 5
seeds: 10
datasets: [
  stackex_coffee, cal500, emotions, birds, genbase, plantpseaac, medical, langlog,
  stackex_chess, enron, yeast, corel5k, reuters_k500, stackex_chemistry, bibtex,
  eukaryotepseaac, stackex_cooking, corel16k010, ohsumed, mediamill,
]

claims:
  - topic: Run time
    says: Building is nearly all of CC's time
    paper: about 98%
    measures: [build_s]
    rule: {kind: build_share, value: 98, tolerance: 2}
  - topic: Run time
    says: PCC-2 cuts CC's build time
    central: true
    paper: by about 47%
    measures: [build_s]
    rule: {kind: reduction, method: PCC-2, value: 47, tolerance: 5}
  - topic: Run time
    says: PCC-4 cuts CC's build time
    paper: by about 70%
    measures: [build_s]
    rule: {kind: reduction, method: PCC-4, value: 70, tolerance: 5}
  - topic: Run time
    says: PCC-8 cuts CC's build time
    paper: by about 80%
    measures: [build_s]
    rule: {kind: reduction, method: PCC-8, value: 80, tolerance: 5}
  - topic: Run time
    says: PCC-12 cuts CC's build time
    paper: by about 82%
    measures: [build_s]
    rule: {kind: reduction, method: PCC-12, value: 82, tolerance: 5}
  - topic: Run time
    says: Total times differ
    paper: p = 3.33e-16
    measures: [total_s]
    rule: {kind: friedman, methods: &chains [CC, PCC-2, PCC-4, PCC-8, PCC-12], rejects: true}
  - topic: Run time
    says: Build times differ
    paper: p = 4.44e-16
    measures: [build_s]
    rule: {kind: friedman, methods: *chains, rejects: true}
  - topic: Run time
    says: PCC is faster than CC from k = 4, in build and total time
    central: true
    paper: PCC-4, PCC-8, PCC-12 beat CC; PCC-2 does not
    measures: [build_s, total_s]
    rule:
      kind: pairs
      methods: *chains
      among: [[CC, PCC-2], [CC, PCC-4], [CC, PCC-8], [CC, PCC-12]]
      wins: [[PCC-4, CC], [PCC-8, CC], [PCC-12, CC]]

  - topic: Tests on the metrics
    says: No PCC differs from CC in any of the five metrics
    central: true
    paper: no pair differs
    measures: [hamming_loss, subset_accuracy, example_f1, micro_f1, macro_f1]
    rule:
      kind: pairs
      methods: &all [BR, CC, PCC-2, PCC-4, PCC-8, PCC-12]
      among: [[CC, PCC-2], [CC, PCC-4], [CC, PCC-8], [CC, PCC-12]]
      wins: []
  - topic: Tests on the metrics
    says: The methods do not differ in Hamming loss
    paper: p = 0.032
    measures: [hamming_loss]
    rule: {kind: friedman, methods: *all, rejects: false}
  - topic: Tests on the metrics
    says: The methods do not differ in example-based F
    paper: p = 0.104
    measures: [example_f1]
    rule: {kind: friedman, methods: *all, rejects: false}
  - topic: Tests on the metrics
    says: The methods do not differ in micro F
    paper: p = 0.134
    measures: [micro_f1]
    rule: {kind: friedman, methods: *all, rejects: false}
  - topic: Tests on the metrics
    says: The methods differ in subset accuracy
    paper: p = 0.00735
    measures: [subset_accuracy]
    rule: {kind: friedman, methods: *all, rejects: true}
  - topic: Tests on the metrics
    says: The methods differ in macro F
    paper: p = 0.00804
    measures: [macro_f1]
    rule: {kind: friedman, methods: *all, rejects: true}
  - topic: Tests on the metrics
    says: No single pair differs in subset accuracy
    paper: no pair differs
    measures: [subset_accuracy]
    rule: {kind: pairs, methods: *all, wins: []}
  - topic: Tests on the metrics
    says: In macro F, BR beats two of the PCCs and no other pair differs
    paper: BR beats PCC-2, PCC-12
    measures: [macro_f1]
    rule: {kind: pairs, methods: *all, wins: [[BR, PCC-2], [BR, PCC-12]]}

  - topic: Variation against CC
    says: Hamming loss has a median variation near 0 for every k
    paper: near 0
    measures: [hamming_loss]
    rule: &near_zero
      {kind: variation, of: median, methods: &pccs [PCC-2, PCC-4, PCC-8, PCC-12], value: 0, tolerance: 1}
  - topic: Variation against CC
    says: Hamming loss is better on average for every k
    paper: mean above 0
    measures: [hamming_loss]
    rule: {kind: signs, above: *pccs}
  - topic: Variation against CC
    says: Subset accuracy falls as k grows
    paper: mean falls
    measures: [subset_accuracy]
    rule: {kind: falls, methods: *pccs}
  - topic: Variation against CC
    says: Subset accuracy is lower at k = 12
    paper: about −8%
    measures: [subset_accuracy]
    rule: {kind: variation, of: mean, methods: [PCC-12], value: -8, tolerance: 3}
  - topic: Variation against CC
    says: Example-based F has a median variation near 0 for every k
    paper: near 0
    measures: [example_f1]
    rule: *near_zero
  - topic: Variation against CC
    says: Micro F has a median variation near 0 for every k
    paper: near 0
    measures: [micro_f1]
    rule: *near_zero
  - topic: Variation against CC
    says: Macro F has a median variation near 0 for every k
    paper: near 0
    measures: [macro_f1]
    rule: *near_zero
  # The claim does not say where "high k" begins, so only the two ends are judged.
  - topic: Variation against CC
    says: Example-based F is better on average at low k, but not at high k
    paper: mean above 0, but not at high k
    measures: [example_f1]
    rule: {kind: signs, above: [PCC-2], not_above: [PCC-12]}
  - topic: Variation against CC
    says: Micro F is mostly better on average
    paper: mean mostly above 0
    measures: [micro_f1]
    rule: &mostly_above {kind: signs, above: *pccs, exceptions: 1}
  - topic: Variation against CC
    says: Macro F is mostly better on average
    paper: mean mostly above 0
    measures: [macro_f1]
    rule: *mostly_above

datasets:
  - {path: tickets.csv, labels: tags, text: [body], ignore: [id]}
methods:
  - br
  - cc
  - {method: cc, learner: logistic, threshold: tuned}

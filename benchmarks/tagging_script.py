"""What people write in place of `pcc fit`: TF-IDF, a linear SVM for each tag, one tuned threshold.

python tagging_script.py words|characters TRAIN TEST OUT
"""

import sys
import warnings

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC


def main(terms: str, train_file: str, test_file: str, out: str) -> None:
    warnings.simplefilter("ignore")  # of tags that the rows at hand lack
    train, test = (pd.read_csv(file, keep_default_na=False) for file in (train_file, test_file))
    tags = train["tags"].str.get_dummies(";")
    features = [TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)]
    if terms == "characters":
        features.append(TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True))
    model = make_pipeline(make_union(*features), OneVsRestClassifier(LinearSVC(C=0.5)))
    texts, held, Y, truth = train_test_split(train["text"], tags, test_size=0.2, random_state=0)
    seen = Y.any()  # a tag that is never seen would get the margin 0, above the threshold
    margins = model.fit(texts, Y.loc[:, seen]).decision_function(held)
    threshold = max(
        np.arange(-1, 0.5, 0.05),
        key=lambda at: f1_score(truth.loc[:, seen], margins > at, average="micro"),
    )
    margins = model.fit(train["text"], tags).decision_function(test["text"])
    pd.DataFrame(margins > threshold, columns=tags.columns).astype(int).to_csv(out, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""From a CSV file, to an evaluated model, to a running daemon.

    python examples/from_csv.py reviews.csv                      # the daemon reads a pipe
    python examples/from_csv.py reviews.csv --config kafka.yaml  # the daemon serves a topic

The file needs the columns `text` and `label`. This needs pandas, and writes model.sieve.
Editors open the `# %%` cells as a notebook.
"""

# %% Read the file, and hold a quarter of it back.
import json
import os
import subprocess
import sys

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import termsieve

path, *daemon_options = sys.argv[1:]
table = pd.read_csv(path, dtype=str, keep_default_na=False).query("label != ''")
train, test = train_test_split(table, random_state=0)

# %% Choose the settings on the training part alone.
search = GridSearchCV(
    make_pipeline(termsieve.SieveVectorizer(), MultinomialNB()),
    {"sievevectorizer__phrases": [False, True], "sievevectorizer__stoplist": ["fused", "chi2"]},
    cv=3,
).fit(train.text, train.label)
print("chosen:", search.best_params_)

# %% Score it on the part held back, beside plain TF-IDF.
baseline = make_pipeline(TfidfVectorizer(), MultinomialNB()).fit(train.text, train.label)
print(f"termsieve accuracy: {search.score(test.text, test.label):.3f}")
print(f"TF-IDF accuracy: {baseline.score(test.text, test.label):.3f}")

# %% Save the model that was scored.
snapshot = search.best_estimator_[0].snapshot
print("stopped first:", *snapshot.stoplist()[:10])
termsieve.save(snapshot, "model.sieve")

# %% The daemon, given that model, emits the features that it gives here.
command = ["termsieve", "run", "--model", "model.sieve"]
text = test.text.iloc[0]
answer = subprocess.check_output(command, input=json.dumps({"text": text}), encoding="utf-8")
assert json.loads(answer)["features"] == termsieve.Sieve(model=snapshot).transform_one(text)
print("daemon:", answer, end="", flush=True)

# %% Hand over to the daemon, which serves the topic until it is stopped.
if daemon_options:
    os.execvp("termsieve", command + daemon_options)

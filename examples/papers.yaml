# The two papers as published: the hyperplane stoplist at 90%, then the weight surface.
#
#   termsieve run --config examples/papers.yaml --set kafka.brokers=HOST:PORT
#
# With --set kafka=null, the same settings run on files.
kafka:
  brokers: 127.0.0.1:9092
  input: documents
  output: documents.features

stoplist:
  method: hyperplane
  fraction: 0.9
  # The papers keep every word. Snapshots then hold words seen only once, which may be secrets.
  min_documents: 1

weights:
  method: surface

# Train on the whole window, as the paper trains on its whole corpus. This takes minutes.
skipgram:
  tokens: 32000000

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

# Skip-gram trains on a sample of a long stream. For five passes over every word, as in the paper,
# add --set skipgram.share=5, which takes about fifty times as long.

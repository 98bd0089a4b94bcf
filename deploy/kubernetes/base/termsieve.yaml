kafka:
  brokers: kafka:9092
  input: documents
  output: documents.features
  # With a Secret named termsieve that has the key `password`:
  # security:
  #   protocol: sasl_ssl
  #   username: termsieve
  #   password_file: /etc/termsieve-secrets/password

kafka:
  brokers: 127.0.0.1:9092
  input: documents
  output: documents.features
  # With the password in /etc/credstore/termsieve.password:
  # security:
  #   protocol: sasl_ssl
  #   username: termsieve
  #   password_file: /run/credentials/termsieve.service/termsieve.password

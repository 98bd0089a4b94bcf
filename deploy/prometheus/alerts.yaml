# A pipeline is the replicas of one job, in one namespace where there are namespaces.
# `critical` means that documents are not reaching the classifiers. A `warning` can wait for morning.
groups:
  - name: termsieve
    rules:
      - alert: TermsieveAbsent
        expr: absent(up{job=~"termsieve.*"})
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Prometheus knows of no termsieve replica.
          runbook: docs/runbook.md#termsieveabsent

      - alert: TermsieveNotFiltering
        expr: |
          count by (namespace, job) (up{job=~"termsieve.*"})
          unless count by (namespace, job) (
            termsieve_ready == 1 and on (job, instance) termsieve_role_info{role!="learn"}
          )
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No filter is running and in touch with Kafka.
          runbook: docs/runbook.md#termsievenotfiltering

      - alert: TermsieveFallingBehind
        expr: |
          sum by (namespace, job) (termsieve_lag_records)
            > 600 * sum by (namespace, job) (rate(termsieve_records_in_total[5m]))
          and sum by (namespace, job) (termsieve_lag_records)
            >= sum by (namespace, job) (termsieve_lag_records offset 10m)
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: The backlog is over ten minutes of work, and is not shrinking.
          runbook: docs/runbook.md#termsievefallingbehind

      - alert: TermsieveInputAboutToExpire
        expr: max by (namespace, job) (termsieve_retention_used_ratio) > 0.5
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Unfiltered input has used over half of its topic's retention.
          runbook: docs/runbook.md#termsieveinputabouttoexpire

      # A replica that starts after an outage counts the loss before it is first scraped.
      - alert: TermsieveRecordsExpired
        expr: |
          increase(termsieve_records_expired_total[1h]) > 0
          or (termsieve_records_expired_total > 0 unless termsieve_records_expired_total offset 1h)
        labels: {severity: critical}
        annotations:
          summary: Kafka deleted input before it was filtered.
          runbook: docs/runbook.md#termsieverecordsexpired

      - alert: TermsieveMostRecordsRejected
        expr: |
          sum by (namespace, job) (rate(termsieve_records_rejected_total[10m]))
            > 0.5 * sum by (namespace, job) (rate(termsieve_records_in_total[10m]))
          and sum by (namespace, job) (increase(termsieve_records_rejected_total[10m])) > 20
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Most records are going to the dead-letter topic.
          runbook: docs/runbook.md#termsievemostrecordsrejected

      - alert: TermsieveRecordsRejected
        expr: |
          sum by (namespace, job, reason) (rate(termsieve_records_rejected_total[10m]))
            > on (namespace, job) group_left
          0.01 * sum by (namespace, job) (rate(termsieve_records_in_total[10m]))
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of records are rejected as {{ $labels.reason }}.
          runbook: docs/runbook.md#termsieverecordsrejected

      - alert: TermsieveUnfiltered
        expr: |
          sum by (namespace, job) (rate(termsieve_records_warming_total[10m]))
            > 0.5 * sum by (namespace, job) (rate(termsieve_records_out_total[10m]))
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Most documents pass with no model.
          runbook: docs/runbook.md#termsieveunfiltered

      - alert: TermsieveEmptyOutput
        expr: |
          sum by (namespace, job) (rate(termsieve_records_empty_total[10m]))
            > 0.5 * sum by (namespace, job) (rate(termsieve_records_out_total[10m]))
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Most documents come out with no term left.
          runbook: docs/runbook.md#termsieveemptyoutput

      # The mean over the classifiers. Add classifier="…" to both sides to watch only yours.
      - alert: TermsieveNoBetterThanBaseline
        expr: |
          avg by (namespace, job) (avg_over_time(termsieve_accuracy_ratio{features="emitted"}[1h]))
            <= avg by (namespace, job) (avg_over_time(termsieve_accuracy_ratio{features="baseline"}[1h]))
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Classifiers do no better on the filtered features than on the baseline.
          runbook: docs/runbook.md#termsievenobetterthanbaseline

      - alert: TermsieveLabelsUnmatched
        expr: |
          sum by (namespace, job) (rate(termsieve_label_joins_total{outcome="unmatched"}[30m]))
            > 0.1 * sum by (namespace, job) (rate(termsieve_label_joins_total{outcome!="expired"}[30m]))
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of the labels find no document.
          runbook: docs/runbook.md#termsievelabelsunmatched

      - alert: TermsieveExamplesLost
        expr: |
          increase(termsieve_examples_refused_total[1h]) > 0
          or (increase(termsieve_learner_skipped_records_total[1h]) > 0 and termsieve_examples_written_total > 0)
        labels: {severity: warning}
        annotations:
          summary: Some labelled documents gave no training example.
          runbook: docs/runbook.md#termsieveexampleslost

      - alert: TermsieveThrottled
        expr: rate(termsieve_kafka_throttled_seconds_total[10m]) > 0.25
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A broker's {{ $labels.side }} quota holds a replica back for over a quarter of the time.
          runbook: docs/runbook.md#termsievethrottled

      - alert: TermsieveNoLearner
        expr: |
          max by (namespace, job) (termsieve_learner) == 0
          and min by (namespace, job) (termsieve_model_pinned) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No replica is learning.
          runbook: docs/runbook.md#termsievenolearner

      - alert: TermsieveModelStale
        expr: |
          termsieve_model_age_seconds > 3600
          and termsieve_model_pinned == 0
          and rate(termsieve_records_out_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Documents are flowing through a model that is over an hour old.
          runbook: docs/runbook.md#termsievemodelstale

      - alert: TermsieveRefreshBlocked
        expr: termsieve_refresh_blocked == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The window cannot support a model ({{ $labels.reason }}).
          runbook: docs/runbook.md#termsieverefreshblocked

      - alert: TermsieveLearnerOverloaded
        expr: |
          rate(termsieve_learner_skipped_records_total[10m]) > 0
          or (termsieve_learner_lag_records > 1e6 and deriv(termsieve_learner_lag_records[10m]) > 0)
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The learner has been skipping records, or falling behind, for an hour.
          runbook: docs/runbook.md#termsievelearneroverloaded

      - alert: TermsieveRetentionTooShort
        expr: termsieve_retention_gap_records > 0.1 * termsieve_window_documents
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Kafka has deleted over a tenth of the window, so a new learner could not recount it.
          runbook: docs/runbook.md#termsieveretentiontooshort

      - alert: TermsieveRestarting
        expr: changes(process_start_time_seconds{job=~"termsieve.*"}[30m]) > 3
        labels: {severity: warning}
        annotations:
          summary: A replica keeps restarting.
          runbook: docs/runbook.md#termsieverestarting

      - alert: TermsieveReloadRefused
        expr: termsieve_config_reload_successful == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The configuration on disk is invalid, so a restart would fail.
          runbook: docs/runbook.md#termsievereloadrefused

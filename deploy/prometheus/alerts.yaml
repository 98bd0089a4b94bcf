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
        expr: rate(termsieve_learner_skipped_records_total[10m]) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The learner has been skipping records for an hour.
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

# promtool test rules alerts.test.yaml
# Each case lists every alert that fires, so an empty list asserts silence.
rule_files: [alerts.yaml]

tests:
  - name: no target at all
    interval: 1m
    input_series: []
    promql_expr_test:
      - expr: &firing count by (alertname, severity) (ALERTS{alertstate="firing"})
        eval_time: 11m
        exp_samples:
          - {labels: '{alertname="TermsieveAbsent", severity="critical"}', value: 1}

  - name: an idle stream with an old model and a dead spare is no trouble
    interval: 1m
    input_series:
      - &up {series: 'up{job="termsieve", instance="a"}', values: 1x120}
      - &role {series: 'termsieve_role_info{job="termsieve", instance="a", role="all"}', values: 1x120}
      - &ready {series: 'termsieve_ready{job="termsieve", instance="a"}', values: 1x120}
      - &unpinned {series: 'termsieve_model_pinned{job="termsieve", instance="a"}', values: 0+0x120}
      - &old {series: 'termsieve_model_age_seconds{job="termsieve", instance="a"}', values: 9000+60x120}
      - {series: 'up{job="termsieve", instance="b"}', values: 0+0x120}
      - {series: 'termsieve_learner{job="termsieve", instance="a"}', values: 1x120}
      - {series: 'termsieve_lag_records{job="termsieve", instance="a"}', values: 0+0x120}
      - {series: 'termsieve_records_in_total{job="termsieve", instance="a"}', values: 50x120}
      - {series: 'termsieve_records_out_total{job="termsieve", instance="a"}', values: 50x120}
    promql_expr_test:
      - {expr: *firing, eval_time: 2h, exp_samples: []}

  - name: Kafka away for three minutes, and then for good; a ready learner does not hide it
    interval: 1m
    input_series:
      - *up
      - *role
      - {series: 'termsieve_ready{job="termsieve", instance="a"}', values: 1 0 0 0 1x10 0+0x20}
      - {series: 'termsieve_ready{job="termsieve", instance="b"}', values: 1x40}
      - {series: 'termsieve_role_info{job="termsieve", instance="b", role="learn"}', values: 1x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 3m, exp_samples: []}
      - expr: *firing
        eval_time: 25m
        exp_samples: &not-filtering
          - {labels: '{alertname="TermsieveNotFiltering", severity="critical"}', value: 1}

  - name: every replica is down
    interval: 1m
    input_series:
      - {series: 'up{job="termsieve", instance="a"}', values: 0+0x10}
    promql_expr_test:
      - {expr: *firing, eval_time: 6m, exp_samples: *not-filtering}

  - name: a large backlog pages only once it stops shrinking
    interval: 1m
    input_series:
      - *up
      - *role
      - *ready
      - &in {series: 'termsieve_records_in_total{job="termsieve", instance="a"}', values: 0+6000x120}
      - series: termsieve_lag_records{job="termsieve", instance="a"}
        values: 900000-3000x60 720000+3000x60
    promql_expr_test:
      - {expr: *firing, eval_time: 1h, exp_samples: []}
      - expr: *firing
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="TermsieveFallingBehind", severity="critical"}', value: 1}

  - name: a few rejections, then some, then nearly all
    interval: 1m
    input_series:
      - *up
      - *role
      - *ready
      - *in
      - series: termsieve_records_rejected_total{job="termsieve", instance="a", reason="unreadable"}
        values: 0+6x40 540+300x40 18000+5900x38
    promql_expr_test:
      - {expr: *firing, eval_time: 40m, exp_samples: []}
      - expr: *firing
        eval_time: 80m
        exp_samples:
          - &some {labels: '{alertname="TermsieveRecordsRejected", severity="warning"}', value: 1}
      - expr: *firing
        eval_time: 105m
        exp_samples:
          - *some
          - {labels: '{alertname="TermsieveMostRecordsRejected", severity="critical"}', value: 1}
    alert_rule_test:
      - alertname: TermsieveRecordsRejected
        eval_time: 80m
        exp_alerts:
          - exp_labels: {job: termsieve, reason: unreadable, severity: warning}
            exp_annotations:
              summary: Over 1% of records are rejected as unreadable.
              runbook: docs/runbook.md#termsieverecordsrejected

  - name: a trickle of bad records on a quiet stream pages nobody
    interval: 1m
    input_series:
      - *up
      - *role
      - *ready
      - {series: 'termsieve_records_in_total{job="termsieve", instance="a"}', values: 0+1x30}
      - series: termsieve_records_rejected_total{job="termsieve", instance="a", reason="unreadable"}
        values: 0+1x30
    promql_expr_test:
      - {expr: *firing, eval_time: 25m, exp_samples: []}

  - name: no labels, so no first model
    interval: 1m
    input_series:
      - *up
      - *role
      - *ready
      - &out {series: 'termsieve_records_out_total{job="termsieve", instance="a"}', values: 0+6000x120}
      - {series: 'termsieve_records_warming_total{job="termsieve", instance="a"}', values: 0+6000x60}
      - {series: 'termsieve_refresh_blocked{job="termsieve", instance="a", reason="no_labels"}', values: 1x60}
      - {series: 'termsieve_refresh_blocked{job="termsieve", instance="a", reason="one_class"}', values: 0+0x60}
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: []}
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="TermsieveUnfiltered", severity="warning"}', value: 1}
          - {labels: '{alertname="TermsieveRefreshBlocked", severity="warning"}', value: 1}

  - name: no learner, and documents flow through its last model
    interval: 1m
    input_series:
      - *up
      - *role
      - *ready
      - *out
      - *old
      - *unpinned
      - &spare {series: 'termsieve_learner{job="termsieve", instance="a"}', values: 0+0x60}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="TermsieveNoLearner", severity="warning"}', value: 1}
          - {labels: '{alertname="TermsieveModelStale", severity="warning"}', value: 1}

  - name: a rollback needs neither a learner nor a new model
    interval: 1m
    input_series:
      - *up
      - *role
      - *ready
      - *out
      - *old
      - *spare
      - {series: 'termsieve_model_pinned{job="termsieve", instance="a"}', values: 1x60}
    promql_expr_test:
      - {expr: *firing, eval_time: 1h, exp_samples: []}

  - name: slow troubles, none of which fires at first
    interval: 1m
    input_series:
      - *up
      - *role
      - *ready
      - *out
      - {series: 'termsieve_records_empty_total{job="termsieve", instance="a"}', values: 0+5000x80}
      - {series: 'termsieve_learner_skipped_records_total{job="termsieve", instance="a"}', values: 0+90x80}
      - {series: 'termsieve_window_documents{job="termsieve", instance="a"}', values: 50000x80}
      - {series: 'termsieve_retention_gap_records{job="termsieve", instance="a"}', values: 9000x80}
      - {series: 'termsieve_config_reload_successful{job="termsieve", instance="a"}', values: 0+0x80}
      - {series: 'process_start_time_seconds{job="termsieve", instance="a"}', values: 0 1x60 2+1x20}
    promql_expr_test:
      - {expr: *firing, eval_time: 9m, exp_samples: []}
      - expr: *firing
        eval_time: 75m
        exp_samples:
          - {labels: '{alertname="TermsieveEmptyOutput", severity="warning"}', value: 1}
          - {labels: '{alertname="TermsieveLearnerOverloaded", severity="warning"}', value: 1}
          - {labels: '{alertname="TermsieveRetentionTooShort", severity="warning"}', value: 1}
          - {labels: '{alertname="TermsieveRestarting", severity="warning"}', value: 1}
          - {labels: '{alertname="TermsieveReloadRefused", severity="warning"}', value: 1}

  - name: retention draws near, and then passes a running filter
    interval: 1m
    input_series:
      - *up
      - *role
      - *ready
      - {series: 'termsieve_retention_used_ratio{job="termsieve", instance="a"}', values: 0.3x20 0.9x20 0+0x80}
      - {series: 'termsieve_records_expired_total{job="termsieve", instance="a"}', values: 0+0x44 15000x80}
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: []}
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="TermsieveInputAboutToExpire", severity="critical"}', value: 1}
      - expr: *firing
        eval_time: 100m
        exp_samples: &expired
          - {labels: '{alertname="TermsieveRecordsExpired", severity="critical"}', value: 1}
      - {expr: *firing, eval_time: 2h, exp_samples: []}

  - name: a new replica finds the loss before its first scrape
    interval: 1m
    input_series:
      - *up
      - *role
      - *ready
      - {series: 'termsieve_records_expired_total{job="termsieve", instance="a"}', values: 15000x120}
    promql_expr_test:
      - {expr: *firing, eval_time: 2m, exp_samples: *expired}
      - {expr: *firing, eval_time: 2h, exp_samples: []}

  - name: a gain that goes, labels that stop matching, a quota that begins to bite, lost examples
    interval: 2m
    input_series:
      - *up
      - *role
      - *ready
      - {series: 'termsieve_accuracy_ratio{job="termsieve", classifier="softmax", features="emitted"}', values: 0.85x40 0.79x80}
      - {series: 'termsieve_accuracy_ratio{job="termsieve", classifier="softmax", features="baseline"}', values: 0.8x120}
      - {series: 'termsieve_label_joins_total{job="termsieve", outcome="matched"}', values: 0+100x120}
      - {series: 'termsieve_label_joins_total{job="termsieve", outcome="expired"}', values: 0+9000x120}
      - {series: 'termsieve_label_joins_total{job="termsieve", outcome="unmatched"}', values: 0+1x40 40+50x80}
      - {series: 'termsieve_kafka_throttled_seconds_total{job="termsieve", side="read"}', values: 0+5x40 200+90x80}
      - {series: 'termsieve_examples_refused_total{job="termsieve"}', values: 0+0x100 1x20}
      - {series: 'termsieve_learner_lag_records{job="termsieve"}', values: 5000000-100000x40 1000000+50000x80}
    promql_expr_test:
      - {expr: *firing, eval_time: 80m, exp_samples: []}
      - expr: *firing
        eval_time: 230m
        exp_samples:
          - {labels: '{alertname="TermsieveNoBetterThanBaseline", severity="warning"}', value: 1}
          - {labels: '{alertname="TermsieveLabelsUnmatched", severity="warning"}', value: 1}
          - {labels: '{alertname="TermsieveThrottled", severity="warning"}', value: 1}
          - {labels: '{alertname="TermsieveExamplesLost", severity="warning"}', value: 1}
          - {labels: '{alertname="TermsieveLearnerOverloaded", severity="warning"}', value: 1}

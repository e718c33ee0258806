# Prometheus rules for a scrape job named bole.
groups:
  - name: bole
    rules:
      - alert: BoleNodeDown
        expr: up{job="bole"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
      - alert: BolePeerUnreachable
        expr: bole_peer_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reach node {{ $labels.peer }}; its log says why."
      - alert: BoleShardNotReady
        expr: bole_shard_state{state="ready"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Shard {{ $labels.shard }} of {{ $labels.collection }} on {{ $labels.instance }} is behind or loading; /v1/cluster says why."
      - alert: BoleRequestsFail
        expr: >
          sum by (instance) (rate(bole_request_duration_seconds_count{status=~"5..", route!="/readyz"}[5m]))
          > 0.01 * sum by (instance) (rate(bole_request_duration_seconds_count[5m]))
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "More than 1% of the requests to {{ $labels.instance }} fail."
      - alert: BoleOverloaded
        expr: sum by (instance, lane) (rate(bole_refusals_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps refusing {{ $labels.lane }}."
      - alert: BoleSearchesSlow
        expr: >
          histogram_quantile(0.99, sum by (instance, le)
          (rate(bole_request_duration_seconds_bucket{route="/v1/collections/:name/search", status="200"}[5m]))) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One search in a hundred on {{ $labels.instance }} takes over half a second."
      - alert: BoleDiskLow
        expr: bole_disk_free_bytes < 2 * 1024 ^ 3
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has under 2 GiB of disk left, and will soon take no changes."

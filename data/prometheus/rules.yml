# For the overview set. Counts are added before they are divided, so a busy host weighs more.
groups:
  - name: pmutop
    rules:
      - record: instance:pmutop_instructions_per_cycle:ratio_rate5m
        expr: |
          sum by (instance) (rate(pmutop_instructions_total[5m]))
          / (sum by (instance) (rate(pmutop_cycles_total[5m])) > 0)
      - record: name:pmutop_instructions_per_cycle:ratio_rate5m
        expr: |
          sum by (name) (rate(pmutop_instructions_total[5m]))
          / (sum by (name) (rate(pmutop_cycles_total[5m])) > 0)
      # The generic cache events count another level on each vendor's CPUs, so these go by CPU.
      - record: cpu_name:pmutop_cache_misses_per_reference:ratio_rate5m
        expr: |
          sum by (cpu, name) (
            rate(pmutop_cache_misses_total[5m]) * on (instance) group_left (cpu) pmutop_info)
          / (sum by (cpu, name) (
            rate(pmutop_cache_references_total[5m]) * on (instance) group_left (cpu) pmutop_info) > 0)
      - record: name:pmutop_branch_misses_per_branch:ratio_rate5m
        expr: |
          sum by (name) (rate(pmutop_branch_misses_total[5m]))
          / (sum by (name) (rate(pmutop_branches_total[5m])) > 0)
      - alert: PmutopServiceSlowerOnOneHost
        expr: |
          sum by (instance, name) (rate(pmutop_instructions_total[5m]))
          / (sum by (instance, name) (rate(pmutop_cycles_total[5m])) > 1e8)
          < on (name) group_left 0.5 * name:pmutop_instructions_per_cycle:ratio_rate5m
        for: 30m
        annotations:
          summary: "{{ $labels.name }} on {{ $labels.instance }} has half the fleet's IPC"
      - alert: PmutopPoorCoverage
        expr: |
          sum by (instance) (rate(pmutop_covered_cpu_seconds_total[5m]))
          / sum by (instance) (rate(pmutop_cpu_seconds_total[5m])) < 0.25
        for: 30m
        annotations:
          summary: "Counts on {{ $labels.instance }} are mostly estimates"
      - alert: PmutopStale
        expr: time() - pmutop_last_tick_timestamp_seconds > 300
        annotations:
          summary: "pmutop on {{ $labels.instance }} has stopped writing"

package dev.berth.kubernetes.internal.serve;

import io.prometheus.metrics.core.metrics.Counter;
import io.prometheus.metrics.core.metrics.Gauge;
import io.prometheus.metrics.core.metrics.Histogram;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.util.List;

/** One extender's Prometheus metrics. Thread-safe. */
public final class Metrics {
  public static final String CONTENT_TYPE = PrometheusTextFormatWriter.CONTENT_TYPE;

  private final PrometheusRegistry registry = new PrometheusRegistry();
  private final Histogram requests =
      seconds("berth_request_seconds", "Time to answer kube-scheduler, JSON included.", "verb");
  private final Counter badRequests = counter("berth_bad_requests", "Requests given a 4xx.");

  final Histogram dispatches = seconds("berth_dispatch_seconds", "Time to make due decisions.");
  final Counter binds = counter("berth_binds", "Bind calls.", "result");
  final Counter evictions = counter("berth_evictions", "Calls to the Eviction API.", "result");
  final Counter wakes = counter("berth_wakes", "Patches that made kube-scheduler ask again.");
  final Counter plansGivenUp = counter("berth_plans_given_up", "Plans not bound.", "cause");
  final Counter reloads = counter("berth_policy_reloads", "Changes to the policy.", "result");
  final Counter faults = counter("berth_faults", "Unexpected exceptions, which the log has.");
  final Gauge active = gauge("berth_active", "1 while leading and caught up.");
  final Gauge pods = gauge("berth_pods", "Pods that have not ended.", "state");
  final Gauge strandedGpus =
      gauge("berth_audit_stranded_gpus", "Cards that a finding strands.", "node", "resource");
  final Gauge queueGpus =
      gauge("berth_queue_gpus", "Cards that a queue holds or is guaranteed.", "queue", "kind");

  public void answered(String verb, long nanos) {
    requests.labelValues(verb).observe(nanos / 1e9);
  }

  public void refusedRequest() {
    badRequests.inc();
  }

  /** Counts and logs an exception that must not stop other work. */
  public void fault(String doing, RuntimeException e) {
    faults.inc();
    Log.LOG.log(Level.ERROR, "failed while " + doing, e);
  }

  synchronized byte[] scrape(Runnable measure) {
    active.set(0);
    List.of(pods, strandedGpus, queueGpus).forEach(Gauge::clear);
    measure.run();
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    try {
      PrometheusTextFormatWriter.create().write(text, registry.scrape());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toByteArray();
  }

  private Histogram seconds(String name, String help, String... labels) {
    return Histogram.builder()
        .name(name)
        .help(help)
        .labelNames(labels)
        .classicOnly()
        .classicExponentialUpperBounds(0.000125, 2, 17)
        .withoutExemplars()
        .register(registry);
  }

  private Counter counter(String name, String help, String... labels) {
    return Counter.builder()
        .name(name)
        .help(help)
        .labelNames(labels)
        .withoutExemplars()
        .register(registry);
  }

  private Gauge gauge(String name, String help, String... labels) {
    return Gauge.builder()
        .name(name)
        .help(help)
        .labelNames(labels)
        .withoutExemplars()
        .register(registry);
  }
}

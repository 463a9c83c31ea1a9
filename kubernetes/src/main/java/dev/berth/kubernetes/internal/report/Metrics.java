package dev.berth.kubernetes.internal.report;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.queue.QueueUsage;
import dev.berth.topology.Audit;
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
import java.util.Map;

/** One extender's Prometheus metrics. Thread-safe. */
public final class Metrics {
  public static final String CONTENT_TYPE = PrometheusTextFormatWriter.CONTENT_TYPE;

  private final PrometheusRegistry registry = new PrometheusRegistry();
  private final Histogram requests =
      seconds("berth_request_seconds", "Time to answer kube-scheduler, JSON included.", "verb");
  private final Counter badRequests = counter("berth_bad_requests", "Requests given a 4xx.");

  private final Histogram dispatches =
      seconds("berth_dispatch_seconds", "Time to make due decisions.");
  private final Counter binds = counter("berth_binds", "Bind calls.", "result");
  private final Counter evictions =
      counter("berth_evictions", "Calls to the Eviction API.", "result");
  private final Counter wakes =
      counter("berth_wakes", "Patches that made kube-scheduler ask again.");
  private final Counter plansGivenUp = counter("berth_plans_given_up", "Plans not bound.", "cause");
  private final Counter reloads =
      counter("berth_policy_reloads", "Changes to the policy.", "result");
  private final Counter faults =
      counter("berth_faults", "Unexpected exceptions, which the log has.");
  private final Gauge active = gauge("berth_active", "1 while leading and caught up.");
  private final Gauge pods = gauge("berth_pods", "Pods that have not ended.", "state");
  private final Gauge strandedGpus =
      gauge("berth_audit_stranded_gpus", "Cards that a finding strands.", "node", "resource");
  private final Gauge queueGpus =
      gauge("berth_queue_gpus", "Cards that a queue holds or is guaranteed.", "queue", "kind");

  public void answered(String verb, long nanos) {
    requests.labelValues(verb).observe(nanos / 1e9);
  }

  public void refusedRequest() {
    badRequests.inc();
  }

  public void dispatched(long nanos) {
    dispatches.observe(nanos / 1e9);
  }

  public void bindAnswered(String result) {
    binds.labelValues(result).inc();
  }

  public void evictionAnswered(String result) {
    evictions.labelValues(result).inc();
  }

  public void podRequeued() {
    wakes.inc();
  }

  public void planGivenUp(String cause) {
    plansGivenUp.labelValues(cause).inc();
  }

  public void policyReloaded(String result) {
    reloads.labelValues(result).inc();
  }

  /** Sets the leader's gauges, from within {@link #scrape}. */
  public void measured(Map<String, Integer> podsByState, Audit audit, List<QueueUsage> queues) {
    active.set(1);
    podsByState.forEach((state, count) -> pods.labelValues(state).set(count));
    for (Audit.Finding finding : audit.findings()) {
      strandedGpus
          .labelValues(finding.node(), finding.resource().name())
          .set(finding.strandedGpus());
    }
    for (QueueUsage queue : queues) {
      queueGpus.labelValues(queue.name(), "used").set(cards(queue.used()));
      queueGpus.labelValues(queue.name(), "guaranteed").set(cards(queue.guaranteed()));
    }
  }

  private static double cards(Resources resources) {
    return (double) resources.get(Resource.GPU) / Gpu.WHOLE;
  }

  /** Counts and logs an exception that must not stop other work. */
  public void fault(String doing, RuntimeException e) {
    faults.inc();
    Log.LOG.log(Level.ERROR, "failed while " + doing, e);
  }

  public synchronized byte[] scrape(Runnable measure) {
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
    Histogram.Builder buckets =
        Histogram.builder().classicOnly().classicExponentialUpperBounds(0.000125, 2, 17);
    return buckets.name(name).help(help).labelNames(labels).withoutExemplars().register(registry);
  }

  private Counter counter(String name, String help, String... labels) {
    Counter.Builder counter = Counter.builder().withoutExemplars();
    return counter.name(name).help(help).labelNames(labels).register(registry);
  }

  private Gauge gauge(String name, String help, String... labels) {
    Gauge.Builder gauge = Gauge.builder().withoutExemplars();
    return gauge.name(name).help(help).labelNames(labels).register(registry);
  }
}

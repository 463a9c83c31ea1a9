package dev.berth.simulator.replay;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.berth.core.decision.ReasonCode;
import dev.berth.core.plugin.NodeView;
import dev.berth.gang.model.Gang;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;

/** What one policy achieved. Immutable; every figure is worked out beforehand. */
public final class PolicyResult {
  private final String name;
  private final List<JobResult> jobs;
  private final List<JobResult> finished;
  private final List<JobResult> inWindow;
  private final Map<Metric, Double> figures = new EnumMap<>(Metric.class);
  private final Map<String, Waits> bySize;
  private final Map<String, Waits> byQueue;
  private final Map<String, Waits> byTenant;
  private final Map<String, Waits> byUser;
  private final Map<String, Double> fairShareReceived;
  private final Map<String, Double> locality;
  private final Map<ReasonCode, Double> reasons;
  private final Map<ReasonCode, String> reasonExamples;
  private final List<Double> allocated;
  private final List<Double> fragmented;
  private final List<Double> held;
  private final List<Double> backlog;
  private final List<NodeView> map;

  PolicyResult(Recording recording, ReplayInput input, long step, int steps) {
    long start = input.start();
    UsageMeter meter = recording.meter();
    name = recording.policy();
    jobs = recording.jobs();
    finished = jobs.stream().filter(job -> job.state() == JobResult.State.FINISHED).toList();
    inWindow = finished.stream().filter(job -> input.window().seesArrival(job.job())).toList();
    bySize = waitsBy(JobSize::of, size -> size.key);
    byQueue = waitsBy(Gang::queue, Function.identity());
    byTenant = waitsBy(gang -> gang.tenant().orElse(""), Function.identity());
    byUser = waitsBy(Gang::user, Function.identity());
    fairShareReceived = meter.shares().received();
    locality = recording.locality().shares();
    reasons = recording.reasons().shares();
    reasonExamples = recording.reasons().examples();
    allocated = meter.series(UsageMeter.Span::allocated, start, step, steps);
    fragmented = meter.series(UsageMeter.Span::fragmented, start, step, steps);
    held = meter.series(UsageMeter.Span::held, start, step, steps);
    backlog = meter.series(UsageMeter.Span::backlog, start, step, steps);
    map = recording.map();
    for (Metric metric : Metric.values()) {
      measure(metric, meter, input).ifPresent(value -> figures.put(metric, value));
    }
  }

  /** That of its {@link SimulatedPolicy}. */
  public String name() {
    return name;
  }

  /** Returns a figure in its stated unit, or nothing if the run gave no ground for it. */
  public OptionalDouble get(Metric metric) {
    Double value = figures.get(metric);
    return value == null ? OptionalDouble.empty() : OptionalDouble.of(value);
  }

  /** Every job, in order of arrival, and those that arrive together in the order given. */
  public List<JobResult> jobs() {
    return jobs;
  }

  /**
   * By a job's cards in all, under those of the keys {@code 0}, {@code <1}, {@code 1}, {@code 2-4},
   * {@code 5-8}, {@code 9-32} and {@code >32} that have finished jobs, in that order.
   */
  public Map<String, Waits> waitsBySize() {
    return bySize;
  }

  /** By the queue that a job names, whether or not the policy has it; empty for none. */
  public Map<String, Waits> waitsByQueue() {
    return byQueue;
  }

  /** By the tenant that a job names, whether or not the policy has it; empty for none. */
  public Map<String, Waits> waitsByTenant() {
    return byTenant;
  }

  /** By the user that a job names; empty for none. */
  public Map<String, Waits> waitsByUser() {
    return byUser;
  }

  /**
   * By queue, or by tenant for jobs without one: the percentage of its fair share of card time that
   * it held while jobs waited. Fair shares split the cards in use evenly, and give what one queue
   * does not ask for to the others. They know nothing of a policy's weights.
   */
  public Map<String, Double> fairShareReceived() {
    return fairShareReceived;
  }

  /**
   * For {@code node} and then each level: the percentage of the jobs that ended with several pods
   * whose pods were all in one such domain.
   */
  public Map<String, Double> locality() {
    return locality;
  }

  /**
   * Percent of all waiting time, by the cause that the dispatcher last reported for the job. The
   * largest comes first.
   */
  public Map<ReasonCode, Double> reasons() {
    return reasons;
  }

  /** Percent of the cards that pods hold, as a mean in each {@link SimulationResult#step}. */
  public List<Double> allocatedOverTime() {
    return allocated;
  }

  /** Like {@link #allocatedOverTime}, for the free cards of nodes that have cards in use. */
  public List<Double> fragmentedOverTime() {
    return fragmented;
  }

  /** Like {@link #allocatedOverTime}, for the idle cards that are reserved for a waiting job. */
  public List<Double> heldOverTime() {
    return held;
  }

  /** Like {@link #allocatedOverTime}, for the cards that waiting jobs ask for. It may pass 100. */
  public List<Double> backlogOverTime() {
    return backlog;
  }

  Optional<Waits> waits() {
    return finished.isEmpty() ? Optional.empty() : Optional.of(new Waits(finished));
  }

  Map<ReasonCode, String> reasonExamples() {
    return reasonExamples;
  }

  List<NodeView> map() {
    return map;
  }

  private <K extends Comparable<K>> Map<String, Waits> waitsBy(
      Function<Gang, K> group, Function<K, String> key) {
    Map<String, Waits> waits = new LinkedHashMap<>();
    finished.stream()
        .collect(groupingBy(job -> group.apply(job.job().gang()), TreeMap::new, toList()))
        .forEach((each, members) -> waits.put(key.apply(each), new Waits(members)));
    return Collections.unmodifiableMap(waits);
  }

  private OptionalDouble measure(Metric metric, UsageMeter meter, ReplayInput input) {
    return switch (metric) {
      case FINISHED -> count(JobResult.State.FINISHED);
      case REJECTED -> count(JobResult.State.REJECTED);
      case UNFINISHED -> count(JobResult.State.UNFINISHED);
      case MAKESPAN -> OptionalDouble.of((double) (meter.end() - input.start()) / 1000);
      case ALLOCATED -> meter.mean(UsageMeter.Span::allocated, span -> true);
      case ALLOCATED_UNDER_BACKLOG ->
          meter.mean(UsageMeter.Span::allocated, span -> span.backlog() > 0);
      case FRAGMENTED -> meter.mean(UsageMeter.Span::fragmented, span -> true);
      case MEAN_WAIT -> seconds(Waits::mean);
      case P95_WAIT -> seconds(waits -> waits.percentile(95));
      case MAX_WAIT -> seconds(waits -> waits.percentile(100));
      case FAIRNESS ->
          fairShareReceived.size() < 2
              ? OptionalDouble.empty()
              : OptionalDouble.of(Collections.min(fairShareReceived.values()));
      case EVICTIONS -> OptionalDouble.of(sum(JobResult::evictions));
      case MOVES -> OptionalDouble.of(sum(JobResult::moves));
      case LOST_GPU_HOURS -> OptionalDouble.of(sum(JobResult::lostGpuHours));
      case FAILURES -> OptionalDouble.of(sum(JobResult::failures));
      case FAILED -> count(JobResult.State.FAILED);
      case HELD -> meter.mean(UsageMeter.Span::held, span -> true);
      case MEAN_COMPLETION -> completions().average();
      case P95_COMPLETION -> p95(completions());
      case MEAN_SLOWDOWN -> slowdowns().average();
      case P95_SLOWDOWN -> p95(slowdowns());
      case ALLOCATED_IN_WINDOW -> meter.meanIn(input.window(), UsageMeter.Span::allocated);
      case GOODPUT -> meter.shareOf(input.window(), sum(JobResult::keptInWindow));
    };
  }

  private double sum(ToDoubleFunction<JobResult> figure) {
    return jobs.stream().mapToDouble(figure).sum();
  }

  private DoubleStream completions() {
    return inWindow.stream()
        .mapToDouble(job -> (double) job.completion().orElseThrow().toMillis() / 1000);
  }

  private DoubleStream slowdowns() {
    return inWindow.stream().mapToDouble(job -> job.slowdown().orElseThrow());
  }

  private OptionalDouble p95(DoubleStream ofWindow) {
    return ofWindow.sorted().skip(Waits.indexOf(95, inWindow.size())).findFirst();
  }

  private OptionalDouble count(JobResult.State state) {
    return OptionalDouble.of((double) jobs.stream().filter(job -> job.state() == state).count());
  }

  private OptionalDouble seconds(Function<Waits, Duration> figure) {
    return waits().stream().map(figure).mapToDouble(time -> (double) time.toMillis() / 1000).max();
  }
}

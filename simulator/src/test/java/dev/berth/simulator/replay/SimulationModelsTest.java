package dev.berth.simulator.replay;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.formats.trace.TraceJob;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import java.io.IOException;
import java.io.StringWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/** The window, start-ups, slowdowns, failures and true run times. */
class SimulationModelsTest {
  private static final SimulatedPolicy DEFAULT = SimulatedPolicy.stock("default");

  private static TraceJob job(String name, int pods, int cards, int arrivalHour, int hours) {
    Gang gang = Gang.builder(name).members(pods, Pod.builder(name).gpus(cards).build()).build();
    return TraceJob.of(gang, ofHours(arrivalHour), ofHours(hours));
  }

  private static TraceJob with(TraceJob job, UnaryOperator<Gang.Builder> change) {
    return job.withGang(change.apply(job.gang().toBuilder()).build());
  }

  private static Simulation.Builder on(int nodes, TraceJob... jobs) {
    return Simulation.builder().nodes(SyntheticWorkload.nodes(nodes, 8)).jobs(List.of(jobs));
  }

  private static PolicyResult run(Simulation.Builder simulation) {
    return simulation.policy(DEFAULT).build().run().policy("default");
  }

  @Test
  void window_leavesOutATenthAtEachEnd() {
    TraceJob[] jobs =
        IntStream.range(0, 20).mapToObj(i -> job("j" + i, 1, 8, i, 2)).toArray(TraceJob[]::new);

    SimulationResult result = on(1, jobs).policy(DEFAULT).build().run();

    // Job i runs from hour 2i, so it completes after i + 2 hours.
    PolicyResult figures = result.policy("default");
    assertThat(List.of(result.windowStart(), result.windowEnd()))
        .containsExactly(ofHours(2), ofHours(17));
    assertThat(figures.get(Metric.MEAN_COMPLETION)).hasValue(11.5 * 3600);
    assertThat(figures.get(Metric.P95_COMPLETION)).hasValue(19 * 3600);
    assertThat(figures.get(Metric.MEAN_SLOWDOWN)).hasValue(5.75);
    assertThat(figures.get(Metric.P95_SLOWDOWN)).hasValue(9.5);
    assertThat(figures.get(Metric.GOODPUT)).hasValue(100);
    assertThat(result.offeredLoad()).hasValue(40.0 / 19);
  }

  @Test
  void goodput_leavesOutWorkThatIsLostAfterTheWindow() {
    TraceJob victim = job("victim", 1, 8, 0, 9).withCheckpoint(ofHours(3));
    TraceJob urgent = with(job("urgent", 1, 8, 5, 1), gang -> gang.priority(5));

    PolicyResult result = run(on(1, victim, urgent).window(Duration.ZERO, ofHours(4)));

    assertThat(result.get(Metric.ALLOCATED_IN_WINDOW)).hasValue(100);
    assertThat(result.get(Metric.GOODPUT)).hasValue(75);
  }

  @Test
  void slowdown_isBoundedForShortJobs() {
    TraceJob brief = TraceJob.of(job("b", 1, 8, 0, 1).gang(), Duration.ZERO, Duration.ofSeconds(1));

    assertThat(run(on(1, job("a", 1, 8, 0, 1), brief)).jobs().get(1).slowdown()).hasValue(360.1);
    assertThat(run(on(1, brief)).jobs().get(0).slowdown()).hasValue(1);
  }

  @Test
  void startup_isPaidAtEveryStart() {
    TraceJob victim = job("victim", 1, 8, 0, 4).withCheckpoint(ofMinutes(30));
    TraceJob urgent = with(job("urgent", 1, 8, 2, 1), gang -> gang.priority(5));

    List<JobResult> jobs = run(on(1, victim, urgent).startup(ofMinutes(10))).jobs();

    // It has saved 90 of its 110 minutes, and starts again after 190.
    assertThat(jobs.get(1).finish()).hasValue(ofMinutes(190));
    assertThat(jobs.get(0).finish()).hasValue(ofMinutes(190 + 10 + 150));
    assertThat(jobs.get(0).waited()).isEqualTo(ofMinutes(70));
  }

  @Test
  void gang_slowsByTheWidestLevelThatItSpans() {
    Member launcher = Member.of(Pod.builder("launcher").cpu("96").build());
    Gang led =
        Gang.builder("led")
            .member(Pod.builder("w").cpu("1").gpus(8).build())
            .member(launcher)
            .build();

    PolicyResult result =
        run(
            on(
                    16,
                    job("node", 2, 4, 0, 1),
                    job("rack", 2, 8, 2, 1),
                    job("wide", 9, 8, 4, 1),
                    TraceJob.of(led, ofHours(6), ofHours(1)))
                .spanSlowdown("node", 1.1)
                .spanSlowdown("rack", 1.5));

    assertThat(result.jobs())
        .map(job -> job.completion().orElseThrow())
        .containsExactly(ofMinutes(60), ofMinutes(66), ofMinutes(90), ofMinutes(60));
  }

  @Test
  void trueRuntimes_coverStartupSlowdownAndTheMinimum() {
    List<Duration> told = new ArrayList<>();
    Comparator<Gang> spy =
        (one, other) -> {
          Stream.of(one, other).forEach(gang -> gang.runtime().ifPresent(told::add));
          return 0;
        };

    on(
            4,
            with(job("lone", 1, 8, 0, 2), gang -> gang.runtime(ofDays(9))),
            with(job("elastic", 4, 8, 9, 2), gang -> gang.minMember(2)))
        .policy(SimulatedPolicy.of("spy", () -> Dispatcher.builder().order(spy).build()))
        .startup(ofHours(1))
        .spanSlowdown("node", 1.5)
        .trueRuntimes(true)
        .build()
        .run();

    assertThat(told).containsOnly(ofHours(3), ofHours(7));
  }

  @Test
  void nodes_failAtTheStatedRate_andJobsOutlastThem() {
    TraceJob whole = job("whole", 4, 8, 0, 2400).withCheckpoint(ofHours(1));

    JobResult result = run(on(4, whole).nodeFailures(ofDays(4), ofHours(2), 1)).jobs().get(0);

    // One of its four nodes fails each day, and it loses half an hour on average.
    assertThat(result.state()).isEqualTo(JobResult.State.FINISHED);
    assertThat(result.failures()).isBetween(75, 130);
    assertThat(result.lostGpuHours() / 32 / result.failures()).isBetween(0.4, 0.6);
    assertThat(result.waited()).isGreaterThanOrEqualTo(ofHours(2L * result.failures()));
    assertThat(result.evictions()).isZero();
  }

  @Test
  void elasticJob_runsOnThroughFailures() {
    TraceJob elastic = with(job("elastic", 8, 8, 0, 240), gang -> gang.minMember(1));

    JobResult result = run(on(8, elastic).nodeFailures(ofDays(2), ofHours(2), 1)).jobs().get(0);

    assertThat(result.failures()).isZero();
    assertThat(result.completion().orElseThrow()).isBetween(ofHours(241), ofHours(270));
  }

  @Test
  void underFailures_hopelessJobsEndTheRunAllTheSame() {
    List<TraceJob> jobs = new ArrayList<>(List.of(job("endless", 1, 8, 0, 9000)));
    for (int i = 0; i < 20; i++) {
      jobs.add(job("all-" + i, 2, 8, i, 1).withCheckpoint(ofMinutes(1)));
      jobs.add(job("huge-" + i, 3, 8, i, 1));
    }

    PolicyResult result = run(on(2).jobs(jobs).nodeFailures(ofHours(1), ofHours(1), 1));

    assertThat(result.jobs().get(0).state()).isEqualTo(JobResult.State.FAILED);
    assertThat(result.get(Metric.REJECTED)).hasValue(20);
    assertThat(result.get(Metric.FINISHED)).hasValue(20);
  }

  @Property(tries = 6, seed = "3")
  void goodputOfAWholeRun_isTheJobsWork_whateverBefallsThem(@ForAll long seed) {
    List<Node> nodes = SyntheticWorkload.cluster(2);
    List<TraceJob> jobs = SyntheticWorkload.create().seed(seed).jobs(80).load(2).generate(nodes);
    double arrivals =
        (double) jobs.get(79).arrival().minus(jobs.get(0).arrival()).toMillis() / 1000;

    PolicyResult result =
        run(
            Simulation.builder()
                .nodes(nodes)
                .jobs(jobs)
                .window(Duration.ZERO, ofDays(999))
                .startup(ofMinutes(3))
                .spanSlowdown("rack", 1.3)
                .nodeFailures(ofHours(12), ofMinutes(40), seed)
                .trueRuntimes(true));

    double goodput = result.get(Metric.GOODPUT).orElseThrow();
    assertThat(result.get(Metric.FINISHED)).hasValue(80);
    assertThat(result.get(Metric.FAILURES).orElseThrow()).isPositive();
    assertThat(goodput).isLessThan(result.get(Metric.ALLOCATED).orElseThrow());
    assertThat(goodput / 100 * result.get(Metric.MAKESPAN).orElseThrow())
        .isCloseTo(OfferedLoad.of(jobs, nodes).orElseThrow() * arrivals, within(0.01));
  }

  @Test
  void spread_spreadsJobsThatAskOnlyForCards() {
    TraceJob[] jobs =
        IntStream.range(0, 4).mapToObj(i -> job("j" + i, 1, 1, 0, 1)).toArray(TraceJob[]::new);

    SimulationResult result =
        on(4, jobs).policy(SimulatedPolicy.stock("spread")).policy(DEFAULT).build().run();

    assertThat(result.policy("spread").get(Metric.FRAGMENTED)).hasValue(100 * 28 / 32.0);
    assertThat(result.policy("default").get(Metric.FRAGMENTED)).hasValue(100 * 4 / 32.0);
  }

  @Test
  void report_leadsWithWaits_andShowsHeldRoom() throws IOException {
    StringWriter page = new StringWriter();
    SimulationResult result =
        on(
                2,
                with(job("a", 1, 8, 0, 3), gang -> gang.queue("early")),
                with(job("b", 2, 8, 0, 2), gang -> gang.queue("large")))
            .policy(DEFAULT.adjusted("hold", each -> each.setReserveAfter(ofHours(1))))
            .policy(DEFAULT)
            .mapAt(ofHours(2))
            .build()
            .run();

    result.writeHtml(page);

    assertThat(result.policy("hold").get(Metric.HELD)).hasValue(100 * (8 * 2) / (16 * 5.0));
    assertThat(result.policy("default").get(Metric.HELD)).hasValue(0);
    assertThat(page.toString())
        .containsSubsequence("Distribution of waits", "wait by job size", "Summary", "Held room")
        .contains("<span class=\"k0\">large<", "<path class=\"held\"", "held for b")
        .containsOnlyOnce("<details open>")
        .containsOnlyOnce("<details>");
  }

  @Test
  void row_hasOneUnit() throws IOException {
    StringWriter text = new StringWriter();
    TraceJob urgent = with(job("urgent", 1, 8, 1, 1), gang -> gang.priority(5).queue("q"));

    on(1, job("a", 1, 8, 0, 4), urgent)
        .policy(DEFAULT)
        .policy(DEFAULT.adjusted("shielded", each -> each.setMinRuntime(ofDays(1))))
        .build()
        .run()
        .writeText(text);

    assertThat(text.toString()).containsPattern("q +0.00 h +3.00 h");
  }
}

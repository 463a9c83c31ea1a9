package dev.berth.simulator.replay;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.Score;
import dev.berth.formats.trace.TraceJob;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.queue.Queue;
import dev.berth.queue.Queues;
import java.io.IOException;
import java.io.StringWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class SimulationTest {
  private static final SimulatedPolicy DEFAULT = SimulatedPolicy.stock("default");

  private static Gang.Builder gang(String name, int pods, int cards) {
    return Gang.builder(name).members(pods, Pod.builder(name).gpus(cards).build());
  }

  private static TraceJob job(Gang.Builder gang, int arrivalHour, int hours) {
    return TraceJob.of(gang.build(), ofHours(arrivalHour), ofHours(hours));
  }

  private static PolicyResult run(int nodes, SimulatedPolicy policy, TraceJob... jobs) {
    return Simulation.builder()
        .nodes(SyntheticWorkload.cluster(2).subList(0, nodes))
        .jobs(List.of(jobs))
        .policy(policy)
        .build()
        .run()
        .policy(policy.name());
  }

  @Test
  void figures_areThoseWorkedOutByHand() {
    PolicyResult result =
        run(
            1,
            DEFAULT,
            job(gang("a", 1, 6).queue("x"), 0, 3),
            job(gang("b", 1, 4).queue("y"), 1, 1));

    assertThat(result.get(Metric.MAKESPAN)).hasValue(4 * 3600);
    assertThat(result.get(Metric.ALLOCATED)).hasValue(100 * (6 * 3 + 4) / 32.0);
    assertThat(result.get(Metric.FRAGMENTED)).hasValue(100 * (2 * 3 + 4) / 32.0);
    assertThat(result.get(Metric.ALLOCATED_UNDER_BACKLOG)).hasValue(75);
    assertThat(result.get(Metric.MEAN_WAIT)).hasValue(3600);
    assertThat(result.get(Metric.P95_WAIT)).hasValue(7200);
    assertThat(result.waitsBySize().keySet()).containsExactly("2-4", "5-8");
    assertThat(result.waitsByQueue().get("y").mean()).isEqualTo(ofHours(2));
    assertThat(result.fairShareReceived()).isEqualTo(Map.of("x", 100.0, "y", 0.0));
    assertThat(result.reasons()).isEqualTo(Map.of(ReasonCode.CAPACITY, 100.0));
    assertThat(result.allocatedOverTime()).hasSize(200).startsWith(75.0).endsWith(50.0);
    assertThat(result.backlogOverTime().subList(49, 51)).containsExactly(0.0, 50.0);
  }

  @Test
  void evictedJob_losesTheWorkSinceItsCheckpoint() {
    TraceJob victim = job(gang("victim", 1, 8), 0, 4);
    TraceJob urgent = job(gang("urgent", 1, 8).priority(5), 2, 1);

    JobResult unsaved = run(1, DEFAULT, victim, urgent).jobs().get(0);
    JobResult saved = run(1, DEFAULT, victim.withCheckpoint(ofMinutes(90)), urgent).jobs().get(0);

    assertThat(unsaved.finish()).hasValue(ofHours(7));
    assertThat(unsaved.lostGpuHours()).isEqualTo(16);
    assertThat(saved.finish()).hasValue(ofMinutes(330));
    assertThat(saved.lostGpuHours()).isEqualTo(4);
    assertThat(saved.evictions()).isEqualTo(1);
    assertThat(saved.waited()).isEqualTo(ofHours(1));
  }

  @Test
  void jobThatHasJustSavedItsWork_isTheCheaperVictim() {
    List<JobResult> jobs =
        run(
                2,
                DEFAULT,
                job(gang("saving", 1, 8), 0, 9).withCheckpoint(ofMinutes(55)),
                job(gang("younger", 1, 8), 2, 9),
                job(gang("urgent", 1, 8).priority(5), 3, 1))
            .jobs();

    assertThat(jobs).extracting(JobResult::evictions).containsExactly(1, 0, 0);
  }

  @Test
  void stockDefault_holdsRoomAsTheLibraryDoes() {
    List<TraceJob> jobs = new ArrayList<>(List.of(job(gang("large", 1, 8), 1, 1)));
    for (int hour = 0; hour < 48; hour++) {
      jobs.add(job(gang("small-" + hour, 1, 1), hour, 2));
    }
    TraceJob[] stream = jobs.toArray(TraceJob[]::new);
    SimulatedPolicy library = SimulatedPolicy.of("library", () -> Dispatcher.builder().build());

    Duration waited = run(1, DEFAULT, stream).waitsBySize().get("5-8").mean();

    assertThat(waited)
        .isLessThan(ofHours(24))
        .isEqualTo(run(1, library, stream).waitsBySize().get("5-8").mean());
  }

  @Test
  void elasticJob_slowsWithoutItsExtrasAndGetsThemBack() {
    JobResult elastic =
        run(
                2,
                DEFAULT,
                job(gang("elastic", 2, 8).minMember(1), 0, 4),
                job(gang("urgent", 1, 8).priority(5), 1, 2))
            .jobs()
            .get(0);

    assertThat(elastic.finish()).hasValue(ofHours(5));
    assertThat(elastic.evictions()).isZero();
    assertThat(elastic.waited()).isZero();
  }

  @Test
  void deadlines_areKept() {
    SimulatedPolicy holding =
        SimulatedPolicy.of("hold", () -> Dispatcher.builder().reserveAfter(ofMinutes(30)).build());
    TraceJob[] jobs = {
      job(gang("a", 1, 4), 0, 3), job(gang("large", 1, 8), 1, 1), job(gang("b", 1, 4), 2, 5)
    };

    assertThat(run(1, DEFAULT, jobs).jobs().get(1).start()).hasValue(ofHours(7));
    assertThat(run(1, holding, jobs).jobs().get(1).start()).hasValue(ofHours(3));
  }

  @Test
  void locality_countsGangsByLevel() {
    PolicyResult result =
        run(
            16,
            DEFAULT,
            job(gang("lone", 1, 1), 0, 1),
            job(gang("node", 2, 4), 1, 1),
            job(gang("rack", 8, 8), 2, 1),
            job(gang("rack2", 2, 8), 3, 1),
            job(gang("wide", 9, 8), 4, 1));

    assertThat(result.locality()).containsExactly(Map.entry("node", 25.0), Map.entry("rack", 75.0));
  }

  @Test
  void jobsThatCannotRun_areCountedApart() {
    SimulatedPolicy capped =
        SimulatedPolicy.of(
            "capped",
            () ->
                Dispatcher.builder()
                    .queues(Queues.of(Queue.builder("q").max("gpu", "2").build()))
                    .build());

    PolicyResult result =
        run(
            1,
            capped,
            job(gang("huge", 2, 8), 0, 1),
            job(gang("stranger", 1, 1).tenant("red"), 0, 1),
            job(gang("over", 1, 4).queue("q"), 0, 1),
            job(gang("fine", 1, 1), 0, 1));

    assertThat(result.jobs())
        .map(job -> job.state() + " " + job.reason().map(r -> r.code().name()).orElse(""))
        .containsExactly(
            "REJECTED NEVER_FITS",
            "REJECTED INVALID_REQUEST",
            "UNFINISHED QUEUE_LIMIT",
            "FINISHED ");
    assertThat(result.get(Metric.MAX_WAIT)).hasValue(0);
  }

  @Test
  void series_leaveOutALongTail() {
    PolicyResult result =
        run(
            1,
            DEFAULT,
            job(gang("a", 1, 2), 0, 1),
            job(gang("b", 1, 2), 0, 1),
            job(gang("forever", 1, 4), 0, 9000));

    assertThat(result.allocatedOverTime().subList(99, 101)).containsExactly(100.0, 50.0);
  }

  @Property(tries = 4, seed = "7")
  void cardTimeHeld_isTheWorkDoneAndLost(@ForAll long seed) {
    List<Node> nodes = SyntheticWorkload.cluster(2);
    List<TraceJob> jobs = SyntheticWorkload.create().seed(seed).jobs(60).load(2).generate(nodes);
    double work =
        jobs.stream()
            .mapToDouble(
                job ->
                    job.gang().members().stream()
                            .mapToDouble(m -> (double) m.pod().requests().get(Resource.GPU) / 1000)
                            .sum()
                        * hours(job.duration()))
            .sum();
    Simulation.Builder simulation = Simulation.builder().nodes(nodes).jobs(jobs);
    List.of("spread", "fair-share").forEach(name -> simulation.policy(SimulatedPolicy.stock(name)));

    for (PolicyResult result : simulation.build().run().policies()) {
      double makespan = result.get(Metric.MAKESPAN).orElseThrow() / 3600;
      double held = result.get(Metric.ALLOCATED).orElseThrow() / 100 * 128 * makespan;
      assertThat(result.get(Metric.FINISHED)).hasValue(60);
      assertThat(held - result.get(Metric.LOST_GPU_HOURS).orElseThrow())
          .isCloseTo(work, within(0.01));
    }
  }

  @Test
  void fairShare_runsTheJobsOfAQueueThatHasOthersBelowIt() {
    TraceJob[] jobs =
        Stream.of("ml", "ml.x", "ml.own", "ml.x.y")
            .map(
                queue ->
                    job(
                        Gang.builder(queue)
                            .queue(queue)
                            .member(Pod.builder(queue + "-0").gpus(1).build()),
                        0,
                        1))
            .toArray(TraceJob[]::new);

    assertThat(run(1, SimulatedPolicy.stock("fair-share"), jobs).get(Metric.FINISHED)).hasValue(4);
  }

  private static double hours(Duration time) {
    return (double) time.toMillis() / 3_600_000;
  }

  @Test
  void runs_areRepeatableAndReportProgress() throws IOException {
    List<Node> nodes = SyntheticWorkload.cluster(1);
    Simulation simulation =
        Simulation.builder()
            .nodes(nodes)
            .jobs(SyntheticWorkload.create().jobs(50).load(2).generate(nodes))
            .policy(SimulatedPolicy.stock("berth"))
            .build();
    List<Double> progress = new ArrayList<>();
    StringWriter first = new StringWriter();
    StringWriter second = new StringWriter();

    simulation.run((name, done) -> progress.add(done)).writeOutcomesCsv(first);
    simulation.run().writeOutcomesCsv(second);

    assertThat(first).hasToString(second.toString());
    assertThat(progress).isSorted().startsWith(0.0).endsWith(1.0).hasSizeGreaterThan(50);
  }

  @Test
  void misuse_isRefused() {
    Dispatcher shared = Dispatcher.builder().build();
    SimulatedPolicy reused = SimulatedPolicy.of("reused", () -> shared);
    TraceJob job = job(gang("a", 1, 1), 0, 1);
    run(1, reused, job);

    assertThatThrownBy(() -> run(1, reused, job)).hasMessageContaining("build a new one");
    assertThatThrownBy(() -> run(1, DEFAULT, job, job)).hasMessageContaining("appears twice");
    assertThatThrownBy(() -> run(1, DEFAULT)).hasMessageContaining("no jobs");
  }

  @Test
  void launcherWithoutCards_addsNoSpeed() {
    Gang.Builder elastic =
        gang("worker", 4, 8)
            .member(Member.of(Pod.builder("launcher").build()).withRole("launcher"))
            .minMember(2)
            .roleMinimum("launcher", 1);

    assertThat(run(1, DEFAULT, job(elastic, 0, 1)).get(Metric.MAKESPAN)).hasValue(4 * 3600);
  }

  @Test
  void lateRejection_doesNotStretchTheRun() {
    PolicyResult result =
        run(1, DEFAULT, job(gang("a", 1, 8), 0, 1), job(gang("huge", 9, 8), 99, 1));

    assertThat(result.get(Metric.MAKESPAN)).hasValue(3600);
    assertThat(result.get(Metric.ALLOCATED)).hasValue(100);
  }

  @Test
  void reasons_followTheClusterDuringAWait() {
    PolicyResult result =
        run(
            2,
            DEFAULT,
            job(gang("short", 2, 7), 0, 1),
            job(gang("long", 2, 1), 0, 10),
            job(gang("whole", 1, 8), 0, 1));

    assertThat(result.reasons())
        .isEqualTo(Map.of(ReasonCode.CAPACITY, 10.0, ReasonCode.FRAGMENTATION, 90.0));
  }

  @Test
  void failingPlugin_stopsTheRun() {
    Profile broken = Profile.empty().plus(Score.of("broken", (pod, node) -> 101), 1);
    SimulatedPolicy policy =
        SimulatedPolicy.of("mine", () -> Dispatcher.builder().profile(broken).build());

    assertThatThrownBy(() -> run(1, policy, job(gang("a", 1, 1), 0, 1)))
        .hasMessageContainingAll("mine", "broken", "101");
  }

  @Test
  void levelThatNoNodeHas_isRefused() {
    Simulation.Builder builder =
        Simulation.builder()
            .nodes(SyntheticWorkload.cluster(1))
            .jobs(List.of(job(gang("a", 1, 1), 0, 1)))
            .policy(DEFAULT)
            .levels(List.of("rak"));

    assertThatThrownBy(builder::build).hasMessageContaining("\"rak\" is a label that no node has");
  }
}

package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangQuery;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.JobHost;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.MemberStatus;
import dev.berth.gang.model.StateBatch;
import dev.berth.queue.Queue;
import dev.berth.queue.Queues;
import dev.berth.topology.CellConfig;
import dev.berth.topology.PhysicalCell;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Runs a seeded workload on a host that dies at chosen points between its writes and acts. Reports
 * reach it late, twice and out of order, and die with it. Clients repeat what it has not answered.
 */
final class CrashingHost implements JobHost {
  /** How a host can break the rules. */
  enum Fault {
    NONE,
    STORES_LATE,
    CALLS_ALL_LOST,
    IGNORES_CHECKS
  }

  /** An error, so that nothing on the way contains it. */
  private static final class Crash extends Error {
    private static final long serialVersionUID = 1;
  }

  private static final int GANGS = 9;
  private static final int MAX_STEPS = 3000;

  final Map<String, GangStatus> ended = new TreeMap<>();
  final Set<String> causes = new TreeSet<>();

  /** How many points there have been at which it could have died. */
  int points;

  private final Random random;
  private final IntPredicate diesAt;
  private final Fault fault;
  private final SimulatedProcesses processes;
  private final Map<String, String> store = new TreeMap<>();
  private final Deque<Consumer<Dispatcher>> requests = new ArrayDeque<>();
  private final Set<String> cancelled = new HashSet<>();
  private final List<SimulatedProcesses.Report> inFlight = new ArrayList<>();
  private final List<StateBatch> unwritten = new ArrayList<>();
  private Dispatcher berth;
  private Instant now = Instant.EPOCH;

  CrashingHost(long seed, IntPredicate diesAt, Fault fault) {
    this.random = new Random(seed);
    this.diesAt = diesAt;
    this.fault = fault;
    processes = new SimulatedProcesses(random);
    IntStream.range(0, GANGS).forEach(i -> request("g" + i));
    berth = restored();
  }

  private void request(String name) {
    int size = 1 + random.nextInt(3);
    Gang.Builder gang =
        Gang.builder(name)
            .members(size, Pod.builder(name).gpus(1 << random.nextInt(3)).build())
            .minMember(1 + random.nextInt(size))
            .priority(random.nextInt(3))
            .queue(random.nextBoolean() ? "a" : "b")
            .anyChain(true)
            .movable(size % 2 == 1)
            .maxRetries(random.nextInt(3));
    gang = random.nextInt(4) == 0 ? gang.maxRequeues(random.nextInt(2)) : gang;
    Gang built = (size < 3 && random.nextInt(3) == 0 ? gang.tenant("t") : gang).build();
    requests.add(berth -> berth.create(built));
    String other = "g" + random.nextInt(Integer.parseInt(name.substring(1)) + 1);
    switch (random.nextInt(8)) {
      case 0 -> {
        cancelled.add(other);
        requests.add(berth -> berth.cancel(other));
      }
      case 1 -> requests.add(berth -> berth.setPriority(other, 3));
      case 2 -> requests.add(berth -> berth.setQueue(other, "a"));
      case 3 ->
          requests.add(
              berth ->
                  berth.addMembers(
                      other, List.of(Member.of(Pod.builder(other + "-more").gpus(1).build()))));
      case 4 ->
          requests.addAll(List.of(berth -> berth.suspend(other), berth -> berth.resume(other)));
      default -> requests.add(berth -> berth.create(built));
    }
  }

  private Dispatcher restored() {
    CellConfig cells =
        CellConfig.builder()
            .nodeType("NODE", "A100", 8)
            .quota("t", "NODE", 1)
            .cell(PhysicalCell.ofType("NODE").withAddress("n0"))
            .build();
    Dispatcher next =
        Dispatcher.builder()
            .cells(cells)
            .queues(
                Queues.of(
                    Queue.builder("a").guaranteed("gpu", "8").build(), Queue.builder("b").build()))
            .listener(event -> causes.add(event.kind() + " " + event.cause()))
            .build();
    List<String> entries = new ArrayList<>(store.values());
    Collections.shuffle(entries, new Random(points));
    next.restore(entries);
    Stream.of("n0", "n1").forEach(name -> next.putNode(Node.builder(name).gpus(8, "A100").build()));
    return next;
  }

  /** Plays to the end, and asserts that every job has ended as its processes did. */
  CrashingHost run() {
    for (int step = 0; step < MAX_STEPS && (ended.size() < GANGS || !requests.isEmpty()); step++) {
      try {
        step();
      } catch (Crash e) {
        inFlight.clear();
        unwritten.clear();
        berth = restored();
      }
    }
    assertThat(ended).as(() -> "every job ends, of " + berth.gangs(GangQuery.all())).hasSize(GANGS);
    assertThat(processes.alive()).as("processes that outlive their job").isEmpty();
    for (GangStatus gang : ended.values()) {
      assertThat(gang.state() != GangStatus.State.CANCELLED || cancelled.contains(gang.gang()))
          .isTrue();
      for (MemberStatus member : gang.members()) {
        assertThat(member.state() == MemberStatus.State.SUCCEEDED)
            .as("%s", member)
            .isEqualTo(processes.succeeded.contains(member.pod().name()));
      }
    }
    return this;
  }

  private void step() {
    boolean requesting = !requests.isEmpty() && random.nextInt(3) == 0;
    if (requesting) {
      requests.element().accept(berth);
    }
    processes.step().ifPresent(inFlight::add);
    now = now.plusSeconds(inFlight.isEmpty() || random.nextInt(12) == 0 ? 330 : 1);
    if (!inFlight.isEmpty() && random.nextInt(4) > 0) {
      int any = random.nextInt(inFlight.size());
      report(random.nextInt(5) == 0 ? inFlight.get(any) : inFlight.remove(any));
    }
    berth.settle(now, this);
    if (requesting) {
      requests.remove();
    }
  }

  private void report(SimulatedProcesses.Report report) {
    switch (report.state()) {
      case RUNNING -> berth.started(report.attempt());
      case SUCCEEDED -> berth.succeeded(report.attempt());
      case FAILED -> berth.gone(report.attempt());
      case NEVER_STARTED -> berth.startFailed(report.attempt());
      case STARTING -> {}
    }
  }

  /** Asserts that a dispatcher restored from the store would show what this one does. */
  void assertStoreIsComplete() {
    assertThat(durablePartOf(restored())).isEqualTo(durablePartOf(berth));
  }

  private static List<?> durablePartOf(Dispatcher berth) {
    return berth.gangs(GangQuery.all()).stream()
        .map(
            gang ->
                List.of(
                    gang.gang(),
                    gang.queue(),
                    gang.priority(),
                    gang.position(),
                    gang.minimum(),
                    gang.guaranteed(),
                    gang.requeues(),
                    gang.endedAt(),
                    gang.members(),
                    gang.state() == GangStatus.State.RESERVING
                        ? GangStatus.State.WAITING
                        : gang.state()))
        .toList();
  }

  private void thenMayDie(Runnable writeOrAct) {
    writeOrAct.run();
    mayDie();
  }

  private void mayDie() {
    if (diesAt.test(points++)) {
      throw new Crash();
    }
  }

  @Override
  public void store(StateBatch batch) {
    mayDie();
    unwritten.add(batch);
    thenMayDie(
        () -> {
          while (unwritten.size() > (fault == Fault.STORES_LATE ? 1 : 0)) {
            unwritten.remove(0).applyTo(store);
          }
        });
    if (fault == Fault.NONE && points % 32 == 0) {
      assertStoreIsComplete();
    }
  }

  @Override
  public void start(Attempt attempt) {
    thenMayDie(() -> processes.start(attempt));
  }

  @Override
  public void stop(Attempt attempt) {
    thenMayDie(() -> processes.signal(attempt.id()));
  }

  @Override
  public void check(Attempt attempt) {
    SimulatedProcesses.State state = processes.stateOf(attempt.id());
    if (fault == Fault.IGNORES_CHECKS) {
      return;
    }
    thenMayDie(
        () -> {
          if (state == null || fault == Fault.CALLS_ALL_LOST) {
            berth.lost(attempt.id());
          } else {
            inFlight.add(new SimulatedProcesses.Report(attempt.id(), state));
          }
        });
  }

  @Override
  public void ended(GangStatus gang) {
    thenMayDie(
        () -> {
          GangStatus earlier = ended.put(gang.gang(), gang);
          assertThat(earlier == null || earlier.equals(gang))
              .as("%s ends in one way", gang)
              .isTrue();
        });
  }

  @Override
  public void onError(Exception error) {
    throw new AssertionError(error);
  }
}

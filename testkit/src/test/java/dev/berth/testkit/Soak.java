package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.hash.Hashing;
import dev.berth.core.model.Node;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.queue.NodeTemplate;
import dev.berth.queue.QueueUsage;
import dev.berth.queue.Queues;
import dev.berth.testkit.internal.oracle.Eviction;
import dev.berth.topology.CellConfig;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;

/** Plays random events on one host, in stretches that each end in a comparison with a fresh one. */
final class Soak {
  private static final int MAX_STRETCH = 50_000;
  private static final long NAMES_A_STRETCH = 200_000;
  private static final Duration TIME_A_STRETCH = Duration.ofDays(100);
  private static final int MAX_EVENTS_A_DISPATCH = 40;
  private static final int RESTART_EVERY = 1000;
  private static final int PROBES = 200;
  private static final int STATE_EVERY = Integer.getInteger("soak.checkEvery", 16);
  private static final int REST_EVERY = STATE_EVERY * STATE_EVERY;
  private static final int READ_EVERY = 64;
  private static final int LAST_RESTART = 500_000;
  private static final int HEAP_EVERY = 250_000;
  private static final int HEAP_SAMPLES_TO_SETTLE = 10;
  private static final long HEAP_SLACK = 1 << 20;

  private static final List<NodeTemplate> TEMPLATES =
      List.of(
          NodeTemplate.of(Node.builder("new").cpu("66").gpus(8, "A100").build(), 2)
              .inNewDomains("rack", 2));

  final SoakCounts counts = new SoakCounts();
  final List<String> needlessEvictions = new ArrayList<>();
  private final long seed;
  private final int events;
  private final Random random = new Random(0);
  private final ConfiguredHost configured;
  private final Host host;
  private final Deque<Object> recent = new ArrayDeque<>();
  private final List<Long> heap = new ArrayList<>();
  private long lastHeap;
  private int played;
  private int dispatches;

  Soak(long seed, int events) {
    this.seed = seed;
    this.events = events;
    configured = new ConfiguredHost(Host.of(Dispatcher::builder, CellConfig.none(), List.of()));
    host = configured.host;
  }

  /**
   * Restarts come early, so that one dispatcher lives through all the rest. New settings rebuild
   * much too, so four stretches in ten have none, and make one round.
   *
   * @param from an event of the first round to play
   */
  void run(int from) {
    int stretch = Math.min(MAX_STRETCH, Math.max(1, events / 5));
    played = firstOfRound(from / stretch) * stretch;
    try (Readers readers = new Readers(counts)) {
      while (played < events) {
        int index = played / stretch;
        if (index == firstOfRound(index)) {
          beginRound(index);
        }
        SoakEvents deck = new SoakEvents(random, reconfigures(index), Math.max(100, stretch / 100));
        play(deck, Math.min(events, played + stretch), readers);
        readers.await();
        compareWithFresh(deck);
        if (played % HEAP_EVERY == 0) {
          sampleHeap();
        }
      }
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(failureReport(), e);
    }
  }

  private static boolean reconfigures(int stretch) {
    return (stretch + 6) % 10 >= 4;
  }

  private static int firstOfRound(int stretch) {
    return reconfigures(stretch) ? stretch : stretch - (stretch + 6) % 10;
  }

  /** Nothing that happens in a round depends on those before it, so it can be played alone. */
  private void beginRound(int stretch) {
    random.setSeed(Hashing.murmur3_128().newHasher().putLong(seed).putInt(stretch).hash().asLong());
    dispatches = played;
    host.lastName = NAMES_A_STRETCH * stretch;
    Instant start = Instant.EPOCH.plus(TIME_A_STRETCH.multipliedBy(stretch));
    assertThat(host.now()).as("the end of the last round").isBeforeOrEqualTo(start);
    host.pass(Duration.between(host.now(), start));
    SoakSettings.drawAll(configured, random);
  }

  private void play(SoakEvents deck, int until, Readers readers) {
    while (played < until) {
      int burst = 1 + random.nextInt(random.nextBoolean() ? 2 : MAX_EVENTS_A_DISPATCH);
      int last = Math.min(until, played + burst);
      while (played < last) {
        boolean restarts =
            played < Math.min(LAST_RESTART, events / 5) && random.nextInt(RESTART_EVERY) == 0;
        HostEvent event =
            restarts ? HostEvents.restart(random.nextInt()) : deck.next(configured, random);
        if (event.happensTo(host)) {
          played++;
          counts.add("event: " + event.kind);
          remember(event);
        }
      }
      if (dispatches % READ_EVERY == 0) {
        readers.readDuring(host);
      }
      dispatch();
    }
  }

  private void dispatch() {
    List<DisruptionBudget> budgets = configured.budgets();
    Turn turn = configured.dispatch();
    remember(turn);
    counts.add(turn);
    dispatches++;
    assertThat(host.dispatcher().nextDeadline().orElse(Instant.MAX)).isAfter(host.now());
    if (!turn.actions(Action.Start.class).isEmpty()
        || !turn.actions(Action.Evict.class).isEmpty()) {
      GangInvariants.assertAllOrNothing(host, turn);
      GangInvariants.assertStartsAllowed(turn);
      GangInvariants.assertWindowsKept(host, turn);
      GangInvariants.assertAtMostTwoSetsLeave(host);
      GangInvariants.assertBordersRespected(host, turn);
      QueueInvariants.assertAll(host, turn);
      checkVictims(turn, budgets);
    }
    if (dispatches % STATE_EVERY == 0) {
      counts.add("check: whole state");
      Invariants.assertBooksBalance(turn.after());
      GangInvariants.assertHostAgrees(host);
      GangInvariants.assertCardsExclusive(turn);
      GangInvariants.assertWaitingLeavesNoTrace(turn);
      GangInvariants.assertRoomIsKeptOnlyForRepairs(turn);
      CellInvariants.assertAll(host);
    }
    if (dispatches % REST_EVERY == 0) {
      counts.add("check: at rest");
      assertAtRest(turn);
    }
  }

  /** A needless eviction damages no state, so the run goes on and fails at its end. */
  private void checkVictims(Turn turn, List<DisruptionBudget> budgets) {
    try {
      GangInvariants.assertVictimsWereInTheWay(host, turn);
      Eviction.allOf(turn.trace).forEach(eviction -> counts.add(eviction, budgets));
    } catch (AssertionError e) {
      needlessEvictions.add("after " + played + " events: " + e.getMessage());
      System.out.printf("needless eviction: %s%n%s%n", e.getMessage(), failureReport());
    }
  }

  private void assertAtRest(Turn turn) {
    GangInvariants.assertNobodyOverslept(host);
    Queues queues = host.queues().orElseThrow();
    List<QueueUsage> usage = queues.usage();
    queues.demand();
    if (dispatches % (64 * STATE_EVERY) == 0) {
      counts.add("check: proposal leaves no trace");
      queues.propose(TEMPLATES);
    }
    assertThat(queues.usage()).isEqualTo(usage);
    Turn second = configured.dispatch();
    assertThat(second.actions()).as("a second dispatch").isEmpty();
    Invariants.assertSameHoldings(turn.after(), second.after());
  }

  private void compareWithFresh(SoakEvents probes) {
    counts.add("check: drained equals fresh");
    host.drain();
    SoakSettings.forgetWhatWasLearned(configured);
    configured.forgetPastUsage();
    ConfiguredHost copy = configured.withoutHistory();
    Host fresh = copy.host;
    configured.dispatch();
    copy.dispatch();
    assertThat(host.dispatcher().snapshot().placements()).isEmpty();
    assertThat(answers(host)).isEqualTo(answers(fresh));
    long probeSeed = random.nextLong();
    Random ours = new Random(probeSeed);
    Random theirs = new Random(probeSeed);
    for (int i = 0; i < PROBES; i++) {
      HostEvent probe = probes.next(configured, ours);
      remember(probe);
      probe.applyTo(host);
      probes.next(copy, theirs).applyTo(fresh);
      assertThat(decisions(configured.dispatch()))
          .as("probe %s", i)
          .isEqualTo(decisions(copy.dispatch()));
    }
    assertThat(answers(host)).isEqualTo(answers(fresh));
    host.drain();
    fresh.drain();
    configured.dispatch();
    copy.dispatch();
    Footprint.of(host.dispatcher()).assertNoLargerThan(Footprint.of(fresh.dispatcher()));
  }

  private static List<Object> answers(Host host) {
    Dispatcher dispatcher = host.dispatcher();
    return List.of(
        dispatcher.audit(), dispatcher.nextDeadline(), host.queues().orElseThrow().usage());
  }

  /** Only the counters may differ: a gang's place in the order of submission, and attempts' ids. */
  private static String decisions(Turn turn) {
    return turn.toString().replaceAll("(sequence|id)=\\d+", "");
  }

  /** Once the bounded caches have had time to fill, the heap may not grow for good. */
  private void sampleHeap() {
    long used = Long.MAX_VALUE;
    // The serial collector leaves some garbage in place, except at every fourth full collection.
    for (int i = 0; i < 4; i++) {
      System.gc();
      used = Math.min(used, ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
    }
    // Caches that new settings empty swing by a MiB, whereas a leak is in every sample.
    long lasting = Math.min(used, lastHeap);
    lastHeap = used;
    heap.add(lasting);
    System.out.printf(
        "%,d events: heap %,d KiB; drained dispatcher %s%n",
        played, used >> 10, Footprint.of(host.dispatcher()));
    if (heap.size() > HEAP_SAMPLES_TO_SETTLE) {
      assertThat(lasting)
          .as("heap in bytes")
          .isLessThan(Collections.max(heap.subList(0, HEAP_SAMPLES_TO_SETTLE)) + HEAP_SLACK);
    }
  }

  private void remember(Object happening) {
    recent.add(happening);
    if (recent.size() > 20) {
      recent.remove();
    }
  }

  private String failureReport() {
    StringJoiner report = new StringJoiner("\n");
    report.add("seed %d failed after %d events, at %s".formatted(seed, played, host.now()));
    recent.forEach(happening -> report.add("recently: " + happening));
    report.add("cells: " + host.cells()).add("queues: " + host.tree());
    host.gangs().forEach(gang -> report.add("gang: " + gang));
    // A dispatcher that threw half way answers nothing more, so the host's books speak.
    host.pods
        .values()
        .forEach(pod -> report.add("pod: " + pod.name() + " " + pod.phase + " " + pod.node));
    return report.toString();
  }
}

package dev.berth.gang;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.collect.SetMultimap;
import dev.berth.core.model.Placement;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.SearchMode;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.GangQuery;
import dev.berth.gang.model.GangStatus;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.statistics.Statistics;

/** Random days of movable gangs, with slow stops and restarts. */
class MovePropertiesTest {
  private static final int NODES = 5;

  /** Keeps its own books of the cards, and of where each gang has been moved from. */
  private static final class WatchfulHost extends MemoryHost {
    final Map<String, Attempt> onNodes = new TreeMap<>();
    final Set<String> stopping = new TreeSet<>();
    final SetMultimap<String, String> left = HashMultimap.create();
    final Map<String, Set<String>> forbidden = new HashMap<>();
    final Map<String, String> destinations = new HashMap<>();
    int moves;

    WatchfulHost() {
      super(
          NODES,
          () ->
              Dispatcher.builder()
                  .profile(Profile.standard().withSearchMode(SearchMode.SELF_CHECK))
                  .reserveAfter(Duration.ofHours(1))
                  .reservationTimeout(Duration.ofDays(30)));
    }

    @Override
    public void onAction(Action action) {
      if (action instanceof Action.Evict evict) {
        assertThat(evict.reason()).isEqualTo(EvictionReason.MOVE);
        moves++;
        for (Placement pod : evict.placements()) {
          String name = pod.pod().name();
          String to = berth.placement("destination of " + name).orElseThrow().node();
          assertThat(left.get(evict.gang())).doesNotContain(to);
          destinations.put(name, to);
        }
        forbidden.put(evict.gang(), Set.copyOf(left.get(evict.gang())));
        evict.placements().forEach(pod -> left.put(evict.gang(), pod.node()));
      }
    }

    @Override
    public void start(Attempt attempt) throws Exception {
      assertThat(forbidden.getOrDefault(attempt.gang(), Set.of())).doesNotContain(attempt.node());
      assertThat(onNodes.values())
          .noneMatch(
              other ->
                  other.node().equals(attempt.node())
                      && (other.gpus().bits() & attempt.gpus().bits()) != 0);
      onNodes.put(attempt.pod().name(), attempt);
      destinations.remove(attempt.pod().name());
      super.start(attempt);
    }

    @Override
    public void stop(Attempt attempt) {
      stopping.add(attempt.pod().name());
    }

    void letLeave(String pod) {
      stopping.remove(pod);
      onNodes.remove(pod);
      gone(pod);
    }

    void finish(String gang) {
      List<String> pods =
          List.copyOf(Maps.filterValues(onNodes, pod -> pod.gang().equals(gang)).keySet());
      if (status(gang).state() == GangStatus.State.RUNNING) {
        pods.forEach(onNodes::remove);
        succeed(pods.toArray(String[]::new));
      }
    }
  }

  @Property(seed = "1", tries = 60, shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
  void moves_neverLeadBack_andAlwaysHaveADestination(
      @ForAll @LongRange(min = 1L << 40, max = 1L << 41) long seed) {
    Random random = new Random(seed);
    WatchfulHost host = new WatchfulHost();
    for (int step = 0; step < 200; step++) {
      int dice = random.nextInt(20);
      if (dice < 6) {
        int cards = 1 + random.nextInt(random.nextBoolean() ? 3 : 8);
        host.create(
            Rig.gang("g" + step, cards < 4 ? 1 + random.nextInt(2) : 1, cards)
                .movable(true)
                .maxRequeues(0));
      } else if (dice < 11 && !host.onNodes.isEmpty()) {
        host.finish(
            Iterables.get(host.onNodes.values(), random.nextInt(host.onNodes.size())).gang());
      } else if (dice < 16 && !host.stopping.isEmpty()) {
        host.letLeave(Iterables.get(host.stopping, random.nextInt(host.stopping.size())));
      } else if (dice == 19) {
        host.restart();
      } else {
        host.after(Duration.ofMinutes(random.nextInt(30)));
      }
      for (String pod : host.destinations.keySet()) {
        assertThat(
                host.berth.placement("destination of " + pod).or(() -> host.berth.placement(pod)))
            .hasValueSatisfying(
                room -> assertThat(room.state()).isEqualTo(Placement.State.RESERVED));
      }
    }
    while (!host.stopping.isEmpty()) {
      host.letLeave(host.stopping.iterator().next());
    }

    assertThat(host.destinations).isEmpty();
    assertThat(host.errors).isEmpty();
    assertThat(host.berth.gangs(GangQuery.all().withStates(GangStatus.State.FAILED))).isEmpty();
    Statistics.collect(host.moves >= 5);
    Statistics.coverage(coverage -> coverage.check(true).percentage(share -> share > 50));
  }
}
